"""Times reasoning-alias beside cat, jq, rg and sed, and prints Markdown tables."""

import argparse
import json
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Callable

import cassettes
import rivals
import samples
import serving
from checks import check
from tables import row, table, times
from timing import (
    Job,
    busy_cores,
    from_file,
    peak_megabytes,
    pipeline,
    round_trip,
    seconds,
    through_pipes,
    total_seconds,
)

RENAME = ["--request", "reasoning_content"]
OTHER_WORK = {
    "thinking streams": [
        "--response reasoning",
        "--response reasoning_content",
        "--response reasoning+only",
        "--response thinking",
        "--response nothing*=strip -d",
        "-e -f summary",
        "--response tags",
        "--response strip",
        "-e -d",
        "-d -f json",
        "-f text",
        "-f events",
        "-f explain",
    ],
    "tag streams": ["-e -d", "--response strip"],
    "Mistral streams": ["-e -d"],
    "response lines": ["--response tags", "--response strip", "-d -f json", "-e -f summary"],
    "request lines": [
        "--request tags",
        "--request parts",
        "--request strip",
        "--request reasoning_content+fill",
        "-e --request reasoning",
    ],
}


class Bench:
    def __init__(self, binary: str, inputs: dict[str, list[bytes]], size: int, work: Path) -> None:
        self.binary, self.inputs, self.size, self.work = binary, inputs, size, work

    def file(self, name: str, fraction: int = 1) -> Path:
        path = self.work / f"{name.replace(' ', '-')}-{fraction}"
        if not path.exists():
            path.write_bytes(samples.tile(self.inputs[name], self.size // fraction))
        return path

    def usual(self, name: str) -> list[str]:
        return [self.binary, *(RENAME if "request" in name else ["-d"])]

    def rival_seconds(
        self, way: Callable[[list[str], Path], Job], command: list[str], name: str
    ) -> float:
        """jq would take most of the benchmark's time, so it gets a tenth of the input."""
        whole = self.file(name)
        path = self.file(name, 10) if command[0] == "jq" else whole
        return seconds(way(command, path)) * whole.stat().st_size / path.stat().st_size

    def rivals(self) -> None:
        table(
            "-d and --request: MB/s, and times the speed of the others",
            "input",
            "from",
            "MB/s",
            "cat",
            "jq",
            "rg",
            "sed",
        )
        for name, examples in self.inputs.items():
            check(self.usual(name), examples)
            path = self.file(name)
            others = (
                rivals.for_rename()
                if "request" in name
                else rivals.for_duplicate(not examples[0].startswith(b"{"))
            )
            theirs = {
                way: [
                    self.rival_seconds(way, command, name)
                    for command in [["cat"], *others.values()]
                ]
                for way in (from_file, through_pipes)
            }
            for label, way, jobs in (
                ("file, -j 1", from_file, "-j1"),
                ("file", from_file, ""),
                ("pipes", through_pipes, ""),
            ):
                own = seconds(way([*self.usual(name), *jobs.split()], path))
                row(
                    name,
                    label,
                    f"{path.stat().st_size / own / 1e6:.0f}",
                    *(times(each / own) for each in theirs[way]),
                )

    def modes(self) -> None:
        table(
            "Other modes and formats: times the speed of -d or of a rename",
            "input",
            "options",
            "MB/s from a file",
            "file",
            "pipes",
        )
        for name, works in OTHER_WORK.items():
            path = self.file(name)
            for work in works:
                command = [self.binary, *work.split()]
                check(command, self.inputs[name])
                own = seconds(from_file(command, path))
                row(
                    name,
                    work,
                    f"{path.stat().st_size / own / 1e6:.0f}",
                    times(seconds(from_file(self.usual(name), path)) / own),
                    times(
                        seconds(through_pipes(self.usual(name), path))
                        / seconds(through_pipes(command, path))
                    ),
                )

    def interfaces(self) -> None:
        table("Other interfaces", "work", "ms", "beside", "its ms", "times its time")
        large, copy = self.file("thinking streams"), self.work / "copy.sse"
        folder, golden, scratch = (self.work / name for name in ("small", "golden", "scratch"))
        folder.mkdir()
        bodies = self.inputs["response lines"]
        for number in range(5000):
            (folder / f"{number}.json").write_bytes(bodies[number % len(bodies)])
        files = sorted(map(str, folder.iterdir()))
        duplicate = [self.binary, "-d"]
        pipeline([*duplicate, str(folder), "-o", str(golden)])()
        pipeline([*duplicate, str(large), "-o", str(self.work / "large")])()

        def restore() -> None:
            shutil.copy(large, copy)

        def restore_folder() -> None:
            shutil.copytree(folder, scratch, dirs_exist_ok=True)

        sed = rivals.for_duplicate(True)["sed"]
        in_scratch = [str(scratch / Path(file).name) for file in files]
        cases = [
            ("start-up, one body", [*duplicate, files[0]], "cat", ["cat", files[0]], None),
            (
                "--check, 5,000 files",
                [*duplicate, "--check", str(golden)],
                "cat",
                ["cat", *files],
                None,
            ),
            (
                "-o --check, 5,000 files",
                [*duplicate, str(folder), "-o", str(golden), "--check"],
                "cat",
                ["cat", *files],
                None,
            ),
            (
                "-o --check --ignore, 5,000 files",
                [*duplicate, str(folder), "-o", str(golden), "--check", "--ignore", "id,created"],
                "cat",
                ["cat", *files],
                None,
            ),
            (
                "-i, 5,000 files",
                [*duplicate, "-i", str(scratch)],
                "sed -i",
                [*sed, "-i", *in_scratch],
                restore_folder,
            ),
            (
                "-o --check, one large file",
                [*duplicate, str(large), "-o", str(self.work / "large"), "--check"],
                "cat",
                ["cat", str(large), str(self.work / "large")],
                None,
            ),
            (
                "-i, one large file",
                [*duplicate, "-i", str(copy)],
                "sed -i",
                [*sed, "-i", str(copy)],
                restore,
            ),
            (
                "--exec cat, large",
                [*duplicate, "--watchdog", "--exec", "cat", str(large)],
                "cat to cat",
                ["sh", "-c", 'cat "$0" | cat', str(large)],
                None,
            ),
            (
                "--exec cat, small",
                [*duplicate, "--exec", "cat", files[0]],
                "cat to cat",
                ["sh", "-c", 'cat "$0" | cat', files[0]],
                None,
            ),
        ]
        for label, command, other_label, other, prepare in cases:
            own, theirs = (
                seconds(pipeline(each), prepare or (lambda: None), 1) for each in (command, other)
            )
            row(label, f"{own * 1e3:.2f}", other_label, f"{theirs * 1e3:.2f}", times(own / theirs))

    def jobs(self) -> None:
        table("With every core busy: the default -j, times the time of -j 1", "work", "times")
        folder = self.work / "busy"
        for number, stream in enumerate(self.inputs["thinking streams"] * 40):
            samples.write(folder / f"{number}.sse", stream)
        with busy_cores():
            for label, path in (("one file", self.file("thinking streams")), ("folder", folder)):
                # A run may or may not get a core to itself, so a median would jump between the two.
                own, one = total_seconds(
                    [from_file([self.binary, work], path) for work in ("-d", "-dj1")], 60
                )
                row(label, times(own / one))

    def cassettes(self) -> None:
        cassettes.measure(self.binary, self.inputs, self.size // 2, self.work)

    def serving(self) -> None:
        serving.measure(self.binary, self.work)

    def costs(self) -> None:
        table("Delay and memory", "what", "measured")
        event = (
            next(
                event
                for event in self.inputs["thinking streams"][0].split(b"\n\n")[3:]
                if event.startswith(b"data: {")
            )
            + b"\n\n"
        )
        own, cat = (round_trip(command, event) * 1e6 for command in ([self.binary, "-d"], ["cat"]))
        row("one event through pipes and back", f"{own:.1f} µs (cat: {cat:.1f} µs)")
        stream = self.work / "one-stream"
        stream.write_bytes(event * (4 * self.size // len(event)) + b"data: [DONE]\n\n")
        for work in ("-d", "-q -f text", "-f events", "-e -f summary"):
            row(
                f"{work}, one stream of {stream.stat().st_size / 1e6:.0f} MB",
                f"{peak_megabytes([self.binary, *work.split()], stream):.1f} MB",
            )
        body = self.work / "one-body"
        turns = [
            turn
            for sample in self.inputs["request lines"]
            for turn in json.loads(sample)["messages"]
        ]
        body.write_bytes(samples.line({"messages": turns * (self.size // len(json.dumps(turns)))}))
        peak = peak_megabytes([self.binary, *RENAME], body)
        row(
            f"--request, one body of {body.stat().st_size / 1e6:.0f} MB",
            f"{peak:.0f} MB, {times(peak * 1e6 / body.stat().st_size)} its size",
        )


def main() -> None:
    parts = ["rivals", "modes", "interfaces", "cassettes", "jobs", "serving", "costs"]
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument(
        "recordings", nargs="?", type=Path, help="a folder with streams/, responses/ and requests/"
    )
    parser.add_argument("--binary", required=True, help="the build to time")
    parser.add_argument("--megabytes", type=float, default=60, help="size of each input")
    parser.add_argument("--only", choices=parts, action="append")
    arguments = parser.parse_args()
    inputs = samples.made_up()
    if arguments.recordings:
        inputs.update(samples.recorded(arguments.recordings))
    for tool in (arguments.binary, "jq", "rg", "sed"):
        print(subprocess.check_output([tool, "--version"], text=True).splitlines()[0])
    with tempfile.TemporaryDirectory() as work:
        bench = Bench(arguments.binary, inputs, int(arguments.megabytes * 1e6), Path(work))
        for part in arguments.only or parts:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
