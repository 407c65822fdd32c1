"""A Moab or Maui site through each command and format."""

import json
import shutil
import subprocess
import unittest

from support import ROOT, SHARED, CommandTest, needs_shared

EXAMPLE = ROOT / "examples" / "moab"
SAMPLE = ROOT / "tests" / "samples" / "moab"
CONFIRMED = "confirmed by the reference scheduler only"
# The names of JSON fields are Slurm's under either scheduler.
SLURM_WORDS = (r'Slurm|slurm\.conf|sbatch|srun|sacct|scontrol|JobHeld|BeginTime|'
               r'\bpartitions?\b(?!")|\b(ORD|SUB|MAIN|BF|SEL|LIM|PRE|PRI)-\d')
FORMATS = ("text", "json", "sarif", "junit", "markdown", "html")


class MoabTest(CommandTest):
    def example(self, old="", new=""):
        folder = self.folder()
        shutil.copytree(EXAMPLE, folder, dirs_exist_ok=True)
        main = folder / "moab.cfg"
        main.write_text(main.read_text().replace(old, new, 1))
        return folder

    def assert_in_moabs_words(self, text):
        text = " ".join(text.split())
        self.assertIn(CONFIRMED, text)
        self.assertNotRegex(text, SLURM_WORDS)


class Check(MoabTest):
    def test_every_format_has_the_spike_and_the_warning_without_a_trace(self):
        site = self.example("RSVSEARCHALGO", "#")
        for form in FORMATS:
            with self.subTest(form):
                text = self.sverify("check", site, "--format", form, "--no-fixes", "--property",
                                    "starvation", "--chart", status=(0, 1)).stdout
                self.assert_in_moabs_words(text)
                self.assertIn("qsub", text)
                self.assertIn("RSVSEARCHALGO", text)
                self.assertIn('"spikes"' if form == "json" else "assume a load spike", text)

    def test_a_saved_trace_runs_by_itself_and_the_patch_applies(self):
        site, saved = self.example("RSVSEARCHALGO", "#"), self.folder()
        report = self.json("check", site, "--save-traces", saved, status=(0, 1))
        self.assertEqual((report["scheduler"], report["slurm_version"]), ("Moab", None))
        traced = [each for each in report["findings"] if each["trace"]["jobs"]]
        self.assertEqual({each["id"] for each in traced}, {path.name for path in saved.iterdir()})
        finding = next(each for each in traced if each["trace"].get("spikes"))
        self.assertIn("pends (Deferred)", self.sverify("simulate", saved / finding["id"]).stdout)
        subprocess.run(["patch", "-sp1"], input=finding["fixes"][0]["patch"], text=True, cwd=site,
                       check=True)
        after = self.json("check", site, status=(0, 1))
        self.assertNotIn(finding["id"], [each["id"] for each in after["findings"]])

    @needs_shared
    def test_the_real_files(self):
        mains = sorted(SHARED.glob("sites/*/maui.cfg"))
        self.assertTrue(mains)
        for main in mains:
            with self.subTest(main.parent.name):
                self.assertIn("pbsnodes -a", self.refused("check", main.parent))
                site = self.folder({path.name: path.read_bytes() for path in main.parent.iterdir()})
                (site / "nodes").write_text("n[01-16] np=8\n")
                self.assertEqual(self.json("check", site, status=(0, 1))["scheduler"], "Maui")


class Diff(MoabTest):
    def test_a_change_against_a_revision(self):
        site = self.example("\n", "\nNODEAVAILABILITYPOLICY DEDICATED\n")
        for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "first"]):
            subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *words],
                           cwd=site, check=True)
        main = site / "moab.cfg"
        main.write_text(main.read_text().replace("CURRENTHIGHEST", "NEVER"))
        for form in FORMATS:
            with self.subTest(form):
                text = self.sverify("diff", "git:HEAD", ".", "--format", form, "--no-fixes",
                                    cwd=site, status=1).stdout
                self.assert_in_moabs_words(text)
                self.assertIn("RESERVATIONPOLICY", text)
                if form != "sarif":  # which annotates only findings and jobs' fates
                    self.assertRegex(text, r"RESERVATIONPOLICY CURRENTHIGHEST \S+ NEVER")

    def test_a_new_default_class(self):
        site = self.example()
        queues = (site / "qmgr.txt").read_text()
        (site / "qmgr.txt").write_text(queues + queues.replace("batch", "long"))
        (site / "sverify.yaml").write_text("version: 1\nworkload: {interactive: false}\n")
        text = self.sverify("diff", EXAMPLE, site, "--no-fixes", "--verbose", status=(0, 1)).stdout
        self.assert_in_moabs_words(text)
        self.assertIn("runs in a new class", text)


