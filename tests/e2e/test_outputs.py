"""Where reports go: formats by extension, patterns, and files that are not plain ones."""

import os
import resource
import socket
import stat
import subprocess

import support
from e2e import profiles
from e2e.profiles import Profile

FOLDED = "main;work 5\n"


class Outputs(profiles.TestCase):
    def write(self, *arguments, **options):
        return self.prof("-i", self.save("input", Profile().add("main;work", 50)), *arguments, **options)

    def read(self, name):
        return (self.folder / name).read_text()

    def test_the_extension_chooses_the_format(self):
        starts = {
            "a.folded": b"main;",
            "a.html": b"<!",
            "a.svg": b"<",
            "a.pb.gz": b"\x1f\x8b",
            "a.json": b"{",
            "a.speedscope.json": b"{",
            "a.profrec": b"\x89profrec",
            "a.txt": b"app --run",
            "a": b"app --run"}
        self.write(*(word for name in starts for word in ("-o", name)))
        for name, start in starts.items():
            self.assertTrue((self.folder / name).read_bytes().startswith(start), name)
        self.assertEqual(sorted(os.listdir(self.folder)), sorted([*starts, "input", "tmp"]))

    def test_f_decides_for_one_output_and_among_several_for_the_plain_ones(self):
        self.write("-f", "folded", "-o", "alone.json")
        self.write("-f", "folded", "-o", "plain", "-o", "named.json")
        self.assertEqual((self.read("alone.json"), self.read("plain"), self.read("named.json")[0]),
                         (FOLDED, FOLDED, "{"))

    def test_standard_streams(self):
        for path, stream in ("-", "stdout"), ("/dev/stdout", "stdout"), ("--", "stderr"), ("/dev/fd/2",
                                                                                           "stderr"):
            self.assertEqual(getattr(self.write("-f", "folded", "-o", path), stream), FOLDED)
        with open(self.folder / "log", "w") as log:
            print("before", file=log, flush=True)
            self.write("-f", "folded", "-o", "/dev/stdout", stdout=log)
        self.assertEqual(self.read("log"), "before\n" + FOLDED)

    def test_patterns(self):
        odd = self.folder / "50%p"
        odd.mkdir()
        self.prof("-i", self.folder / self.save("input",
                                                Profile().add("f", 10)), "-o", "%p-%h-%%-%t.txt", cwd=odd)
        self.assertRegex(os.listdir(odd)[0], rf"\A100-{socket.gethostname()}-%-20\d{{6}}-\d{{6}}\.txt\Z")

    def test_an_old_file_is_replaced_and_keeps_its_mode(self):
        for name in "old.folded", "old.txt":
            (self.folder / self.save(name, "stale\n" * 999)).chmod(0o600)
            self.write("-o", name)
            self.assertNotIn("stale", self.read(name))
            self.assertEqual(stat.S_IMODE((self.folder / name).stat().st_mode), 0o600)

    def test_windows_of_an_earlier_run_are_set_aside(self):
        stale = ["a.w2.pb.gz", "a.w30.pb.gz"]
        others = ["a.w0.pb.gz", "a.w02.pb.gz", "a.w1.html", "a.w1x.pb.gz", "a.7.w1.pb.gz", "aa.w1.pb.gz"]
        runs = {"launched": lambda: self.prof("-o", "a.pb.gz", "true"),
                "by hand": lambda: self.by_hand(["true"], {"PROF_OUTPUT": "a.pb.gz"})}
        for way, run in runs.items():
            with self.subTest(way):
                for name in "a.pb.gz", *stale, *others:
                    self.save(name, way)
                self.assertRegex(run().stderr, r"2 window files of an earlier run, .*/a.wN.pb.gz, renamed")
                self.assertCountEqual(os.listdir(self.folder),
                                      ["a.pb.gz", "tmp", *others, *(f"{name}.old" for name in stale)])
                self.assertEqual(self.read("a.w30.pb.gz.old"), way)
                self.assertNotIn("earlier run", run().stderr)

    def test_windows_stay_beside_a_report_on_saved_profiles(self):
        self.prof("-i", self.save("a.w1.folded", FOLDED), "-o", "a.folded")
        self.assertEqual((self.read("a.w1.folded"), self.read("a.folded")), (FOLDED, FOLDED))

    def test_links_devices_and_pipes_are_written_through(self):
        (self.folder / "link.folded").symlink_to("tmp/target")
        (self.folder / "null.folded").symlink_to("/dev/null")
        os.mkfifo(self.folder / "pipe.folded")
        reader = self.start(["cat", "pipe.folded"])
        self.write("-o", "link.folded", "-o", "null.folded", "-o", "pipe.folded")
        self.assertEqual((self.read("tmp/target"), self.finish(reader).stdout), (FOLDED, FOLDED))
        self.assertTrue((self.folder / "link.folded").is_symlink()
                        and (self.folder / "pipe.folded").is_fifo())
        self.assertTrue((self.folder / "null.folded").is_char_device())

    def test_a_writable_file_in_a_folder_that_is_not(self):
        locked = self.folder / "locked"
        locked.mkdir()
        (self.folder / self.save("locked/out.folded", "stale\n" * 9)).chmod(0o666)
        locked.chmod(0o555)
        self.addCleanup(locked.chmod, 0o755)
        copy = self.folder / self.save("prof", support.PROF.read_bytes())
        copy.chmod(0o755)
        user = {"user": support.NOBODY} if os.geteuid() == 0 else {}
        command = [copy, "-i", self.save("input", FOLDED), "-o"]
        self.run_command([*command, "locked/out.folded"], **user)
        self.assertEqual(self.read("locked/out.folded"), FOLDED)
        self.assertIn("Permission denied",
                      self.run_command([*command, "locked/new"], status=125, **user).stderr)

    def test_an_unwritable_output_is_refused_first(self):
        for path, cause in ("absent/a.txt", "No such file"), ("tmp", "Is a directory"), ("/proc/a.txt", ""):
            self.assert_refused(["-o", "first.txt", "-o", path, "touch", "ran"],
                                f"cannot write.*{path}.*{cause}")
        self.assertEqual(os.listdir(self.folder), ["tmp"])

    def test_a_full_disk_fails_one_output_and_not_the_others(self):
        done = self.write("-o", "/dev/full", "-o", "a.folded", status=125)
        self.assertRegex(done.stderr, r"\Aprof: cannot write the report to /dev/full: No space left.*\n\Z")
        self.assertEqual(self.read("a.folded"), FOLDED)

    def test_a_failed_report_leaves_the_old_file(self):
        self.save("a.html", "old")
        done = self.write("-o", "a.html", status=125, restore_signals=True,
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
        self.assertIn("too large", done.stderr)
        self.assertEqual((self.read("a.html"), sorted(os.listdir(self.folder))),
                         ("old", ["a.html", "input", "tmp"]))

    def test_a_reader_that_has_left_is_no_failure(self):
        ours, theirs = os.pipe()
        os.close(ours)
        self.addCleanup(os.close, theirs)
        self.assertEqual(self.write("-o", "-", stdout=theirs, stderr=subprocess.PIPE).stderr, "")
