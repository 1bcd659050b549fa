"""Folders, -i, -o and --check."""

import json
import os
import resource
import shutil
import signal
import struct
import subprocess
import tempfile
from pathlib import Path

from harness import (
    BINARY,
    DONE,
    PATIENCE,
    Case,
    body,
    compact,
    error_event,
    event,
    read_until,
    run,
    start,
    wait_until,
)

OLD, NEW = body(reasoning="a"), body(reasoning="a", reasoning_content="a")
PLAIN = body(content="4")


def tree(folder="."):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file()
    }


class Files(Case):
    def test_a_folder_is_walked_in_order(self):
        self.write("in/b.json", PLAIN)
        self.write("in/a/z.txt", OLD)
        self.write("in/.hidden/c.json", OLD)
        self.write("in/README.md", b"\n[![badge](x)]\n" + OLD)
        Path("in/link.json").symlink_to("b.json")
        self.expect(run("-d", "in", "-", stdin=OLD), 0, stdout=NEW + PLAIN + NEW)

    def test_in_place_counts_and_goes_on_after_a_failure(self):
        files = {
            "a.json": b"oops",
            "b.json": OLD,
            "c.json": PLAIN,
            "d.sse": error_event(code=500),
            "e.sse": event(content="cut"),
            "f.md": b"[1] a note\n" + OLD,
            "g": b"",
            "h.j2": b"{{ x }}",
            "i.md": b"---\ntitle: x\n---\n- a\nb: [\n",
            "j.png": b"\x89PNG\r\n",
        }
        for name, data in files.items():
            self.write(name, data)
        os.chmod("b.json", 0o640)
        untouched = os.stat("c.json")
        result = run("-d", "-i", ".", "missing.json")
        self.expect(result, 3, "1 changed, 3 unchanged, 5 skipped, 2 failed")
        self.assertRegex(
            result.stderr, rb"a\.json:1: the input is not JSON.*\n.*missing\.json: cannot read"
        )
        self.assertEqual(tree(), {**files, "b.json": NEW})
        self.assertEqual(os.stat("b.json").st_mode & 0o777, 0o640)
        after = os.stat("c.json")
        self.assertEqual(
            (after.st_ino, after.st_mtime_ns), (untouched.st_ino, untouched.st_mtime_ns)
        )

    def test_in_place_follows_a_named_symlink_and_keeps_a_long_start(self):
        self.write("real/a.jsonl", PLAIN * 100_000 + OLD + PLAIN * 50_000)
        Path("link").symlink_to("real/a.jsonl")
        self.expect(run("-di", "link"), 0, "1 changed")
        self.assertTrue(Path("link").is_symlink())
        self.assertTrue(tree("real") == {"a.jsonl": PLAIN * 100_000 + NEW + PLAIN * 50_000})

    def test_output_mirrors_its_operands(self):
        for name in ("in/a.json", "in/sub/b.json", "[c]"):
            self.write(name, OLD)
        self.expect(run("-d", "in", "-o", "one"), 0, "2 changed")
        self.assertEqual(tree("one"), {"a.json": NEW, "sub/b.json": NEW})
        self.expect(run("-d", "in/sub/", "[c]", "-o", "two"), 0, "2 changed")
        self.assertEqual(tree("two"), {"sub/b.json": NEW, "[c]": NEW})
        self.expect(run("-d", "-o", "new/file", stdin=OLD), 0, "1 changed", b"")
        self.expect(run("-d", "[c]", "-o", "new"), 0, "1 changed")
        self.assertEqual(tree("new"), {"file": NEW, "[c]": NEW})
        self.expect(run("-d", "[c]", "-o", "/dev/stdout"), 0, "1 changed", NEW)

    def test_output_never_lands_on_an_input(self):
        self.write("in/a.json", OLD)
        self.write("other/a.json", OLD)
        Path("alias").symlink_to("in")
        Path("links").mkdir()
        Path("links/a.json").symlink_to("../in/a.json")
        before = tree()
        for arguments, status, message in [
            ("in/a.json -o ./in/a.json", 2, "is the input"),
            ("in -o alias", 2, "is the input"),
            ("in -o in/out", 2, "is inside the input"),
            ("in -o .", 2, "holds the input"),
            ("in/a.json other/a.json -o out", 2, "would both go to"),
            ("in -o other/a.json", 2, "must be a folder"),
            ("in -o links", 3, "same file"),
        ]:
            self.expect(run("-f", "summary", *arguments.split()), status, message)
        with open("in/a.json", "rb") as source, open("in/a.json", "ab") as end:
            self.expect(run("-d", "-o", "in/a.json", stdin=source), 3, "same file")
            self.expect(run("-d", "in/a.json", stdout=end), 3, "also the output")
        self.assertEqual(tree(), before)

    def test_check_says_what_differs(self):
        for name in "abcd":
            self.write(f"in/{name}.json", PLAIN + OLD)
        self.write("golden/a.json", PLAIN + NEW)
        self.write("golden/b.json", PLAIN + OLD)
        self.write("golden/c.json", PLAIN + NEW[:-1])
        self.write("golden/e.json", NEW)
        before = tree()
        self.expect(
            run("-d", "in", "-o", "golden", "--check"),
            1,
            "4 changed, 1 unchanged",
            b"""\
golden/b.json:2: differs
  - ...hoices":[{"message":{"reasoning":"a"}}]}
  + ...hoices":[{"message":{"reasoning":"a","reasoning_content":"a"}}]}
golden/c.json:2: differs
  - ...ing":"a","reasoning_content":"a"}}]}<end of file>
  + ...ing":"a","reasoning_content":"a"}}]}\\n
golden/d.json: missing: the golden file of in/d.json
golden/e.json: extra: no input gives this golden file
""",
        )
        self.assertEqual(tree(), before)

    def test_a_bare_check_compares_with_the_input(self):
        self.expect(run("-d", "--check", stdin=NEW * 50_000), 0, "1 unchanged", b"")
        result = run("-d", "--check", stdin=NEW * 50_000 + OLD)
        self.expect(result, 1, "1 changed")
        self.assertIn(b"<stdin>:50001: differs", result.stdout)
        self.expect(run("-d", "--check", stdin=error_event(code=500)), 5, "upstream error")

    def test_ignored_members_may_differ_or_be_absent(self):
        reply = {"id": "a", "choices": [{"message": {"content": "4", "tool_calls": [{"id": "b"}]}}]}
        other = {"choices": [{"message": {"content": "4", "tool_calls": [{"id": "c"}]}}], "t": {}}
        for spell in (lambda v: json.dumps(v, indent=2).encode(), lambda v: b"data: " + compact(v)):
            self.write("golden", spell(reply))
            self.write("new", spell(other))
            check = ["-q", "new", "-o", "golden", "--check"]
            self.expect(run(*check, "--ignore", "id,t"), 0, stdout=b"")
            self.assertEqual(run(*check, "--ignore", "id").returncode, 1)
        self.write("golden", json.dumps(reply, indent=2).encode())
        self.write("new", json.dumps(other, indent=2).encode().replace(b'"4"', b'"5"'))
        result = run(*check, "--ignore", "id", "--ignore", "t")
        self.assertRegex(result.stdout, rb'^golden:6: differs\n.*"4",\n.*"5",\n$')

    def test_a_check_of_nothing_is_refused(self):
        self.write("in/README", b"Nothing yet.\n")
        self.expect(run("-d", "--check", "in"), 2, "no file to work on")

    def test_a_full_disk_leaves_the_old_file(self):
        self.write("a.jsonl", OLD * 1000)
        result = run(
            "-di",
            "a.jsonl",
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
        )
        self.expect(result, 3, "a.jsonl: cannot write")
        self.assertEqual(tree(), {"a.jsonl": OLD * 1000})

    def test_a_read_only_folder(self):
        self.write("in/a.json", OLD)
        self.write("in/b.json", PLAIN)
        os.chmod(".", 0o755)
        os.chmod("in", 0o555)
        self.addCleanup(os.chmod, "in", 0o755)
        # Root may write anywhere, and another user may not be able to reach the build.
        with tempfile.TemporaryDirectory() as folder:
            os.chmod(folder, 0o755)
            copy = self.write(f"{folder}/reasoning-alias", Path(BINARY).read_bytes())
            copy.chmod(0o755)
            result = run("-di", "in", executable=copy, user=65534 if os.getuid() == 0 else None)
        self.expect(result, 3, "a.json: cannot make a file in its folder: Permission denied")
        self.assertIn(b"1 unchanged", result.stderr)
        self.assertEqual(tree("in"), {"a.json": OLD, "b.json": PLAIN})

    def test_a_signal_in_mid_write_leaves_no_trace(self):
        self.write("out", b"old")
        for number in (signal.SIGHUP, signal.SIGTERM):
            with start("-d", "-o", "out") as process:
                process.stdin.write(OLD)
                wait_until(lambda: len(os.listdir()) == 2)
                process.send_signal(number)
                self.assertEqual(process.wait(PATIENCE), -number)
            self.assertEqual(tree(), {"out": b"old"})

    def test_a_failed_result_replaces_nothing(self):
        self.write("in/a.json", b'{"messages":[{}]}')
        self.write("golden/a.json", PLAIN)
        record = ["in", "-o", "golden"]
        self.expect(run(*record, "-x", "false"), 6, "1 failed")
        self.assertEqual(tree("golden"), {"a.json": PLAIN})
        refusal = b'{"error":{"code":401}}'
        for options in ([], ["--no-fail"]):
            result = run(*record, *options, "-x", "printf", refusal.decode())
            self.expect(result, 0 if options else 5, "the failed result is in golden/a.json.failed")
            self.assertEqual(tree("golden"), {"a.json": PLAIN, "a.json.failed": refusal})
        self.expect(run(*record, "--check", "-x", "printf", PLAIN.decode()), 0, "1 unchanged")
        self.expect(run(*record, "-x", "printf", NEW.decode()), 0, "1 changed")
        self.assertEqual(tree("golden"), {"a.json": NEW})
        self.expect(run("-o", "golden/a.json", stdin=event(content="cut")), 6, "1 failed")
        self.expect(run("-f", "json", "-o", "golden/a.json", stdin=b"[]"), 4, "1 failed")
        self.assertEqual(Path("golden/a.json").read_bytes(), NEW)

    def test_a_descriptor_is_appended_to(self):
        self.write("log", b"first\n")
        with open("log", "ab") as log:
            self.expect(run("-qd", "-o", "/dev/stdout", stdin=OLD, stdout=log), 0)
            number = log.fileno()
            self.expect(run("-qd", "-o", f"/dev/fd/{number}", stdin=OLD, pass_fds=[number]), 0)
        self.assertEqual(tree(), {"log": b"first\n" + NEW * 2})

    def test_somebody_elses_change_stays(self):
        def append():
            with open("a.sse", "ab") as file:
                file.write(b": mine\n")

        def replace():
            self.write("new", b": mine\n").rename("a.sse")

        for change in (append, replace):
            self.write("a.sse", event(reasoning="a") + DONE)
            with start("-di", "--pace", "1s", "a.sse") as process:
                wait_until(lambda: len(os.listdir()) == 2)
                change()
                self.assertIn(b"somebody else changed it", process.stderr.read())
                self.assertEqual(process.wait(PATIENCE), 3)
            self.assertRegex(tree()["a.sse"], rb"\A((?!reasoning_content)[\s\S])*: mine\n\Z")

    def test_no_message_lands_in_the_output(self):
        script = 'exec "$0" -d -f text -o out 2>&-'
        subprocess.run(
            ["sh", "-c", script, BINARY], input=body(reasoning="a", content="4"), check=True
        )
        self.assertEqual(tree(), {"out": b"4\n"})

    def test_in_place_keeps_the_acl_and_attributes(self):
        # Version 2, then rw for the owner and for user 1234, r for the group, the mask, no others.
        entries = [(1, 6, -1), (2, 6, 1234), (4, 4, -1), (16, 6, -1), (32, 0, -1)]
        acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
        attributes = {"system.posix_acl_access": acl, "user.note": b"mine"}
        for name in ("a.json", "b.json"):
            self.write(name, OLD)
        try:
            for name, value in attributes.items():
                os.setxattr("a.json", name, value)
            os.setxattr(".", "system.posix_acl_default", acl)
        except OSError:
            self.skipTest("this file system has no ACLs")
        self.expect(run("-di", "."), 0, "2 changed")
        self.assertEqual({name: os.getxattr("a.json", name) for name in attributes}, attributes)
        self.assertNotIn("system.posix_acl_access", os.listxattr("b.json"))

    def test_a_new_file_is_no_more_readable_than_its_input(self):
        for mode, wanted in ((0o600, 0o600), (0o640, 0o640), (0o444, 0o644)):
            self.write(f"{mode}.json", OLD).chmod(mode)
            self.expect(run("-qd", f"{mode}.json", "-o", "out/", umask=0o022), 0)
            self.assertEqual(os.stat(f"out/{mode}.json").st_mode & 0o777, wanted)

    def test_in_place_refuses_a_fifo(self):
        os.mkfifo("fifo")
        self.expect(run("-di", "fifo"), 3, "only a regular file")

    def test_pace_gives_one_event_and_waits(self):
        first = event(content="4")
        with start(
            "--pace", "10m", self.write("a.sse", first + DONE), stdin=subprocess.DEVNULL
        ) as process:
            self.assertEqual(read_until(process.stdout, first), first)
            process.kill()
            self.assertEqual(process.stdout.read(), b"")
        self.expect(run("--pace", "1ms", "a.sse"), 0, stdout=first + DONE)
        self.expect(run("--pace", "10m", stdin=DONE), 0, stdout=DONE)

    def test_the_number_of_jobs_makes_no_difference(self):
        kinds = [OLD, b"oops", error_event(code=500), OLD * 30_000, PLAIN, b"{", event() + DONE]
        for number in range(70):
            self.write(f"in/{number}.json", kinds[number % len(kinds)])
        self.write("in/README", b"Text\n")
        results = []
        for jobs in (1, 5):
            shutil.copytree("in", "own")
            for options in ("own", "own -f summary", "own --check", "own -o out", "own own -i"):
                result = run("-d", "-j", jobs, "missing", *options.split())
                results.append((result.returncode, result.stderr, result.stdout, tree()))
            results.append(run("-j", jobs, "own", "-x", "cat").stdout)
            shutil.rmtree("own")
            shutil.rmtree("out")
        self.assertTrue(results[:6] == results[6:])

    def test_a_large_file_gives_what_a_pipe_does(self):
        """Only the file is cut into parts, at guesses that these inputs also upset."""
        reply = event(reasoning="Hm [DONE]") * 5 + event("stop", content="4") + DONE
        sound = reply.replace(b' [DONE]"', b'"') * 2000
        lines = b"".join(body(reasoning=str(number)) for number in range(40000))
        for data in (
            sound * 2
            + b"data: {bad}\n\n"
            + sound
            + error_event(code=1)
            + sound
            + event(reasoning="cut"),
            reply * 5000,
            (sound + event(reasoning="no answer") + DONE) * 3,
            (sound * 2).replace(b"\n", b"\r\n"),
            lines + b'{"cut":[\n' + lines,
            b"[\n" + lines.replace(b"\n", b",\n") * 2 + b"{}]",
            event(reasoning="a")[6:] * 40000,
        ):
            path = self.write("large", data)
            for options in ("-d", "--response tags", "-f json", "-f events"):
                with path.open("rb") as source:
                    file, pipe = (
                        run("-j3", *options.split(), stdin=each) for each in (source, data)
                    )
                self.assertEqual((file.returncode, file.stderr), (pipe.returncode, pipe.stderr))
                self.assertTrue(file.stdout == pipe.stdout, options)
