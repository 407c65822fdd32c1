"""`explain`, `example` and the lessons."""

import ctypes
import json
import os
import re
import shlex
import unittest
from pathlib import Path

import yaml

from support import ROOT, CommandTest, needs

LESSONS = sorted(path.parent for path in ROOT.glob("examples/*/README.md"))


def sources(*folders):
    return "\n".join(path.read_text() for folder in folders
                     for path in (ROOT / folder).rglob("*") if path.suffix in (".cpp", ".h"))


class Explain(CommandTest):
    def heading(self, *words):
        return self.sverify("explain", *words).stdout.splitlines()[0]

    def test_every_property(self):
        for result in self.json("check", "examples/fifo", "--fail-on", "never")["results"]:
            self.assertRegex(self.heading(result["property"]), r"\(property\)$")
            self.assertRegex(self.heading(result["verdict"]), r"\(term\)$")

    def test_every_cause(self):
        # A cause is named in an `id`, in a table of ids, or in a constant.
        statements = re.findall(r'\bid = [^,;]*"|kIds\[\] = \{.*?\}|constexpr const char\* k\w+ = "'
                                r'[a-z]+-[a-z-]+"|(?:blame|_cause)\((?:site, )?"[a-z-]+"',
                                sources("policies"), re.S)
        causes = set(re.findall(r'"([a-z-]+)"', " ".join(statements)))
        self.assertIn("group-limit", causes)
        for cause in causes:
            with self.subTest(cause):
                self.assertRegex(self.heading(cause), rf"\b{cause}\b.*\((cause|property)\)$")

    def test_every_assumption(self):
        names = set(re.findall(r'"([a-z]+(?:-[a-z]+)*): ', sources("policies", "verifier")))
        self.assertIn("stays-first", names)
        for name in names:
            with self.subTest(name):
                self.assertIn("(term)", self.sverify("explain", name).stdout)

    def test_every_rule_that_the_scheduler_or_a_finding_cites(self):
        rules = set(re.findall(r'"([A-Z]{2,4}-\d+)"', sources("scheduler", "policies")))
        self.assertIn("BF-7", rules)
        for rule in rules:
            with self.subTest(rule):
                self.assertRegex(self.heading(rule), rf"^{rule}: .*\(rule\)$")

    def test_every_reason_that_real_slurm_gave(self):
        reasons = {reason for path in ROOT.glob("tests/cases/*/observed*.json")
                   for job in json.loads(path.read_text())["jobs"] for _, reason in job["reasons"]}
        self.assertIn("AssocGrpNodeLimit", reasons)
        for reason in reasons:
            with self.subTest(reason):
                self.assertRegex(self.heading(reason), r"\(pending reason\)$")

    @needs("slurmctld")
    def test_every_reason_that_the_installed_slurm_has(self):
        [path] = Path("/usr/lib").glob("*/slurm-wlm/libslurmfull.so")
        name_of = ctypes.CDLL(path, os.RTLD_LAZY).job_reason_string
        name_of.restype = ctypes.c_char_p
        reasons = {name_of(code).decode() for code in range(300)}
        self.assertIn("MaxMemPerLimit", reasons)
        for reason in filter(str.isalpha, reasons):
            with self.subTest(reason):
                self.assertRegex(self.heading(reason), rf"^{reason}: .*\(pending reason\)$")

    def test_reasons_as_they_are_pasted(self):
        for reason, words in {"(launch failed requeued held)": "it is held",
                              "Reason=Resources": "is busy", "NodeDown": "why it ended",
                              "Reservation my-license-2 was deleted": "is gone",
                              "(Nodes required for job are DOWN, DRAINED)": "out of reach"}.items():
            self.assertIn(words, self.heading(reason))

    def test_a_cause_of_two_properties_gets_both_sections(self):
        self.assertEqual(self.sverify("explain", "outranked").stdout.count("(cause)"), 2)

    def test_every_finding_ends_with_a_command_that_runs(self):
        text = self.sverify("check", "examples/stranded-gpus").stdout
        findings = self.json("check", "examples/stranded-gpus")["findings"]
        self.assertIn("note", {finding["severity"] for finding in findings})
        for finding in findings:
            self.assertRegex(text, rf"(?m){finding['explain']}\]?$")
            self.assertIn("(cause)", self.heading(finding["explain"].split()[-1]))

    def test_an_option_of_a_later_release_is_not_blamed(self):
        for release, blamed in (("21.08", {"Licenses"}), ("22.05", {"Licenses", "bf_licenses"})):
            [finding] = self.json("check", "tests/cases/m14-licenses", "--property", "starvation",
                                  "--slurm-version", release, status=1)["findings"]
            self.assertEqual({each["setting"] for each in finding["locations"]}, blamed)

    def test_a_reason_gets_the_section_for_its_kind_of_limit(self):
        for reason, words in {"AssocGrpCPURunMinutesLimit": "future time",
                              "QOSGrpCPUMinutesLimit": "budget", "(qosgrpgres)": "shares",
                              "QOSMaxGRESPerUser": "own jobs", "MaxNodePerAccount": "account's",
                              "QOSMaxWallDurationPerJobLimit": "own size or time"}.items():
            self.assertIn(words, self.heading(reason))

    def test_a_finding_id_gives_its_cause(self):
        self.assertEqual(self.heading("[starvation-group-limit-ga]"), self.heading("group-limit"))
        self.assertEqual(self.heading("starvation-group-limit-submit"), self.heading("group-limit"))

    def test_a_misspelt_id_gets_the_nearest(self):
        self.assertIn("`starvation`", self.refused("explain", "starvaton"))

    def test_the_example_of_an_entry_runs_from_any_folder(self):
        text = self.sverify("explain", "group-limit").stdout
        name, command = re.search(r"sverify example (\S+) && cd \1 && sverify (.*)", text).groups()
        folder = self.folder()
        self.sverify("example", name, cwd=folder)
        self.assertIn("AssocGrpNodeLimit", self.sverify(*command.split(), cwd=folder / name).stdout)


