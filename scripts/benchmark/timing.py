"""Runs commands and measures them."""

import os
import statistics
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Callable, Iterator

ENVIRONMENT = {**os.environ, "LC_ALL": "C"}  # the fastest locale for sed
Job = Callable[[], None]


def start(command: list[str], stdin: int, stdout: int) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        command, stdin=stdin, stdout=stdout, stderr=subprocess.DEVNULL, env=ENVIRONMENT
    )


def pipeline(*commands: list[str]) -> Job:
    """The commands joined by pipes, with the last one's output thrown away."""

    def job() -> None:
        processes: list["subprocess.Popen[bytes]"] = []
        for command in commands:
            source = processes[-1].stdout if processes else None
            is_last = len(processes) == len(commands) - 1
            processes.append(
                start(
                    command,
                    source.fileno() if source else subprocess.DEVNULL,
                    subprocess.DEVNULL if is_last else subprocess.PIPE,
                )
            )
            if source:
                source.close()
        for command, process in zip(commands, processes):
            # rg gives 1 if nothing matched, and --check if something would change.
            if (
                process.wait() > (command[0] == "rg" or "--check" in command)
                or process.returncode < 0
            ):
                raise SystemExit(f"{command} exited with {process.returncode}")

    return job


def from_file(command: list[str], path: Path) -> Job:
    return pipeline([*command, str(path)])


def through_pipes(command: list[str], path: Path) -> Job:
    return pipeline(["cat", str(path)], command, ["cat"])


def once(job: Job) -> float:
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


def seconds(job: Job, prepare: Job = lambda: None, budget: float = 0.5) -> float:
    """The median of as many runs as fit the budget, and of at least three."""
    times: list[float] = []
    while len(times) < 3 or sum(times) < budget:
        prepare()
        times.append(once(job))
    return statistics.median(times)


def total_seconds(jobs: list[Job], rounds: int) -> list[float]:
    """What each job takes in all, where they take turns for that many rounds."""
    return [sum(times) for times in zip(*([once(job) for job in jobs] for _ in range(rounds)))]


@contextmanager
def running(command: list[str]) -> Iterator["subprocess.Popen[bytes]"]:
    with start(command, subprocess.DEVNULL, subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def busy_cores() -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(os.cpu_count() or 1):
            stack.enter_context(running(["sh", "-c", "while :; do :; done"]))
        yield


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
