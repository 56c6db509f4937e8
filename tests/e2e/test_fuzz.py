"""Runs each fuzz target of tests/fuzz under the sanitizers, on seeded mutations of good inputs."""

import support
from fuzz import seeds

ROUNDS = 1500


class Mutations(support.TestCase):
    pass


def add(name):
    def test(self):
        program = support.BUILD / "sanitized/tests/fuzz" / f"mutate_{name}"
        kept = program.with_suffix(".input")
        done = self.run_command([program, ROUNDS, kept, *seeds.write(name, self.folder)], status=None)
        self.assertEqual(done.returncode, 0, f"on the input in {kept}:\n{done.stderr}")
        self.assertGreaterEqual(int(done.stdout.split()[0]), ROUNDS)
    setattr(Mutations, f"test_{name}", test)


for source in sorted((support.ROOT / "tests/fuzz").glob("fuzz_*.c")):
    add(source.stem[len("fuzz_"):])
