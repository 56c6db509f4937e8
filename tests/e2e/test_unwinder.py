"""Our reader of unwind tables against libunwind, frame for frame, on stripped programs without frame pointers."""

import re

import cases
import support


class AgainstLibunwind(support.TestCase):
    def check(self, *command):
        if cases.target_architecture() != "x86_64":
            self.skipTest("needs x86_64")
        library = support.compile_program("compare_unwinders.c", "-shared", "-fPIC", f"-I{support.BUILD}/include",
                                          support.BUILD / "libshared.a", "-lunwind")
        done = self.run_command(command, env={"LD_PRELOAD": library})
        finished, same = map(int, re.search(r"(\d+) finished, (\d+) the same", done.stderr).groups())
        self.assertGreater(finished, 20)
        self.assertGreaterEqual(same, finished - 1)

    def test_sqlite3(self):
        self.check("sqlite3", ":memory:", "with recursive c(x) as (select 1 union all select x + 1 from c where "
                                          "x < 500000) select count(distinct hex(x * x % 7919)) from c")

    def test_clang(self):
        (self.folder / "a.cpp").write_text("#include <regex>\nint f(std::regex r) { return r.mark_count(); }\n")
        self.check("clang++", "-O2", "-c", "a.cpp")
