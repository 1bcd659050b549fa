"""Nothing is timed before its output has been found right, by the tests' own oracle."""

import json
import runpy
import subprocess
from pathlib import Path
from typing import Any

ORACLE = runpy.run_path(str(Path(__file__).parents[2] / "tests/command/oracle.py"))


def meaning_of(data: bytes) -> list[tuple[str, str]]:
    return list(ORACLE["meaning"](ORACLE["parse"](data)).values())


def is_right(options: list[str], sample: bytes, result: Any) -> bool:
    meaning = meaning_of(sample)
    reasoning, answer = ("".join(texts) for texts in zip(*meaning))
    mode = "duplicate" if options[-1] == "-d" else options[-1]
    if mode in ("duplicate", "reasoning", "reasoning_content") and "-e" not in options:
        direction = "request" if "--request" in options else "response"
        expected = ORACLE["expected"](ORACLE["parse"](sample), direction, mode)
        return bool(ORACLE["parse"](result.stdout) == expected)
    if mode == "text":
        return (
            answer.strip().encode() in result.stdout and reasoning.strip().encode() in result.stderr
        )
    if mode == "events":
        events = ORACLE["parse"](result.stdout)
        return "".join(event.get("content", "") for event in events) == reasoning + answer
    if mode == "explain":
        return not reasoning or b" %d byte" % len(reasoning.encode()) in result.stdout
    if mode == "summary":
        return bool(json.loads(result.stdout)["reasoning_bytes"] == len(reasoning.encode()))
    wanted = [
        ("" if mode == "strip" else thought.strip(), said.strip()) for thought, said in meaning
    ]
    got = [(thought.strip(), said.strip()) for thought, said in meaning_of(result.stdout)]
    return got == wanted or "+fill" in mode and [g[1] for g in got] == [w[1] for w in wanted]


def check(command: list[str], samples: list[bytes]) -> None:
    for sample in samples[:40]:
        result = subprocess.run(command, input=sample, capture_output=True, check=True)
        if not is_right(command[1:], sample, result):
            raise SystemExit(f"wrong output from {command} for {sample[:200]!r}")
