"""Runs commands and measures them."""

import os
import statistics
import subprocess
import time
from pathlib import Path
from typing import Callable

ENVIRONMENT = {**os.environ, "LC_ALL": "C"}  # the fastest locale for sed
Job = Callable[[], None]


def start(command: list[str], stdin: int, stdout: int) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        command, stdin=stdin, stdout=stdout, stderr=subprocess.DEVNULL, env=ENVIRONMENT
    )


def pipeline(*commands: list[str]) -> Job:
    """The commands joined by pipes, with the last one's output thrown away."""

    def job() -> None:
        running: list["subprocess.Popen[bytes]"] = []
        for command in commands:
            source = running[-1].stdout if running else None
            is_last = len(running) == len(commands) - 1
            running.append(
                start(
                    command,
                    source.fileno() if source else subprocess.DEVNULL,
                    subprocess.DEVNULL if is_last else subprocess.PIPE,
                )
            )
            if source:
                source.close()
        for command, process in zip(commands, running):
            if process.wait() != 0 and command[0] != "rg":  # rg gives 1 if nothing matched
                raise SystemExit(f"{command} exited with {process.returncode}")

    return job


def from_file(command: list[str], path: Path) -> Job:
    return pipeline([*command, str(path)])


def through_pipes(command: list[str], path: Path) -> Job:
    return pipeline(["cat", str(path)], command, ["cat"])


def seconds(job: Job, prepare: Job = lambda: None, budget: float = 0.5) -> float:
    """The median of as many runs as fit the budget, and of at least three."""
    times: list[float] = []
    while len(times) < 3 or sum(times) < budget:
        prepare()
        began = time.perf_counter()
        job()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def peak_megabytes(command: list[str], path: Path) -> float:
    with subprocess.Popen(["cat", str(path)], stdout=subprocess.PIPE) as source:
        result = subprocess.run(
            ["time", "-f", "%M", *command],
            stdin=source.stdout,
            check=True,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
    return int(result.stderr.split()[-1]) * 1024 / 1e6


def round_trip(command: list[str], event: bytes) -> float:
    """The median time from writing one event to reading it back."""
    times = []
    with start(command, subprocess.PIPE, subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        for _ in range(5000):
            began = time.perf_counter()
            os.write(process.stdin.fileno(), event)
            os.read(process.stdout.fileno(), 65536)
            times.append(time.perf_counter() - began)
    return statistics.median(times)
