"""The manual's examples run, and it and the completions know what the program declares."""

import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import BINARY, PATIENCE, ROOT, Case, run
from server import Server

MAN = (ROOT / "man/reasoning-alias.1").read_text()
README = (ROOT / "README.md").read_text()
RECORDED = ROOT / "fixtures/golden-folder/recorded"


ENVIRONMENT = {**os.environ, "PATH": f"{Path(BINARY).parent}:{os.environ['PATH']}", "no_proxy": "*"}


def examples(block):
    """Each command after "$ ", with its indented further lines, and the output shown under it."""
    return re.findall(r"^\$ (.*\n(?:    .*\n)*)((?:(?!\$ ).*\n)*)", block, re.M)


class Docs(Case):
    def run_examples(self, blocks):
        for name in ("recorded", "cassettes"):
            shutil.copytree(RECORDED, name)
        for name in ("request.json", "requests/one.json"):
            self.write(name, b'{"stream":true,"messages":[{"role":"user","content":"2+2?"}]}')
        environment = {
            **ENVIRONMENT,
            "URL": Server(self, [(RECORDED / "streams/reply.sse").read_bytes()]).url,
        }
        found = [example for block in blocks for example in examples(block)]
        self.assertGreater(len(found), 5)
        for command, shown in found:
            with self.subTest(command):
                result = subprocess.run(
                    command,
                    shell=True,
                    env=environment,
                    text=True,
                    timeout=PATIENCE,
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                )
                self.assertEqual(
                    (result.stdout.strip(), result.returncode), (shown.strip(), 0), result.stderr
                )

    def test_examples_of_the_readme(self):
        self.run_examples(re.findall(r"^```console\n(.*?)^```", README, re.M | re.S))

    def test_examples_of_the_man_page(self):
        self.run_examples(
            re.findall(r"^\.Bd -literal.*?\n(.*?)^\.Ed", MAN.replace("\\e", "\\"), re.M | re.S)
        )

    def test_each_mode_does_what_the_man_page_shows(self):
        pattern = r"^\.It Cm (\w+)\n(?:(?!\.It).*\n)*?before +(.*)\nafter +(.*)\n"
        found = re.findall(pattern, MAN.replace("\\e", "\\"), re.M)
        self.assertEqual(len(found), 7)
        for mode, before, after in found:
            option, body = "--request", '{"messages":[%s]}'
            if mode == "duplicate":
                option, body = "--response", '{"choices":[{"message":%s}]}'
            result = run(option, mode, stdin=(body % before).encode())
            self.assertEqual(result.stdout.decode(), body % after)

    @unittest.skipIf(os.environ.get("LISTENS") == "0", "this build cannot listen")
    def test_the_readmes_ci_job_on_the_man_pages_recording(self):
        recording = re.search(r"^POST .*?(?=\n\.Ed)", MAN, re.M | re.S)[0]
        self.write("exchanges/0001.http", recording.encode())
        lengths = re.findall(r"Length: (\d+)\n\n(.*)", recording)
        self.assertEqual([int(n) for n, _ in lengths], [len(body) for _, body in lengths])
        job = re.search(r"^```bash\n(.*?)^```", README, re.M | re.S)[1]
        for request, end, status in (
            (lengths[0][1], "", 0),
            ("{}", "", 1),
            (lengths[0][1], "9", 9),
        ):
            script = (
                f"#!/bin/sh\ncurl -sS -d '{request}' $OPENAI_BASE_URL/chat/completions\nexit {end}"
            )
            self.write("run-tests", script.encode()).chmod(0o755)
            result = subprocess.run(
                ["bash", "-c", job], env=ENVIRONMENT, capture_output=True, timeout=PATIENCE
            )
            self.assertEqual((result.returncode, b"Hello" in result.stdout), (status, status != 1))

    def test_all_know_each_option(self):
        declared = re.findall(
            r"^  (?:-(\w),|   ) --([\w-]+)",
            run("--help").stdout.decode().split("Examples:")[0],
            re.M,
        )
        self.assertGreater(len(declared), 20)
        documented = re.findall(r"^\.It (?:Fl (\w) , )?Fl -([\w-]+)", MAN, re.M)
        self.assertEqual(sorted(documented), sorted(declared))
        names = sorted("--" + name for _, name in declared)
        self.assertEqual(sorted(self.completed("--")), names)
        self.assertEqual(sorted(self.completed_by_fish("--")), names)
        zsh = re.findall(r"^    '\*(--[\w-]+)", run("--completions", "zsh").stdout.decode(), re.M)
        self.assertEqual(sorted(zsh), names)

    def test_all_know_each_mode_and_format(self):
        for option in ("--request", "--response", "--format"):
            values = run(option, "wrong").stderr.decode().strip().split("one of: ")[1].split(", ")
            for offered in (self.completed(option, ""), self.completed_by_fish(f"{option} ")):
                self.assertEqual({word for word in offered if "+" not in word}, set(values))
            self.assertRegex(
                MAN, r"\.Cm %s\n(or|and)\n\.Cm %s" % (" , ".join(values[:-1]), values[-1])
            )
        self.assertEqual(
            self.completed("--request", "qwen*", "=", "reasoning+f"),
            ["reasoning+fill", "reasoning+fill-all"],
        )

    def completed(self, *words):
        script = 'COMP_WORDS=("$0" "$@"); COMP_CWORD=$#; _reasoning_alias; echo "${COMPREPLY[@]}"'
        script = run("--completions", "bash").stdout.decode() + script
        return subprocess.check_output(
            ["bash", "-c", script, "reasoning-alias", *words], text=True
        ).split()

    def completed_by_fish(self, words):
        script = run("--completions", "fish").stdout.decode()
        script += f"complete -C 'reasoning-alias {words}'"
        lines = subprocess.check_output(["fish", "-N", "-c", script], text=True).splitlines()
        return [line.split("\t")[0] for line in lines]

    def test_install_places_every_file(self):
        subprocess.run(
            [
                os.environ.get("CMAKE", "cmake"),
                "--install",
                Path(BINARY).parent,
                "--prefix",
                Path.cwd(),
            ],
            check=True,
            stdout=subprocess.DEVNULL,
        )
        self.assertEqual(
            sorted(str(path) for path in Path().rglob("*") if path.is_file()),
            [
                "bin/reasoning-alias",
                "share/bash-completion/completions/reasoning-alias",
                "share/doc/reasoning-alias/README.md",
                "share/fish/vendor_completions.d/reasoning-alias.fish",
                "share/man/man1/reasoning-alias.1",
                "share/zsh/site-functions/_reasoning-alias",
            ],
        )
