"""Times --listen beside nginx, on loopback."""

import json
import re
import resource
import socket
import statistics
import subprocess
import time
import urllib.request
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Iterator

import samples
from checks import ORACLE
from tables import row, table, times
from timing import running

MODES = ["-q", "-d", "--request", "reasoning"]
PATH = "/v1/chat/completions"
NGINX = """daemon off; worker_processes %d; pid %s.pid; events { worker_connections 4096; }
http {
    access_log off; keepalive_requests 100000000; client_body_buffer_size 64k;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    %s
}"""
ORIGIN = """server {
    listen 127.0.0.1:%d; root .; default_type text/event-stream; open_file_cache max=9;
    error_page 405 =200 /reply;
    location /v1 { return 405; }
}"""
PROXY = """upstream origin { server 127.0.0.1:%d; keepalive 64; keepalive_requests 100000000; }
server {
    listen 127.0.0.1:%d;
    location / { proxy_pass http://origin; proxy_http_version 1.1; proxy_set_header Connection ""; }
}"""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def nginx(work: Path, name: str, workers: int, servers: str, port: int) -> Iterator[str]:
    (work / name).write_text(NGINX % (workers, name, servers))
    with running(["/usr/sbin/nginx", "-p", str(work), "-c", name, "-e", "stderr"]) as process:
        while process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
        yield f"http://127.0.0.1:{port}"


@contextmanager
def listener(binary: str, *arguments: str) -> Iterator[tuple[str, int]]:
    with running([binary, *MODES, "--listen", "0", *arguments]) as process:
        assert process.stdout
        yield process.stdout.readline().split()[-1].decode(), process.pid


def post(url: str, request: bytes) -> bytes:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        url + PATH, request
    ) as reply:
        return bytes(reply.read())


def rate(url: str, script: Path, clients: int) -> float:
    command = ["wrk", "-t1", f"-c{clients}", "-d1s", "-s", str(script), url + PATH]
    report = subprocess.check_output(command, text=True)
    if "Non-2xx" in report or "Socket errors" in report:
        raise SystemExit(report)
    return float(re.findall(r"Requests/sec: +([\d.]+)", report)[0])


def rates(urls: list[str], script: Path, clients: int, rounds: int) -> list[float]:
    """Medians of requests a second. The servers take turns, since a machine's speed drifts."""
    runs = [[rate(url, script, clients) for url in urls] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*runs)]


def write_recordings(folder: Path, count: int, request: bytes, reply: bytes) -> None:
    for number in range(count):
        body = request.replace(b"{", b'{"seed":%d,' % number, 1) if number else request
        text = b"POST %s HTTP/1.1\nContent-Length: %d\n\n%s\n" % (PATH.encode(), len(body), body)
        text += b"HTTP/1.1 200 OK\nContent-Length: %d\n\n%s" % (len(reply), reply)
        samples.write(folder / f"{number:05}.http", text)


def measure_rates(binary: str, work: Path) -> None:
    maker = samples.Maker(5)
    turns = [maker.assistant("reasoning_content") for _ in range(6)]
    request = samples.line({"model": "example-32b", "messages": turns, "stream": True})
    reply = maker.stream(samples.Style(events=(28, 28)))
    expected = ORACLE["expected"](ORACLE["parse"](reply), "response", "duplicate")
    samples.write(work / "reply", reply)
    script = work / "post.lua"
    script.write_text(f'wrk.method = "POST"\nwrk.body = [==[{request.decode()}]==]\n')
    title = (
        f"Serving a request of {len(request)} bytes and a reply of {reply.count(b'data:')} events"
    )
    table(title, "server", "requests/s, 32 clients", "times nginx", "one client, µs", "ready, ms")
    first, second = free_port(), free_port()
    with nginx(work, "origin", 1, ORIGIN % first, first) as origin, ExitStack() as stack:
        proxy = stack.enter_context(nginx(work, "proxy", 2, PROXY % (first, second), second))
        assert post(proxy, request) == reply
        urls, ready = {"nginx": proxy}, {"nginx": ""}
        for count in (10, 10_000):
            write_recordings(work / str(count), count, request, reply)
        for label, arguments in {
            "--upstream": ["--upstream", origin],
            "--restore": ["--upstream", origin, "--restore"],
            "10 recordings": [str(work / "10")],
            "10,000 recordings": [str(work / "10000")],
        }.items():
            began = time.perf_counter()
            urls[label], _ = stack.enter_context(listener(binary, *arguments))
            ready[label] = f"{(time.perf_counter() - began) * 1e3:.0f}"
            if ORACLE["parse"](post(urls[label], request)) != expected:
                raise SystemExit(f"wrong reply with {label}")
        many, one = (rates([*urls.values()], script, *load) for load in ((32, 9), (1, 3)))
        for label, own, alone in zip(urls, many, one):
            row(label, f"{own:.0f}", times(own / many[0]), f"{1e6 / alone:.0f}", ready[label])


def read_until(source: socket.socket, end: bytes) -> bytes:
    data = b""
    while end not in data:
        piece = source.recv(65536)
        assert piece, data
        data += piece
    return data


def delays_of_slow_streams(origin: socket.socket, port: int, stack: ExitStack) -> list[float]:
    """Opens 1,000 streams, and then times one event after another on each of them in turn."""
    request = json.dumps({"messages": [{"role": "user"}], "stream": True}).encode()
    head = b"POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
    streams = []
    for _ in range(1000):
        client = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
        client.sendall(head % (PATH.encode(), len(request)) + request)
        upstream = stack.enter_context(origin.accept()[0])
        upstream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        read_until(upstream, request)
        upstream.sendall(b"HTTP/1.1 200 OK\r\n\r\n: hello\n\n")
        read_until(client, b"hello\n\n")
        streams.append((upstream, client))
    delays = []
    for event in samples.Maker(6).stream(samples.Style(events=(30, 30))).split(b"\n\n")[:20]:
        for upstream, client in streams:
            began = time.perf_counter()
            upstream.sendall(event + b"\n\n")
            read_until(client, b"}\n\n")
            delays.append((time.perf_counter() - began) * 1e6)
    return sorted(delays)


def measure_slow_streams(binary: str) -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    table("1,000 slow streams at once", "way", "event, median µs", "99th percentile", "MB")
    with socket.create_server(("127.0.0.1", 0)) as origin:
        port = origin.getsockname()[1]
        with ExitStack() as stack:
            delays = delays_of_slow_streams(origin, port, stack)
            row(
                "direct",
                f"{delays[len(delays) // 2]:.0f}",
                f"{delays[len(delays) * 99 // 100]:.0f}",
                "",
            )
        with listener(binary, "--upstream", f"http://127.0.0.1:{port}") as (
            url,
            pid,
        ), ExitStack() as stack:
            delays = delays_of_slow_streams(origin, int(url.split(":")[-1]), stack)
            peak = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]
            row(
                "--upstream",
                f"{delays[len(delays) // 2]:.0f}",
                f"{delays[len(delays) * 99 // 100]:.0f}",
                f"{int(peak) * 1024 / 1e6:.0f}",
            )


def measure(binary: str, work: Path) -> None:
    work.chmod(0o755)  # Under root, nginx's workers run as another user.
    measure_rates(binary, work)
    measure_slow_streams(binary)
