"""Memory, threads and descriptors stay flat while both sides misbehave.

SOAK_COUNT sets the number of exchanges after the warm-up, and SOAK_SEED their faults."""

import os
import random
import re
import socket
import struct
import time
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import DONE, SANITIZED, Case, body, event, wait_until
from listener import CHAT, QUESTION, chat, forward, message, read_all
from server import CUT, END, HANG, sized, streamed

COUNT = int(os.environ.get("SOAK_COUNT", 1500))
SEED = os.environ.get("SOAK_SEED", "1")
WARM_UP = max(500, COUNT // 10)
CLIENTS = 32
IDLE_DESCRIPTORS = 64 * 3  # upstream sessions are kept for reuse
TIMER, STALL = "200ms", 0.3

CALL = {"index": 0, "id": "call_0", "function": {"name": "f", "arguments": "{}"}}
TURN = {"role": "assistant", "tool_calls": [CALL]}
START = [event(reasoning="Hm " * 20)] * 8 + [event(tool_calls=[CALL])]
LARGE = [event(content="x" * 60_000)] * 70  # more than the sockets hold
STREAM, LARGE_STREAM = (streamed(*START, *more, event("stop"), DONE) + END for more in ([], LARGE))
BODY = sized(body(reasoning="Hm", **TURN))
REQUESTS = [chat(stream=True), chat(QUESTION, TURN, stream=True), chat(QUESTION, TURN)]
UPSTREAM_FAULTS = {None: 900, "cut": 40, "stall": 20, "deaf": 5, "400": 30, "503": 5}
CLIENT_FAULTS = {None: 850, "mid-request": 40, "leave": 40, "reset": 40, "stall": 25, "deaf": 5}


def pick(dice, weights):
    return dice.choices(list(weights), list(weights.values()))[0]


def upstream(handler):
    """The request's headers say what to do, so that the order of arrival does not matter."""
    fault, where = handler.headers["X-Fault"], float(handler.headers["X-Where"])
    if fault == "deaf":
        time.sleep(STALL)
        return [CUT]
    reply = STREAM if b'"stream"' in handler.read_body() else BODY
    if fault in ("cut", "stall"):
        return [reply[: int(where * len(reply))], CUT if fault == "cut" else HANG]
    if fault.isdigit():
        return [sized(b'{"error":"No"}', status=fault)]
    return [LARGE_STREAM if handler.headers["X-Client"] == "deaf" else reply]


def exchange(listener, number):
    """Returns whether a whole reply came, or None where a fault leaves that open."""
    dice = random.Random(f"{SEED} {number}")
    theirs, ours = pick(dice, UPSTREAM_FAULTS), pick(dice, CLIENT_FAULTS)
    request = message(
        dice.choice(REQUESTS).ljust(4 << 20 if theirs == "deaf" else 0),
        *(f"X-Fault: {theirs}", f"X-Client: {ours}", f"X-Where: {dice.random()}"),
        "Connection: close",
        line=f"POST {CHAT if dice.random() < 0.8 else '/other'} HTTP/1.1",
    )
    split = dice.randrange(len(request))
    with listener.connect() as client:
        try:
            client.sendall(request[:split])
            if ours == "mid-request":
                return None
            time.sleep(STALL if ours == "stall" else 0)
            client.sendall(request[split:])
            if ours in ("leave", "reset", "deaf") or theirs == "stall" and b"/other" in request:
                client.setsockopt(
                    socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", ours == "reset", 0)
                )
                time.sleep(STALL if ours == "deaf" else dice.random() * 0.01)
                return None
            reply = read_all(client)
        except ConnectionError:
            reply = b""
    if theirs or b"stalled" in reply:  # on a busy machine a timer may run out unasked
        return None
    return reply.startswith(b"HTTP/1.1 200") and reply.endswith((END, b"}\n"))


def status(process, name):
    return int(re.search(rf"{name}:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])


def descriptors(process):
    return len(os.listdir(f"/proc/{process.pid}/fd"))


@unittest.skipUnless(Path("/proc/self/status").exists(), "no /proc")
class Soak(Case):
    def test_nothing_grows(self):
        options = ["-d", "--restore", "--retries", 1, "--first-timeout", TIMER]
        _, listener = forward(self, upstream, options=[*options, "--idle-timeout", TIMER])
        process = listener.process
        exchange(listener, -1)
        threads, files = status(process, "Threads"), descriptors(process)

        def soak(numbers):
            """Returns the resident KiB, once the threads and descriptors are given back."""
            with ThreadPoolExecutor(CLIENTS) as pool:
                results = Counter(pool.map(lambda number: exchange(listener, number), numbers))
            self.assertEqual(results[False], 0, results)
            self.assertGreater(results[True], len(numbers) / 4, results)
            wait_until(lambda: status(process, "Threads") <= threads)
            wait_until(lambda: descriptors(process) <= files + IDLE_DESCRIPTORS)
            now = status(process, "VmRSS"), status(process, "Threads"), descriptors(process)
            print("after %d: %d KiB, %d threads, %d descriptors" % (numbers.stop, *now))
            return now[0]

        before = soak(range(WARM_UP))
        after = soak(range(WARM_UP, WARM_UP + COUNT))
        if not SANITIZED:
            self.assertLess(after - before, 16 << 10)
        self.assertEqual(listener.stop(), 0)
