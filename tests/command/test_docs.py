"""The manual's examples run, and it and the completions know what the program declares."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from harness import BINARY, PATIENCE, ROOT, Case, run
from server import Server

MAN = (ROOT / "man/reasoning-alias.1").read_text()
README = (ROOT / "README.md").read_text()
COMPLETIONS = {
    path.suffix or ".zsh": path.read_text() for path in (ROOT / "scripts/completions").iterdir()
}
RECORDED = ROOT / "fixtures/golden-folder/recorded"


def examples(block):
    """Each command after "$ ", with its indented further lines, and the output shown under it."""
    return re.findall(r"^\$ (.*\n(?:    .*\n)*)((?:(?!\$ ).*\n)*)", block, re.M)


class Docs(Case):
    def run_examples(self, blocks):
        for name in ("recorded", "cassettes"):
            shutil.copytree(RECORDED, name)
        for name in ("request.json", "requests/one.json"):
            self.write(name, b'{"stream":true,"messages":[{"role":"user","content":"2+2?"}]}')
        Path("fixtures").symlink_to(ROOT / "fixtures")
        Path("scripts").mkdir()
        Path("scripts/run").symlink_to(BINARY)  # the build under test, in place of a new one
        environment = {
            **os.environ,
            "PATH": f"{Path(BINARY).parent}:{os.environ['PATH']}",
            "no_proxy": "*",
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

    def test_all_know_each_option(self):
        declared = re.findall(
            r"^  (?:-(\w),|   ) --([\w-]+)",
            run("--help").stdout.decode().split("Examples:")[0],
            re.M,
        )
        self.assertGreater(len(declared), 20)
        for name, pattern, text in [
            ("man", r"^\.It (?:Fl (\w) , )?Fl -([\w-]+)", MAN),
            ("fish", r"^\$add (?:-s (\w) )?-l ([\w-]+)", COMPLETIONS[".fish"]),
            ("zsh", r"^    (?:\{-(\w)\+?,|['\"]\*?)--([\w-]+)", COMPLETIONS[".zsh"]),
        ]:
            self.assertEqual(sorted(re.findall(pattern, text, re.M)), sorted(declared), name)
        self.assertEqual(sorted(self.completed("--")), sorted("--" + name for _, name in declared))

    def test_all_know_each_mode_and_format(self):
        for option in ("--request", "--response", "--format"):
            values = run(option, "wrong").stderr.decode().strip().split("one of: ")[1].split(", ")
            self.assertEqual(self.completed(option, ""), values)
            self.assertIn(" ".join(values), COMPLETIONS[".zsh"])
            self.assertIn(" ".join(values), COMPLETIONS[".fish"])
            self.assertRegex(
                MAN, r"\.Cm %s\n(or|and)\n\.Cm %s" % (" , ".join(values[:-1]), values[-1])
            )
        self.assertEqual(
            self.completed("--request", "qwen*", "=", "reasoning+f"),
            ["reasoning+fill", "reasoning+fill-all"],
        )

    def completed(self, *words):
        script = 'COMP_WORDS=("$0" "$@"); COMP_CWORD=$#; _reasoning_alias; echo "${COMPREPLY[@]}"'
        return subprocess.check_output(
            ["bash", "-c", COMPLETIONS[".bash"] + script, "reasoning-alias", *words], text=True
        ).split()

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
