"""Times the migration of folders of cassettes, and a check of a folder of mixed JSON files."""

import json
import random
import shutil
import subprocess
from pathlib import Path
from typing import Any, Callable

import samples
import yaml
from checks import ORACLE
from tables import row, table, times
from timing import peak_megabytes, pipeline, seconds

MIGRATE = ["--request", "reasoning_content", "--response", "reasoning_content"]
SED = ["sed", "-i", "-E", r's/"reasoning(\\?)":/"reasoning_content\1":/g']
Exchanges = list[tuple[str, str]]


class BlockDumper(yaml.CSafeDumper):
    """go-vcr and Ruby VCR write a text of several lines as a block scalar."""

    def represent_text(self, text: str) -> Any:
        return self.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)


BlockDumper.add_representer(str, BlockDumper.represent_text)


def interactions(exchanges: Exchanges) -> samples.Json:
    def headers(body: str) -> samples.Json:
        names = ["accept", "content-type", "user-agent", "x-request-id", "date", "server"]
        return {"content-length": [str(len(body.encode()))], **{n: ["some value"] for n in names}}

    return {
        "interactions": [
            {
                "request": {
                    "body": request,
                    "headers": headers(request),
                    "uri": "https://example.com/v1/chat/completions",
                },
                "response": {"body": {"string": reply}, "headers": headers(reply)},
            }
            for request, reply in exchanges
        ]
    }


FORMS: dict[str, Callable[[samples.Json], str]] = {
    "quoted.yaml": lambda value: str(yaml.dump(value, Dumper=yaml.CSafeDumper)),
    "block.yaml": lambda value: str(yaml.dump(value, Dumper=BlockDumper, allow_unicode=True)),
    "cassette.json": lambda value: json.dumps(value, indent=2),
}


def check_migration(binary: str, path: Path, exchanges: Exchanges) -> None:
    result = (
        yaml.load(subprocess.check_output([binary, "-q", *MIGRATE, path]), yaml.CSafeLoader)
        if path.suffix == ".yaml"
        else json.loads(subprocess.check_output([binary, "-q", *MIGRATE, path]))
    )
    for stored, bodies in zip(result["interactions"], exchanges, strict=True):
        new = stored["request"]["body"], stored["response"]["body"]["string"]
        for direction, before, after in zip(("request", "response"), bodies, new):
            parsed = ORACLE["parse"](before.encode())
            if ORACLE["parse"](after.encode()) != ORACLE["expected"](parsed, direction, MIGRATE[1]):
                raise SystemExit(f"wrong output for {path}")


def measure_folder(binary: str, folder: Path, scratch: Path) -> None:
    names = sorted(path.name for path in folder.iterdir())
    megabytes = sum(path.stat().st_size for path in folder.iterdir()) / 1e6

    def restore() -> None:
        shutil.copytree(folder, scratch, dirs_exist_ok=True)

    def speed(*command: str) -> float:
        return megabytes / seconds(pipeline(list(command)), restore)

    sed = speed(*SED, *(str(scratch / name) for name in names))
    for work in (["-i", "-j", "1"], ["-i"], ["--check", "-j", "1"], ["--check"]):
        own = speed(binary, *MIGRATE, *work, str(scratch))
        row(folder.name, " ".join(work), f"{own:.0f}", "sed -i", times(own / sed))
    shutil.rmtree(scratch)


def measure_mixed_json(binary: str, inputs: dict[str, list[bytes]], folder: Path) -> None:
    chooser = random.Random(4)
    for number in range(3000):
        packages = {
            f"name-{n}": {"version": f"1.{n}.0", "dev": n % 2 == 0, "files": ["dist", "lib/a.js"]}
            for n in range(int(chooser.paretovariate(1.2) * 8))
        }
        reply = chooser.choice(inputs["response lines"])
        other = json.dumps({"packages": packages}, indent=2).encode()
        samples.write(folder / f"{number}.json", other if number % 10 else reply)
    files = sorted(map(str, folder.iterdir()))
    megabytes = sum(Path(file).stat().st_size for file in files) / 1e6
    cat = seconds(pipeline(["cat", *files]))
    for work in (["--check", "-j", "1"], ["--check"]):
        own = seconds(pipeline([binary, *MIGRATE, *work, str(folder)]))
        row("mixed JSON", " ".join(work), f"{megabytes / own:.0f}", "cat", times(cat / own))


def measure(binary: str, inputs: dict[str, list[bytes]], size: int, work: Path) -> None:
    table("Folders: MB/s, and times the speed of", "files", "options", "MB/s", "beside", "times")
    chooser = random.Random(3)
    for name, dump in FORMS.items():
        total = 0
        while total < size:
            exchanges = [
                (
                    chooser.choice(inputs["request lines"]).decode().strip(),
                    chooser.choice(inputs["thinking streams"]).decode(),
                )
                for _ in range(chooser.randint(1, 4))
            ]
            path = work / name / f"{total}-{name}"
            samples.write(path, dump(interactions(exchanges)).encode())
            if total < size // 20:
                check_migration(binary, path, exchanges)
            total += path.stat().st_size
        measure_folder(binary, work / name, work / "migrated")
    measure_mixed_json(binary, inputs, work / "mixed")
    large = work / "large.yaml"
    large.write_bytes(b"---\n".join([b"", *map(Path.read_bytes, (work / "quoted.yaml").iterdir())]))
    peak = peak_megabytes([binary, *MIGRATE], large) * 1e6 / large.stat().st_size
    print(f"\nOne large YAML cassette takes {times(peak)} its size in memory.")
