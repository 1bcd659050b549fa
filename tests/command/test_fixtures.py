"""Each fixture through the built program. Without a file `stdout`, the input passes unchanged."""

from harness import ROOT, Case, run


def read(path, otherwise=b""):
    return path.read_bytes() if path.exists() else otherwise


class Fixtures(Case):
    def test_each_case(self):
        inputs = sorted(ROOT.glob("fixtures/*/input.*"))
        self.assertTrue(inputs)
        for path in inputs:
            folder = path.parent
            with self.subTest(folder.name), path.open("rb") as source:
                result = run(
                    *read(folder / "args").decode().split("\n")[:-1], stdin=source, cwd=folder
                )
                self.assertEqual(
                    (result.stdout, result.stderr, result.returncode),
                    (
                        read(folder / "stdout", path.read_bytes()),
                        read(folder / "stderr"),
                        int(read(folder / "status", b"0")),
                    ),
                )
