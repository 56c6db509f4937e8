"""Runs each cmocka program of tests/unit, as built and under ASan and UBSan."""

import support


class Unit(support.TestCase):
    pass


def add(name, program):
    def test(self):
        done = self.run_command([program], cwd=support.ROOT, status=None)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertRegex(done.stdout + done.stderr, r"PASSED +\] [1-9]")
    setattr(Unit, name, test)


for source in sorted((support.ROOT / "tests/unit").glob("test_*.c")):
    add(source.stem, support.BUILD / "tests/unit" / source.stem)
    add(source.stem + "_sanitized", support.BUILD / "sanitized/tests/unit" / source.stem)
