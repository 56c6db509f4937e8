"""Filters, --tree, --callers, --by-caller, --groups, --diff and --fail-above."""

from e2e import profiles
from e2e.profiles import Profile


def server():
    return (Profile(clock="wall")
            .add("libc.so.6!start;main;parse;libc.so.6!strcmp", 400)
            .add("libc.so.6!start;main;parse;parse;lex", 300)
            .add("libc.so.6!start;main;draw;libc.so.6!printf;libc.so.6!strcmp", 200)
            .add("libc.so.6!start;work;job (app.py);libz.so!deflate", 100, thread=("pool-1", 101))
            .add("libc.so.6!start;work;libc.so.6!poll", 1000, thread=("pool-2", 102), waiting=True))


class Filters(profiles.TestCase):
    def kept(self, *arguments):
        return profiles.support.Stacks(self.report(server(), "-f", "folded", *arguments)).total

    def test_what_each_keeps(self):
        cases = [(["--thread", "pool-*"], 110), (["--thread", "101"], 10),
                 (["--thread", "app", "--thread", "102"], 190), (["--focus", "parse"], 70),
                 (["--focus", "lex", "--focus", "dr?w"], 50), (["--focus", "job"], 10),
                 (["--ignore", "str*"], 140), (["--focus", "main", "--ignore", "lex"], 60),
                 (["--focus", "pars"], 0)]
        for arguments, weight in cases:
            with self.subTest(arguments):
                self.assertEqual(self.kept(*arguments), weight)

    def test_the_report_tells_what_was_kept(self):
        self.assert_rows(self.report(server(), "--focus", "parse"), "sampled 2.00 s",
                         "kept 700 ms (35.0%, 70 samples) by --focus 'parse';", "57.1% 57.1% 0.400 strcmp")
        self.assertIn("No sample passed the filters", self.report(server(), "--focus", "nothing"))

    def test_a_filtered_profile_remembers_it(self):
        self.report(server(), "--focus", "parse", "-o", "part.profrec")
        self.assertIn("(35.0%, 70 samples) by an earlier filter", self.prof("-i", "part.profrec").stderr)

    def test_one_output_does_not_change_what_another_keeps(self):
        profile = Profile().add("main;^inner", 100)
        self.assertEqual(self.report(profile, "-f", "folded", "-o", "a.html", "--focus", "inner"), "")
        self.assertEqual(self.report(profile, "-f", "folded", "--inlines", "--focus", "inner"),
                         "main;inner 10\n")


class Views(profiles.TestCase):
    def test_tree(self):
        report = self.report(server(), "--tree")
        self.assert_rows(report, "100.0% 2.000 start", "55.0% 1.100 work", "45.0% 0.900 main",
                         "35.0% 0.700 parse", "20.0% 0.400 20.0% strcmp", "15.0% 0.300 15.0% lex",
                         "10.0% 0.200 draw")
        column = {line.split()[-1]: line.rindex(" ") for line in report.splitlines() if line}
        self.assertEqual([column[name] - column["start"] for name in ("main", "parse", "lex", "draw")],
                         [2, 4, 6, 4])
        self.assertIn("3 lighter branches left out", self.report(server(), "--tree", "--limit", 6))

    def test_callers(self):
        report = self.report(server(), "--callers", "strcmp")
        self.assert_rows(report, "30.0% 0.600 strcmp", "20.0% 0.400 < parse", "10.0% 0.200 < printf",
                         "10.0% 0.200 < draw")
        self.assertNotIn("lex", report)
        self.assert_rows(self.report(server(), "--callers", "parse"), "35.0% 0.700 parse",
                         "35.0% 0.700 < main")
        self.assertIn("No sampled function matches", self.report(server(), "--callers", "nothing"))

    def test_by_caller(self):
        table = self.report(server(), "--by-caller").split("by caller\n")[1]
        self.assert_rows(table, "50.0% 1.000 work poll libc.so.6", "20.0% 0.400 parse strcmp libc.so.6",
                         "10.0% 0.200 draw printf libc.so.6", "5.0% 0.100 job (app.py) deflate libz.so")
        self.assertNotIn("main", table)


