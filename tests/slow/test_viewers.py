"""Reports in the viewers that they are for: go tool pprof, speedscope and Chromium."""

import base64
import re

import formats
import support
from browser import Browser

SPEEDSCOPE = support.ROOT / "scripts/node/node_modules/speedscope/dist/release/index.html"
HEAVY_CPP = """
#include <regex>
#include <map>
bool matches(const std::map<int, std::string> &m) { return std::regex_match(m.at(0), std::regex("a")); }
"""


class Viewers(formats.TestCase):
    def pprof(self, *options):
        done = self.run_command(["go", "tool", "pprof", *options, "out.pb.gz"], env={"HOME": self.folder})
        return done.stdout

    def open_in_speedscope(self, browser):
        """Returns the rows of its table of functions, by total time."""
        content = base64.b64encode(self.read("speedscope.json").encode()).decode()
        loader = self.folder / "load.js"
        loader.write_text(f'speedscope.loadFileFromBase64("out.speedscope.json", "{content}")')
        browser.open(SPEEDSCOPE, f"#localProfilePath={loader}")
        support.wait_until(lambda: "Sandwich" in browser.text("body"), "speedscope")
        browser.press("3")
        support.wait_until(lambda: "Symbol Name" in browser.text("body"), "its table")
        browser.run("[...document.querySelectorAll('th')].find(th => th.innerText.includes('Total')).click()")
        browser.settle()
        return browser.text("body").partition("Symbol Name")[2]

    def test_clang_has_the_same_totals_everywhere(self):
        (self.folder / "heavy.cpp").write_text(HEAVY_CPP)
        self.prof("-u", 4000, *formats.outputs("txt", "html", "pb.gz", "speedscope.json"),
                  "clang++", "-O1", "-c", "heavy.cpp")
        total = re.search(r"^sampled +([\d.]+) s", self.read("txt"), re.M)[1]
        samples = int(re.search(r"(\d+) samples", self.read("txt"))[1])

        self.assertIn(f"of {samples} total", self.pprof("-top", "-sample_index=samples"))
        total_ns = int(re.search(r"of (\d+)ns total", self.pprof("-top", "-unit=ns"))[1])
        self.assertAlmostEqual(total_ns / 1e9, float(total), delta=0.00501)

        browser = Browser(self)
        browser.open(self.folder / "out.html")
        shown_total, shown_samples = browser.text("#selection").split(" s · ")
        self.assertAlmostEqual(float(shown_total), total_ns / 1e9, delta=0.00501)
        self.assertEqual(shown_samples, f"{samples:,} samples")

        [thread] = self.speedscope_threads().values()
        self.assertEqual(sum(weight for _, weight in thread), total_ns)
        roots = {stack[0] for stack, _ in thread}
        root_ns = max(sum(weight for stack, weight in thread if root in stack) for root in roots)
        root_shown = re.match(r" ?([\d.]+)s", self.open_in_speedscope(browser))[1]
        self.assertAlmostEqual(float(root_shown), root_ns / 1e9, delta=0.00501)

    def test_pprof_has_mappings_lines_inlines_and_labels(self):
        program = self.program()
        self.prof("-u", 4000, *formats.outputs("pb.gz"), program, 200, 0)
        build_id = re.search(r"Build ID: (\w+)", self.run_command(["readelf", "-n", program]).stdout)[1]
        top = self.pprof("-top", "-lines")
        self.assertIn(f"File: formats\nBuild ID: {build_id}\n", top)
        self.assertRegex(top, r"first_phase \S*formats.c:12\n")
        self.assertRegex(top, r"spin \S*common.h:\d+ \(inline\)\n")
        self.assertIn("burn(ms); /* the first hot line */", self.pprof("-list", "first_phase"))
        worker = self.pprof("-top", "-tagfocus", "thread=worker")
        self.assertIn(" work\n", worker)
        self.assertNotIn("first_phase", worker)

    def test_hostile_names_and_no_samples(self):
        browser = Browser(self)
        self.prof(*formats.outputs("pb.gz", "speedscope.json"), self.hostile_program(), 0, 0, "hostile")
        self.assertIn(formats.HOSTILE_SHOWN, self.pprof("-top"))
        self.assertIn(formats.HOSTILE_SHOWN, self.open_in_speedscope(browser))
        self.prof("--thread", "none", *formats.outputs("pb.gz", "speedscope.json"), "true")
        self.assertIn("of 0 total", self.pprof("-top"))
        self.assertIn("No symbols", self.open_in_speedscope(browser))
