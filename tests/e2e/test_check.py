"""prof --check, and the man page and completions, which are written from the option table."""

import re
import shutil

import support
from support import BUILD, PROF


class Check(support.TestCase):
    def test_it_agrees_with_what_the_samplers_do(self):
        for prefix in [], [support.compile_program("locked_down.c")]:
            text = self.run_command([*prefix, PROF, "--check"]).stdout
            promised = re.search(r"^samplers +(.*)", text, re.M)[1]
            for sampler in "signal", "ptrace", "perf":
                done = self.run_command([*prefix, PROF, "--sampler", sampler, "true"], status=None)
                self.assertEqual(done.returncode == 0, sampler in promised, text + done.stderr)
            self.assertRegex(text, r"kernel tick +\d+ Hz")
        self.assertRegex(text, r"(?s)ptrace +refused.*seccomp.*To enable\n +ptrace: .*perf events: ")
        self.assertEqual(list(self.tmp.iterdir()), [])

    def test_a_host_with_no_sampler_is_a_failure(self):
        locked = support.compile_program("locked_down.c")
        text = self.run_command([locked, PROF, "--check", "-p", "/nowhere"], status=125).stdout
        self.assertRegex(text, r"(?s)library +cannot use the library /nowhere.*samplers +none\n")

    def test_a_missing_library_is_named_with_its_use(self):
        (self.folder / "libdw.so.1").write_text("not a library")
        text = self.prof("--check", env={"LD_LIBRARY_PATH": self.folder}).stdout
        self.assertRegex(text, r"(?s)missing libdw.*source lines and inlined frames: install libdw")


class Manual(support.TestCase):
    def setUp(self):
        super().setUp()
        self.options = re.findall(r"^  (?:-., |    )(--[a-z-]+)", self.prof("--help").stdout, re.M)
        self.assertIn("--interval", self.options)

    def test_the_man_page_has_every_option_and_no_mistake(self):
        done = self.run_command(["groff", "-man", "-ww", "-Tascii", "-P-cbou", BUILD / "package/prof.1"])
        self.assertEqual(done.stderr, "")
        section = done.stdout.split("\nOPTIONS")[1].split("\nENVIRONMENT")[0]
        self.assertEqual(re.findall(r"(?:\n\n|\n   \w.*\n) {7}(?:-., )?(--[a-z-]+)", section), self.options)
        self.assertRegex(done.stdout, r"PROF_INTERVAL\s+as --interval")

    def complete(self, *words):
        script = 'source "$0"; COMP_WORDS=(prof "$@"); COMP_CWORD=$#; _prof; echo "${COMPREPLY[*]}"'
        return self.run_command(["bash", "-c", script, BUILD / "package/prof.bash", *words]).stdout.split()

    def test_bash(self):
        self.assertEqual(self.complete("-"), self.options)
        self.assertEqual(self.complete("-2", "--sampler", "p"), ["ptrace", "perf", "python"])
        self.assertEqual(self.complete("--clock", "=", "w"), ["wall"])
        self.assertEqual(self.complete("--dump-signal", "USR"), ["USR1", "USR2"])
        self.assertEqual(self.complete("-u", "100", "-o", "t"), ["tmp"])
        self.assertIn("sleep", self.complete("-o", "--", "--unwind", "fp", "slee"))
        self.assertEqual(self.complete("sleep", "--sam"), [])

    def test_zsh(self):
        shutil.copy(BUILD / "package/prof.zsh", self.folder / "_prof")
        script = """
            zmodload zsh/zpty; zpty shell zsh -f -i
            zpty -w shell 'fpath=($PWD $fpath); autoload compinit; compinit -u -D'
            zpty -w shell 'prof() { echo "${:-RA}N $* ${:-EN}D" }'
            zpty -w shell $'prof --sampl\\tr ptr\\t--by-c\\t-f speeds\\t-o _pr\\t'
            zpty -r shell seen '*RAN*END*'; print -r $seen
        """
        done = self.run_command(["zsh", "-fc", script], env={"TERM": "dumb"}, timeout=20)
        self.assertIn("RAN --sampler ptrace --by-caller -f speedscope -o _prof END", done.stdout)