class Groups(profiles.TestCase):
    RULES = ("# first match wins\nlexing: parse and not strcmp\n\n"
             "asleep (idle): @off-cpu\ntext: str* or lex  # too\n")
    ROWS = ("15.0% 30.0% 0.300 lexing", "50.0% - 1.000 asleep (idle)", "30.0% 60.0% 0.600 text",
            "5.0% 10.0% 0.100 other")

    def grouped(self, rules):
        return self.report(server(), "--groups", self.save("rules", rules))

    def test_rules(self):
        self.assert_rows(self.grouped(self.RULES), *self.ROWS)

    def test_rules_as_people_save_them(self):
        rules = "\ufeff" + self.RULES.replace("\n", " \r\n").replace(" and ", "\u00a0AND\t").rstrip()
        self.assert_rows(self.grouped(rules), *self.ROWS)

    def test_precedence_brackets_quotes_and_repeated_labels(self):
        cases = {
            "g: lex or draw and poll": "15.0%",
            "g: (lex or draw) and strcmp": "10.0%",
            "g: not not lex": "15.0%",
            "g: not (main or poll)": "5.0%",
            "g: 'job (app.py)'": "5.0%",
            "g: lex\ng: draw": "25.0%"}
        for rules, share in cases.items():
            with self.subTest(rules):
                self.assertRegex(self.grouped(rules), rf"\n +{share} +[\d.]+ +g\n")

    def test_built_in(self):
        folded = ("main;__GI___libc_malloc;__lll_lock_wait_private 10\nmain;fdatasync 30\n"
                  "main;___pthread_mutex_lock 20\nmain;pthread_cond_wait;pthread_mutex_unlock 20\n"
                  "main;read (app.py) 20\n")
        self.assert_rows(self.report(folded, "--groups"), "10.0% 12.5% 0.100 allocator",
                         "20.0% 25.0% 0.200 locks", "30.0% 37.5% 0.300 I/O", "20.0% - 0.200 waiting (idle)",
                         "20.0% 25.0% 0.200 other")

    def test_broken_rules(self):
        cases = {
            "a: x\nb x": "rules:2: expected 'LABEL: CONDITION'",
            "a: x or": "rules:1: expected a glob at the end",
            "\r\n\r\na: (x": "rules:3: expected '.'",
            "a: operator new": "before 'new'",
            "a: 'x": "quote is not",
            ": x": "no label",
            "# none": "no rules",
            "a: " + "(" * 99: "nested more than 32",
            "a: x\n" * 3000: "more than 4096",
            "#" * 2**21: "larger than 1 MiB"}
        for rules, cause in cases.items():
            with self.subTest(cause):
                self.assert_refused(
                    ["-i", self.save("input", server()), "--groups",
                     self.save("rules", rules)], cause)


class Comparison(profiles.TestCase):
    def compare(self, new, *arguments, status=0, old="main;a 1000\nmain;b 1000\nmain;gone 200\n"):
        return self.prof("-i", self.save("new", new), "--diff", self.save("old", old), *arguments,
                         status=status).stderr

    def test_changes_and_noise(self):
        self.assert_rows(self.compare("main;a 1500\nmain;b 1060\nmain;fresh 5\n"),
                         "total: 22.00 s before, 25.65 s now, +3.65 s (+16.6%), slower",
                         "+5.00 10.00 15.00 45.5% 58.5% slower a", "-2.00 2.00 0.00 9.1% 0.0% faster gone",
                         "+0.60 10.00 10.60 45.5% 41.3% noise b", "+0.05 0.00 0.05 0.0% 0.2% noise fresh")

    def test_fail_above(self):
        slower = "main;a 1500\nmain;b 1000\nmain;gone 200\n"
        self.assertIn("regression: a grew from 10.000 s to 15.000 s",
                      self.compare(slower, "--fail-above", 20, status=123))
        self.compare(slower, "--fail-above", 25)
        self.compare(slower, "--fail-above", 0, "--ignore", "a")
        self.compare("main;a 500\n", "--fail-above", 0)
        self.compare("main;a 14\n", "--fail-above", 5, old="main;a 8\n")

    def test_growth_spread_over_many_functions_fails_too(self):
        old, new = ("".join(f"main;f{i} {weight}\n" for i in range(100)) for weight in (20, 26))
        self.assertIn("the total grew", self.compare(new, "--fail-above", 10, old=old, status=123))

    def test_a_coarse_profile_that_missed_a_function_proves_nothing(self):
        old = Profile(interval_ms=100).add("main", 5000)
        self.compare(
            Profile(interval_ms=1).add("main", 4850).add("main;brief", 150), "--fail-above", 1, old=old)

    def test_clocks_must_agree(self):
        self.save("old", Profile(clock="wall").add("main", 100))
        for new in ["-i", self.save("new", Profile().add("main", 100))], ["true"]:
            self.assert_refused(["--diff", "old", *new],
                                "cannot compare CPU time with old, which holds real time")
