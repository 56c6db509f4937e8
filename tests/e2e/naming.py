"""What the naming tests share. They choose addresses, where sampling would leave them to chance."""

import re

import support

NAME_ADDRESSES = support.BUILD / "tests/tools/name_addresses"


def line_of(source, comment):
    """FILE:LINE of the line of a test program that holds this comment."""
    path = support.PROGRAMS / source
    numbers = [number for number, line in enumerate(path.read_text().splitlines(), 1) if comment in line]
    assert len(numbers) == 1, comment
    return f"{path}:{numbers[0]}"


HOT_FRAMES = [("inner", line_of("named.c", "hot line")), ("middle", line_of("named.c", "calls inner")),
              ("outer", line_of("named.c", "calls middle"))]


class NamingCase(support.TestCase):
    def name_addresses(self, file, addresses, *debug_dirs, source=False, env=None, tool=NAME_ADDRESSES):
        """Each address's frames, innermost first, as (name, FILE:LINE). Leaves the notes in self.notes."""
        done = self.run_command([tool, *["--source"] * source, file, *debug_dirs], env=env,
                                input="\n".join(f"{address:x}" for address in addresses))
        self.notes = done.stderr
        rows = [line.split("\t")[1:] for line in done.stdout.splitlines()]
        return [list(zip(row[::2], row[1::2])) for row in rows]

    def names(self, file, addresses, *debug_dirs, **options):
        return {frames[-1][0] for frames in self.name_addresses(file, addresses, *debug_dirs, **options)}

    def extent(self, file, pattern):
        """The addresses of the symbol whose name matches."""
        table = self.run_command(["nm", "-S", file]).stdout
        start, size = re.search(rf"^(\w+) (\w+) [tTwW] {pattern}$", table, re.M).groups()
        return range(int(start, 16), int(start, 16) + int(size, 16))

    def build_id(self, file):
        return re.search(r"Build ID: (\w+)", self.run_command(["readelf", "-n", file]).stdout)[1]

    def split(self, program, debug_file, *flags):
        """Copies symbols and DWARF to a file of their own, and returns a stripped program named `app`."""
        debug_file = self.folder / debug_file
        debug_file.parent.mkdir(parents=True, exist_ok=True)
        self.run_command(["objcopy", "--only-keep-debug", program, debug_file])
        self.run_command(["objcopy", "--strip-all", *flags, program, "app"])
        return self.folder / "app"

    def path_by_id(self, program):
        build_id = self.build_id(program)
        return f"debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug"

    def assert_hot_frames(self, file, addresses, *debug_dirs, **options):
        found = self.name_addresses(file, addresses, *debug_dirs, source=True, **options)
        self.assertIn(HOT_FRAMES, found, self.notes)
        self.assertEqual({frames[-1][0] for frames in found}, {"outer"})
        self.assertEqual(self.notes, "")
