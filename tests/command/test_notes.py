"""What is left alone, and what the user is told about it."""

import gzip
import json
import shutil
import subprocess

import yaml
from harness import BINARY, DONE, ROOT, Case, body, compact, event, run

THOUGHT = {"type": "thinking", "thinking": "Hm", "signature": "c2ln"}
TOOL = {"id": "a", "type": "function", "function": {"name": "f", "arguments": "{}"}}
OTHERS = {
    "anthropic": {"type": "message", "role": "assistant", "content": [THOUGHT]},
    "anthropic-request": {
        "system": "Be brief.",
        "thinking": {"type": "enabled"},
        "messages": [{"role": "assistant", "content": [THOUGHT, {"type": "text", "text": "4"}]}],
    },
    "gemini": {
        "candidates": [{"index": 0, "content": {"parts": [{"text": "a", "thought": True}]}}]
    },
    "cohere": {"message": {"role": "assistant", "content": [THOUGHT], "tool_calls": [TOOL]}},
    "responses": {
        "object": "response",
        "reasoning": {"effort": "low"},
        "output": [{"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm"}]}],
    },
    "openapi": {
        "properties": {
            "choices": {"type": "array", "items": {"properties": {"message": {"type": "object"}}}},
            "messages": {"type": "array"},
            "reasoning_content": {"type": "string"},
            "error": {"type": "object"},
        }
    },
    "package": {"name": "a", "scripts": {"error": "[ -f a ]", "test": "{ true; }"}},
}
TSCONFIG = b'{\n  // why\n  "compilerOptions": {"strict": true,},\n}\n'
WORKFLOW = b"on: [push]\njobs:\n  a:\n    steps:\n    - run: echo ${{ a.b }}\n      body: '{oops'\n"
MODES = [
    f"-e --request {request} --response {response}".split()
    for request, response in [
        ("reasoning+fill-all", "duplicate"),
        ("reasoning_content+only", "reasoning"),
        ("thinking", "reasoning_content+only"),
        ("tags", "thinking"),
        ("parts", "tags"),
        ("strip", "strip"),
    ]
]


class LeftAlone(Case):
    def test_other_apis_and_project_files_stay_in_every_mode(self):
        for name, value in OTHERS.items():
            self.write(f"in/{name}.json", json.dumps(value, indent=2).encode())
        stored = [*OTHERS.values(), *map(json.dumps, OTHERS.values())]
        stored += [TSCONFIG.decode(), WORKFLOW.decode()]
        cassette = {"interactions": [{"response": {"body": each}} for each in stored]}
        self.write("in/cassette.json", compact(cassette))
        self.write("in/cassette.yaml", yaml.safe_dump(cassette).encode())
        self.write("in/tsconfig.json", TSCONFIG)
        self.write("in/ci.yml", WORKFLOW)
        self.write("in/chart.yaml", b"a: {{ .Values.a }}\n{{- if .b }}\nb: [\n")
        for options in MODES:
            with self.subTest(options):
                counts = "0 changed, 10 unchanged, 2 skipped, 0 failed"
                self.expect(run(*options, "--check", "in"), 0, counts, b"")

    def test_a_broken_file_that_may_be_chat_is_not_skipped(self):
        self.write("in/a.json", b'{\n  // why\n  "messages": []\n}\n')
        self.expect(run("-d", "--check", "in"), 4, "in/a.json:2: invalid JSON")

    def test_the_projects_own_files_give_no_report(self):
        ignore = shutil.ignore_patterns(".*", "build*", "fixtures", "node_modules")
        shutil.copytree(ROOT, "root", ignore=ignore)
        result = run(*MODES[-1], "--check", "root")
        self.expect(result, 0, "0 changed", b"")
        self.assertEqual(result.stderr.count(b"\n"), 1, result.stderr)


class Notes(Case):
    def test_a_skipped_file_that_may_be_traffic_gets_a_note(self):
        reply = body(reasoning="a", content="4")
        self.write("in/a.gz", gzip.compress(reply))
        self.write("in/b.txt", reply.decode().encode("utf-16"))
        self.write("in/c.log", b"12:00 got " + b"." * 200_000 + reply)
        self.write("in/d.txt", b"Nothing to see.\n")
        self.write("in/e.json", reply)
        result = run("-d", "-i", "in")
        self.expect(result, 0, "1 changed, 0 unchanged, 4 skipped")
        self.assertRegex(
            result.stderr.decode(),
            r"\A.*a.gz:1: note: .*gzip.*\n.*b.txt:1: .*UTF-16.*\n.*c.log:1: .*field.*\n.*\n\Z",
        )

    def test_a_run_that_changes_nothing_says_why(self):
        cut_tag = event(content="\n<thi") + event(content="nk>a</think>4") + DONE
        history = compact({"messages": [{"role": "assistant", "content": "<think>a</think>4"}]})
        for options, data, cause in [
            ("-d", cut_tag, "add -e"),
            ("--request reasoning", history, "add -e"),
            ("--request reasoning", body(reasoning="a", content="4"), "only responses"),
            ("-d", compact(OTHERS["gemini"]), "the Gemini API"),
            ("-d", compact({"body": json.dumps(OTHERS["anthropic"])}), "Anthropic Messages"),
        ]:
            with self.subTest(cause):
                self.expect(run(*options.split(), stdin=data), 0, cause, data)

    def test_one_change_in_the_run_is_enough_for_no_note(self):
        self.write("in/a.json", body(content="<think>a</think>4"))
        self.write("in/b.json", body(reasoning="a", content="4"))
        self.assertEqual(run("-d", "in").stderr, b"")

    def test_a_format_skips_a_folders_other_files(self):
        self.write("in/a.json", compact(OTHERS["package"]))
        self.write("in/b.json", body(content="4"))
        self.expect(run("-f", "json", "in"), 0, stdout=body(content="4"))
        self.expect(run("-f", "json", "in/a.json"), 4, "no chat traffic")

    def test_explains_command_can_be_pasted(self):
        self.write("it's $1.json", body(content="a</think>4"))
        command = run("-f", "explain", "it's $1.json").stdout.decode().splitlines()[-1]
        pasted = subprocess.check_output(command.replace("reasoning-alias", BINARY), shell=True)
        message = json.loads(pasted)["choices"][0]["message"]
        self.assertEqual(message, {"content": "4", "reasoning": "a", "reasoning_content": "a"})