class OneJob(CommandTest):
    def why(self, case, job, *words):
        return " ".join(self.sverify("simulate", case, "--explain", job, *words).stdout.split())

    def test_a_requeued_job_is_told_its_next_start(self):
        text = self.why("examples/preemption", "guest", "--at", "0:50:10")
        self.assertIn("after --begin or a requeue", text)
        self.assertIn("it starts again at 1:10:00", text)

    def test_the_advice_fits_the_site(self):
        without_backfill = self.why("examples/fifo", "short")
        self.assertIn("sched/backfill", without_backfill)
        self.assertNotIn("time limit", without_backfill)
        self.assertIn("a bf_window that covers", self.why("examples/backfill-window", "wide"))

    def test_a_job_that_alone_breaks_a_limit_is_not_told_to_wait(self):
        self.assertIn("waiting will not help",
                      self.why("tests/cases/m28-accounting-limits", "too-long"))
        lesson = "examples/group-limits"
        self.assertNotIn("waiting will not help", self.why(lesson, "wide"))
        self.assertIn("waiting will not help",
                      self.why(lesson, "wide", "--set", "account.lab.GrpTRES=node=1"))


class Chart(CommandTest):
    def chart(self, nodes, jobs):
        case = self.site(f"""
            ClusterName=lab
            SlurmctldHost=head
            SelectType=select/linear
            NodeName=n[1-{nodes}],spare CPUs=1
            PartitionName=all Nodes=n[1-{nodes}] Default=YES
            """, trace=json.dumps({"until": 7200, "jobs": [
                {"name": name, "at": 0, "user": "ana", "runtime": runtime, "sbatch": "-t 120"}
                for name, runtime in jobs]}))
        return self.sverify("simulate", case, "--chart").stdout

    def test_it_marks_a_cut_name_and_counts_the_nodes_left_out(self):
        text = self.chart(1, [("job160", 700)])
        self.assertIn("[job1*]", text)
        self.assertIn("not drawn: 1 node", text)

    def test_many_rows_become_a_load_that_covers_every_node(self):
        text = self.chart(40, [(f"j{n}", 3600 - 80 * n) for n in range(40)])
        rows = re.findall(r"(?m)^ +(\d+) nodes  (#[#1-9]*\.+)$", text)
        self.assertEqual(sum(int(nodes) for nodes, _ in rows), 40)
        self.assertEqual(max(len(cells.rstrip(".")) for _, cells in rows), 36)


class Lessons(CommandTest):
    def test_each_answer_is_what_real_slurm_did(self):
        """bench/lessons.py makes the record."""
        record = json.loads((ROOT / "tests/samples/lessons.json").read_text())
        for lesson in LESSONS:
            changes = re.findall(r"(?m)^\$ sverify simulate \. --chart(.*)",
                                 (lesson / "README.md").read_text())
            self.assertEqual(len(changes), 2, lesson.name)
            for change in changes:
                with self.subTest(lesson.name + change):
                    real = record[lesson.name + change]["starts"]
                    jobs = self.json("simulate", lesson, *shlex.split(change))["jobs"]
                    ours = {job["name"]: job["runs"] for job in jobs if job["accepted"]}
                    self.assertEqual(ours.keys(), real.keys())
                    for name, runs in ours.items():
                        for run, start in zip(runs, real[name], strict=True):
                            self.assertAlmostEqual(run["start"], start, delta=30, msg=name)

    def test_the_examples_in_the_help_have_a_trace(self):
        for command in ("simulate", "replay"):
            cases = re.findall(r"examples/\S+", self.sverify(command, "--help").stdout)
            self.assertTrue(cases)
            for case in set(cases):
                self.sverify("simulate", case)

    def test_each_is_listed_small_and_copied_whole(self):
        listing = self.sverify("example").stdout
        self.assertGreaterEqual(len(LESSONS), 10)
        for lesson in LESSONS:
            with self.subTest(lesson.name):
                self.assertRegex(listing, rf"(?m)^  {lesson.name} +\w")
                copy = self.folder() / "my lesson"
                self.assertIn("Predict:", self.sverify("example", lesson.name, copy).stdout)
                self.assertEqual({path.name: path.read_bytes() for path in copy.iterdir()},
                                 {path.name: path.read_bytes() for path in lesson.iterdir()})
                self.assertLessEqual(self.json("show", copy)["nodes"], 4)
                trace = yaml.safe_load((copy / "trace.yaml").read_text())
                self.assertLessEqual(len(trace["jobs"]), 8)

    def test_their_topics_can_be_explained(self):
        for lesson in LESSONS:
            topics = (lesson / "README.md").read_text().partition("\nTopics:")[2]
            for topic in re.findall(r"`(.+?)`", topics):
                self.assertIn("sverify example", self.sverify("explain", topic).stdout)

    def test_nothing_is_overwritten(self):
        folder = self.folder({"slurm.conf": "ClusterName=mine\n"})
        self.assertIn("slurm.conf: error: exists already", self.refused("example", "fifo", folder))
        self.assertEqual([path.read_text() for path in folder.iterdir()], ["ClusterName=mine\n"])

    def test_a_misspelt_name_gets_the_nearest(self):
        self.assertIn("`backfill`", self.refused("example", "backfil", cwd=self.folder()))


if __name__ == "__main__":
    unittest.main()
