"""Mistakes on the command line are named before any input is read."""

import shlex

from harness import PATIENCE, Case, run, start

MISTAKES = {
    "--response true": "'true' is not a response mode; use one of: off, duplicate, reasoning,",
    "--request duplicate": "use one of: off, reasoning, reasoning_content, thinking, tags,",
    "--request reasoning-content": "did you mean 'reasoning_content'?",
    "--reponse tags": "unknown option --reponse; did you mean '--response'?",
    "--heart 1": "did you mean '--heartbeat'?",
    "--frobnicate": "unknown option --frobnicate; see --help",
    "-f sumary": "did you mean 'summary'?",
    "--tag '<a>...'": "is not a pair of tags",
    "--response parts": "'parts' is not a response mode",
    "--request =strip": "no model pattern",
    "--request tags+only": "'+only' can only follow reasoning, reasoning_content or thinking",
    "--request reasoning+full": "'+full' is not a modifier",
    "--response reasoning+fill": "'+fill' is for requests only",
    "--rules rules": "rules:3: 'strp' is not a request mode",
    "--rules wide": "wide:1: the file seems to be UTF-16",
    "--tag '<think>'": "'<think>' is not a tag name",
    "--tag ''": "'' is not a tag name",
    "-f yaml": "'yaml' is not a format",
    "--idle-timeout soon": "'soon' is not a time",
    "--max-size 5GiB": "'5GiB' is not a size",
    "--max-size big": "'big' is not a size",
    "--retries 2": "--retries needs --exec",
    "--retries -1 -x true": "'-1' is not a count",
    "--exec": "--exec needs a command",
    "--request": "--request needs a value: [GLOB=]MODE",
    "--duplicat": "unknown option --duplicat",
    "-i a": "-i needs a mode",
    "-i --response off a": "-i needs a mode",
    "-di": "-i needs files",
    "-di a -o b": "-i cannot go with -o",
    "-di a -f json": "would destroy the recording",
    "-di a -x true": "-i cannot go with --exec",
    "-i --starts-open a": "-i cannot go with --starts-open",
    "--check a": "--check needs a mode",
    "-d --check -f json a": "--check needs -o",
}


class Usage(Case):
    def test_each_mistake(self):
        self.write("rules", b"# comment\r\n\r\nrequest qwen*=strp\r\n")
        self.write("wide", "request strip\n".encode("utf-16"))
        for line, message in MISTAKES.items():
            with self.subTest(line), start("-q", *shlex.split(line)) as process:
                self.assertEqual(process.wait(PATIENCE), 2)
                self.assertIn(message, process.stderr.read().decode())

    def test_a_missing_rules_file(self):
        self.expect(run("--rules", "none"), 3, "none: cannot read: No such file")

    def test_values_and_files_that_look_like_options(self):
        self.write("-x", b'{"messages":[{"role":"assistant"}]}')
        self.expect(
            run("--request=reasoning+fill-all", "--fill-text", "-x", "--", "-x"),
            0,
            stdout=b'{"messages":[{"role":"assistant","reasoning":"-x"}]}',
        )

    def test_help_and_version(self):
        lines = run("--help").stdout.decode().splitlines()
        self.assertLessEqual(max(map(len, lines)), 80)
        self.assertIn("Examples:", lines[-8:])
        self.assertRegex(run("--version").stdout, rb"\Areasoning-alias \d+\.\d+\.\d+\n\Z")
