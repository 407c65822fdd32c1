"""`sverify simulate`: its operands, options and reports."""

import re
import unittest

from support import CommandTest

SLURM_CONF = """
    ClusterName=lab
    SelectType=select/linear
    PriorityType=priority/basic
    AccountingStorageType=accounting_storage/slurmdbd
    AccountingStorageEnforce=limits
    NodeName=n[1-2] CPUs=1
    PartitionName=batch Nodes=n[1-2] Default=YES MaxTime=60
"""
ACCOUNTS = """
    add account a GrpTRES=node=1
    add account b
    add user ann Account=a
    add user bob Account=b
"""
TRACE = """
    until: 1200
    jobs:
      - {name: first, at: 0, user: ann, runtime: 600, sbatch: "-t 20"}
      - {name: second, at: 60, user: ann, runtime: 60, sbatch: "-t 5"}
      - {name: long, at: 120, user: bob, sbatch: "-t 61"}
      - {name: fat, at: 180, user: bob, sbatch: "-c2"}
      - {name: late, at: 5000, user: bob}
"""
HISTORY = """
    JobID|User|Account|Submit|Start|End|Timelimit|State|AllocTRES
    7|bob|b|2026-03-01T09:00:00|2026-03-01T09:00:00|2026-03-01T09:10:00|20:00|COMPLETED|cpu=2,node=2
    8|bob|b|2026-03-01T09:01:00|2026-03-01T09:30:00|2026-03-01T09:35:00|20:00|COMPLETED|cpu=1,node=1
"""


class Simulate(CommandTest):
    def setUp(self):
        self.case = self.site(SLURM_CONF, ACCOUNTS, trace=TRACE)

    def jobs(self, *words):
        return {job["name"]: job for job in self.json("simulate", *words)["jobs"]}

    def text(self, *words):
        return re.sub(r" +", " ", self.sverify("simulate", self.case, *words).stdout)

    def test_json_has_the_shape_of_a_recording(self):
        jobs = self.jobs(self.case)
        self.assertEqual(jobs["second"], {
            "name": "second", "submit": 60, "accepted": True, "rejection": None, "start": 600,
            "end": 660, "state": "COMPLETED", "nodes": "n1", "scheduler": "main", "preempted": 0,
            "reasons": [[60, "AssocGrpNodeLimit"]],
            "runs": [{"start": 600, "end": 660, "nodes": "n1", "scheduler": "main"}]})
        self.assertEqual((jobs["long"]["state"], jobs["long"]["start"]), ("PENDING", None))
        self.assertIn("CPU count per node can not be satisfied", jobs["fat"]["rejection"])
        self.assertEqual((jobs["late"]["submit"], jobs["late"]["accepted"]), (None, False))

    def test_text_has_events_and_waits(self):
        text = self.text()
        self.assertIn("0:01:00 second ann sbatch -t 5\n second ann pends (AssocGrpNodeLimit)", text)
        self.assertIn("second ann starts on n1 after a wait of 0:09:00", text)
        self.assertIn("\n a 2 2 0 0 0:04:30 0:00:00 0:09:00 0:09:00\n", text)
        self.assertRegex(text, r"\n batch \d 2 1 \d 0:09:00 0:09:00 0:18:00 0:18:00\n")
        self.assertIn("5 jobs: 2 completed, 1 not yet submitted, 1 pending, 1 refused", text)

    def test_set_changes_the_run_and_not_the_files(self):
        before = {path: path.read_bytes() for path in self.case.iterdir()}
        jobs = self.jobs(self.case, "--set", "account.a.GrpTRES=node=2", "--set", "MaxTime=90")
        self.assertEqual((jobs["second"]["start"], jobs["long"]["start"]), (60, 120))
        self.assertEqual({path: path.read_bytes() for path in self.case.iterdir()}, before)

    def test_history_is_a_trace(self):
        history = self.folder({"history.txt": HISTORY}) / "history.txt"
        jobs = self.jobs(self.case, history)
        self.assertEqual((jobs["7"]["nodes"], jobs["8"]["start"]), ("n[1-2]", 600))
        self.assertEqual(self.jobs(self.case, "--trace", history), jobs)

    def test_the_trace_may_name_the_case(self):
        self.assertEqual(self.jobs(self.case / "trace.yaml"), self.jobs(self.case))

    def test_until_and_phase(self):
        result = self.json("simulate", self.case, "--until", "5m", "--phase", "7")
        self.assertEqual((result["until"], result["phase"]), (300, 7))
        self.assertEqual(result["jobs"][0]["state"], "RUNNING")

    def test_explain_names_the_limit_and_the_blocker(self):
        why = self.json("simulate", self.case, "--explain", "second")
        self.assertEqual((why["reason"], why["blockers"]), ("AssocGrpNodeLimit", ["first"]))
        self.assertEqual((why["location"]["file"], why["location"]["line"]), ("sacctmgr.txt", 1))
        self.assertEqual((why["start"], why["start_without_blockers"]), (600, 60))
        text = self.text("--explain", "second", "--at", "0:05:00")
        self.assertIn("at 0:05:00, second pends (AssocGrpNodeLimit)", text)
        self.assertIn("first (ann) runs on n1, until 0:20:00 at the latest", text)

    def test_explain_a_job_that_does_not_wait(self):
        self.assertIn("first runs", self.text("--explain", "first"))
        self.assertIn("slurm.conf:6 NodeName=n[1-2] CPUs=1", self.text("--explain", "fat"))
        self.assertIn("late is not yet submitted", self.text("--explain", "late"))

    def test_names_cannot_steer_the_terminal(self):
        trace = 'until: 9\njobs: [{name: "a\\e[2J", at: 0, user: ann}]\n'
        self.case = self.site(SLURM_CONF, ACCOUNTS, trace=trace)
        self.assertIn("a\\x1b[2J", self.text())

    def test_bad_input_says_what_to_do(self):
        flags = self.site(SLURM_CONF, trace=TRACE.replace("-t 5", "--spread-job"))
        for words, message in [
            ([flags], "trace.yaml:4: error: the flag '--spread-job' is not modelled"),
            ([self.site(SLURM_CONF)], "--trace FILE"),
            ([self.case, "--explain", "secnod"], "write second"),
            ([self.case, "--at", "5"], "add --explain JOB"),
            ([self.case, "--explain", "first", "--at", "2d"], "past the end"),
            ([self.case, "--until", "1:30"], "H:MM:SS"),
        ]:
            with self.subTest(words):
                self.assertIn(message, self.refused("simulate", *words))


if __name__ == "__main__":
    unittest.main()