class Simulate(MoabTest):
    def test_every_form_says_what_confirms_it(self):
        for words in ([], ["--chart"], ["--format", "json"], ["--format", "html"]):
            with self.subTest(words):
                text = self.sverify("simulate", EXAMPLE, *words).stdout
                self.assert_in_moabs_words(text)
                self.assertEqual("assume a load spike on n4" in text, "json" not in words)

    def test_a_deferral_is_explained(self):
        text = self.sverify("simulate", EXAMPLE, "--explain", "wide", "--at", "3700").stdout
        self.assertRegex(text, r"(?s)qsub -l nodes=4:ppn=8.*deferred")

    def test_held_and_requeued_jobs(self):
        site = self.example("\n", "\nQOSCFG[high] QFLAGS=PREEMPTOR PRIORITY=999\nQOSWEIGHT 1\n"
                            "QOSCFG[low] QFLAGS=PREEMPTEE\nUSERCFG[DEFAULT] QLIST=high,low\n"
                            "CLASSCFG[batch] HOSTLIST=n[1-3]\n")
        (site / "trace.yaml").write_text(
            "until: 900\njobs:\n- {name: held, at: 0, user: a, qsub: -h}\n"
            "- {name: low, at: 0, user: b, qsub: '-l nodes=3:ppn=8,qos=low'}\n"
            "- {name: high, at: 60, user: c, qsub: -l qos=high}\n")
        for words in ([], ["--chart"], ["--format", "json"], ["--format", "html"],
                      ["--explain", "held"], ["--explain", "held", "--format", "json"],
                      ["--explain", "low", "--at", "60"]):
            with self.subTest(words):
                self.assert_in_moabs_words(self.sverify("simulate", site, *words).stdout)
        self.assertIn("qrls", self.sverify("simulate", site, "--explain", "held").stdout)

    def test_a_run_names_the_defaults_that_it_guesses(self):
        site = self.example("\n", "\nUSERCFG[ben] PRIORITY=5\nJOBRETRYTIME 0\n")
        unknown = ["RESERVATIONRETRYTIME", "NODEFAILURERESERVETIME", "USERWEIGHT"]
        self.assertEqual(self.json("simulate", site)["unknown_defaults"], unknown)
        for words in ([], ["--explain", "wide"]):
            self.assertRegex(self.sverify("simulate", site, *words).stdout, r"USERWEIGHT\s+as\s+0")
        self.assertRegex(self.sverify("show", site).stdout, r"USERWEIGHT +unknown")

    def test_a_trace_for_another_site(self):
        job = "until: 9\njobs:\n- {name: a, at: 0, user: u, %s}\n"
        slurm = ROOT / "examples" / "backfill"
        for site, trace, words in (
                (EXAMPLE, job % "sbatch: -N1", "with qsub"),
                (slurm, job % "qsub: -h", "with sbatch"),
                (slurm, "until: 9\nspikes: [{node: n1, at: 0, duration: 1}]", "spikes"),
                (EXAMPLE, "until: 9\nspikes: [{node: n9, at: 0, duration: 1}]", "n9")):
            path = self.folder({"trace.yaml": trace}) / "trace.yaml"
            self.assertIn(words, self.refused("simulate", site, path))


class Show(MoabTest):
    def test_settings_with_their_lines(self):
        text = self.sverify("show", SAMPLE).stdout
        self.assert_in_moabs_words(text)
        for row in (r"BACKFILLPOLICY +BESTFIT +moab.cfg:7", r"RESERVATIONRETRYTIME +unknown",
                    r"batch\* +4 +MAX.WCLIMIT=12:00:00", r"SRCFG\[night\] .* moab.cfg:22"):
            self.assertRegex(text, row)

    def test_the_limits_on_a_job(self):
        answer = self.json("show", SAMPLE, "--user", "ann", "--group", "lab")["effective"]
        self.assertEqual(answer["qos"], "low")
        self.assertEqual([(each["name"], each["value"]) for each in answer["limits"]],
                         [("MAX.WCLIMIT", 720), ("MAX.NODE", 3), ("MAXJOB", 20), ("MAXIJOB", 10),
                          ("MAXPROC", 16), ("MAXJOB[USER]", 2)])

    def test_a_class_by_its_own_word(self):
        self.assertEqual(self.json("show", SAMPLE, "--class", "debug")["effective"]["partition"],
                         "debug")

    def test_a_file_of_any_name(self):
        site = self.example()
        (site / "moab.cfg").rename(site / "next.cfg")
        report = json.loads(self.sverify("show", site / "next.cfg", "--format", "json").stdout)
        self.assertEqual(report["files"], ["next.cfg", "nodes", "qmgr.txt"])


class Refusals(MoabTest):
    def test_what_needs_slurm(self):
        for words in (["replay", EXAMPLE], ["check", EXAMPLE, "--replay"],
                      ["check", EXAMPLE, "--slurm-version", "22.05"],
                      ["diff", EXAMPLE, ROOT / "examples" / "backfill"]):
            with self.subTest(words):
                self.assertRegex(self.refused(*words), r"Slurm.*Moab")


if __name__ == "__main__":
    unittest.main()
