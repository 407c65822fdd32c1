"""What `diff SNAPSHOT NEW` says of the snapshot's jobs."""

import re
import shutil
import unittest

from support import ROOT, CommandTest

SNAPSHOT = ROOT / "tests" / "samples" / "22.05"
INPUT = ROOT / "tests" / "samples" / "input"
QUICK = ("--property", "limits", "--fail-on", "never")


class TodaysQueue(CommandTest):
    def changed(self, *edits, accounting=True):
        """The sample's own files, with each (old, new) applied."""
        names = ["slurm.conf", "nodes.conf", "gres.conf"] + ["sacctmgr.txt"] * accounting
        files = {name: (INPUT / name).read_text() for name in names}
        for old, new in edits:
            self.assertIn(old, "".join(files.values()))
            files = {name: text.replace(old, new) for name, text in files.items()}
        return self.folder(files)

    def effects(self, *edits, snapshot=SNAPSHOT, **options):
        self.queue = self.json("diff", snapshot, self.changed(*edits, **options), *QUICK)["queue"]
        return {kind: sorted(entry["job"] for entry in self.queue[kind])
                for kind in ("stranded", "exposed", "reordered") if self.queue[kind]}

    def test_the_same_settings_affect_no_job(self):
        for release in ("22.05", "26.05"):
            self.assertEqual(self.effects(snapshot=SNAPSHOT.parent / release), {})
        self.assertEqual(self.effects(accounting=False), {})
        self.assertEqual((self.queue["running"], self.queue["pending"]), (7, 8))

    def test_a_slurm_conf_alone_keeps_the_snapshots_accounts(self):
        report = self.json("diff", SNAPSHOT, self.changed(accounting=False), *QUICK)
        self.assertEqual([change["message"] for change in report["changes"]
                          if change["job"] or change["message"].startswith(("account", "qos"))], [])

    def test_stranded(self):
        self.assertEqual(self.effects(("MaxTime=3-0", "MaxTime=10:00:00")), {"stranded": ["16"]})
        self.assertEqual(self.queue["stranded"][0]["locations"][0]["setting"], "MaxTime")
        self.assertEqual(self.effects(("MaxNodes=4", "MaxNodes=3"), accounting=False),
                         {"stranded": ["15"]})
        self.assertEqual(self.effects(("GrpTRES=node=4", "GrpTRES=node=1")), {"stranded": ["5"]})
        self.assertEqual(self.effects(("PartitionName=gpu ", "PartitionName=accel ")),
                         {"stranded": ["6", "7", "8", "9"]})

    def test_a_job_that_depends_on_a_stranded_one(self):
        snapshot = self.folder() / "snapshot"
        shutil.copytree(SNAPSHOT, snapshot)
        jobs = snapshot / "scontrol-show-job.details.txt"
        text = jobs.read_text()
        for job, dependency in ((14, "afterok:15(unfulfilled)"), (5, "afterany:14(unfulfilled)"),
                                (16, "afterok:15(unfulfilled)?afterok:4(unfulfilled)")):
            text = re.sub(rf"(?s)(\bJobId={job} .*?Dependency=)\S+", rf"\g<1>{dependency}", text)
        jobs.write_text(text)
        self.assertEqual(self.effects(("MaxNodes=4", "MaxNodes=3"), snapshot=snapshot),
                         {"stranded": ["14", "15", "5"]})
        self.assertIn("depends on job 15", self.queue["stranded"][1]["message"])

    def test_a_running_job_loses_its_node(self):
        found = self.effects(("gv1", "gv2"))
        self.assertEqual(found, {"stranded": ["9"]})
        self.assertIn("node gv1", self.queue["stranded"][0]["message"])

    def test_exposed(self):
        found = self.effects(("Priority=100 Preempt=scavenger", "Priority=100 Preempt=normal"))
        running = [entry["job"] for entry in self.queue["exposed"] if entry["running"]]
        self.assertEqual(sorted(running), ["10_3", "10_4", "13", "4", "6", "9"])
        self.assertNotIn("3", found["exposed"])
        self.assertIn("requeued by jobs in QOS high", self.queue["exposed"][0]["message"])
        self.assertEqual(self.effects(("PreemptMode=requeue", "PreemptMode=cancel")),
                         {"exposed": ["3"]})

    def test_reordered(self):
        # By size alone, the jobs of 4, 3 and 2 nodes lead.
        self.effects(("PriorityWeightJobSize=1000", "PriorityWeightJobSize=10000000"),
                     accounting=False)
        self.assertEqual({entry["job"]: (entry["place_before"], entry["place_after"])
                          for entry in self.queue["reordered"] if entry["job"] in ("15", "16")},
                         {"15": (3, 1), "16": (4, 2)})

    def test_names_stay_text(self):
        snapshot = self.folder() / "snapshot"
        shutil.copytree(SNAPSHOT, snapshot)
        jobs = snapshot / "scontrol-show-job.details.txt"
        jobs.write_text(jobs.read_text().replace("JobName=wide", "JobName=\x1b[2J<b>@all"))
        new = self.changed(("MaxNodes=4", "MaxNodes=3"))
        text = self.sverify("diff", snapshot, new, *QUICK).stdout
        self.assertIn(r"job 15 (\x1b[2J<b>@all, erin) could never start: PartitionNodeLimit", text)
        markdown = self.sverify("diff", snapshot, new, *QUICK, "--format", "markdown").stdout
        self.assertIn("1 stranded", markdown)
        self.assertNotRegex(markdown, r"\x1b|[^\\]<b>")

    def test_without_jobs_there_is_no_such_section(self):
        self.assertIsNone(self.json("diff", INPUT, INPUT, *QUICK)["queue"])


if __name__ == "__main__":
    unittest.main()
