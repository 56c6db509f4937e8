"""Names in the reports of real runs, under the launcher and by hand."""

from e2e.naming import HOT_FRAMES, NamingCase
from support import LIBRARY, Stacks, compile_program


class Sampled(NamingCase):
    def folded_by_hand(self, command, **env):
        self.by_hand(command, env={"PROF_OUTPUT": "out.folded", "PROF_INTERVAL": 4000, **env})
        return Stacks.read(self.folder / "out.folded")

    def test_cpp_is_demangled_by_hand_too(self):
        program = compile_program("named.cpp")
        for stacks in self.folded("-u", 4000, program), self.folded_by_hand([program]):
            self.assert_at_least(stacks, "main;shapes::(anonymous namespace)::draw", 70)

    def test_inlined_frames_come_only_when_asked_for(self):
        program = compile_program("named.c")
        stacks = self.folded("-u", 4000, "--inlines", program, 200)
        self.assert_at_least(stacks, "main;outer;middle;inner", 70)
        stacks = self.folded("-u", 4000, program, 200)
        self.assertGreater(stacks.self_share("outer"), 70, stacks)

    def test_the_hot_line_is_shown(self):
        report = self.prof("-u", 4000, "--lines", compile_program("named.c"), 200).stderr
        self.assertIn(HOT_FRAMES[0][1].rsplit("/", 1)[1], report)

    def test_a_debug_file_names_a_stripped_program(self):
        program = compile_program("named.c", "-Wl,--build-id")
        app = self.split(program, self.path_by_id(program))
        unnamed = f"app+0x{self.extent(program, 'outer').start:x}"
        self.assert_at_least(self.folded("-u", 4000, app, 200), unnamed, 70)
        self.assert_at_least(self.folded("-u", 4000, "--debug-dir", "debug", app, 200), "main;outer", 70)
        self.assert_at_least(self.folded_by_hand([app, 200], PROF_DEBUG_DIR="debug"), "main;outer", 70)

    def test_a_refused_debug_file_is_reported(self):
        program = compile_program("named.c", "-Wl,--build-id")
        self.split(compile_program("named.c", "-O1", "-Wl,--build-id"), "debug/app.debug")
        report = self.prof("-u", 4000, "--debug-dir", "debug", self.split(program, "unused")).stderr
        self.assertIn("debug/app.debug does not match", report)
        self.assertNotIn("outer", report)

    def test_the_library_neither_exports_demanglers_nor_allocates_for_them(self):
        symbols = self.run_command(["nm", "-D", LIBRARY]).stdout
        self.assertNotRegex(symbols, r"demangle|libiberty|_sch_| U (malloc|realloc|\w*printf\w*)\b")
