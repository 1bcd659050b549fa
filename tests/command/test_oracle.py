"""The oracle, on traffic that any clone has."""

import oracle
from against_oracle import AgainstOracle
from harness import DONE, ROOT, Case, compact
from traffic import Reply


class Generated(AgainstOracle, Case):
    def paths(self):
        return [
            self.write(f"{form}{seed}", getattr(Reply(seed, agree=True), form)())
            for seed in range(25)
            for form in ("request", "body", "stream")
        ]


def replies_in(data):
    """The requests, bodies and streams of a fixture's input, each as a file of its own."""
    for stream in data.split(b"data: [DONE]"):
        try:
            bodies = [body for body in oracle.parse(stream) if list(oracle.messages(body))]
        except (ValueError, AttributeError):
            continue  # The fixture is about input that is broken, or is no chat traffic.
        if stream.lstrip().startswith(b"data:"):
            ends = [
                {"index": index, "delta": {}, "finish_reason": "stop"}
                for index in oracle.gather(bodies)
            ]
            chunks = [*bodies, {"choices": ends}]
            yield b"".join(b"data: %s\n\n" % compact(chunk) for chunk in chunks) + DONE
        else:
            yield from (compact(body) for body in bodies if oracle.is_whole(body))


class Fixtures(AgainstOracle, Case):
    def paths(self):
        paths = [
            self.write(f"{path.parent.name}{number}", reply)
            for path in sorted(ROOT.glob("fixtures/*/input.*"))
            if not (path.parent / "status").exists() and "error" not in path.parent.name
            for number, reply in enumerate(replies_in(path.read_bytes()))
            if oracle.can_judge(oracle.parse(reply))
        ]
        self.assertGreater(len(paths), 60)
        return paths
