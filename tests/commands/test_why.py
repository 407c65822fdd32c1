"""`why`: on the sample snapshots, and on snapshots of a real slurmctld."""

import re
import shutil
import unittest

from support import ROOT, CommandTest, needs_slurm

SAMPLES = [ROOT / "tests/samples" / release for release in ("22.05", "26.05")]


class WhyTest(CommandTest):
    def why(self, job, snapshot):
        return self.json("why", job, snapshot)

    def expect(self, answer, cause, blockers, *words):
        self.assertEqual((answer["cause"], set(answer["blockers"])), (cause, set(blockers)), answer)
        for word in words:
            self.assertIn(word, answer["message"])


class Samples(WhyTest):
    def test_every_pending_job(self):
        for sample in SAMPLES:
            with self.subTest(sample.name):
                tasks = [self.why(task, sample)["job"] for task in ("10_3", "10_4")]
                expected = {
                    3: ("AssocMaxJobsLimit", "limit", tasks, "carol", "MaxJobs", "2 jobs"),
                    5: ("AssocGrpNodeLimit", "limit", [4], "account physics", "4 nodes"),
                    8: ("QOSMaxGRESPerUser", "limit", [6], "dave", "gpupart", "6 GPUs"),
                    10: ("AssocMaxJobsLimit", "limit", tasks, "carol", "MaxJobs"),
                    14: ("Licenses", "licenses", [13], "matlab"),
                    15: ("Resources", "busy", [4, 13], "4 nodes"),
                    16: ("Priority", "behind", [15, 4], "job 15"),
                    18: ("JobHeldUser", "held", [], "scontrol release"),
                }
                for job, (reason, *cause) in expected.items():
                    answer = self.why(job, sample)
                    self.assertEqual((answer["reason"], answer["disagreement"]), (reason, None))
                    self.expect(answer, *cause)

    def test_the_start_allows_for_limits_that_slurms_own_estimate_overlooks(self):
        answer = self.why(5, SAMPLES[0])
        self.assertEqual(answer["slurm_start"], "2026-01-05T03:23:20")
        self.assertRegex(answer["earliest_start"], "2026-01-05T08:1[12]")  # job 4 ends
        self.assertIsNone(self.why(18, SAMPLES[0])["earliest_start"])

    def test_a_job_that_does_not_pend(self):
        self.assertIn("is running on c[01-03]", self.sverify("why", 4, SAMPLES[0]).stdout)
        self.assertEqual(self.why(4, SAMPLES[0])["blockers"], [])

    def test_a_job_that_is_not_there(self):
        self.assertIn("there is no job '999'", self.refused("why", 999, SAMPLES[0]))
        self.assertIn("there is no job '10_99'", self.refused("why", "10_99", SAMPLES[0]))
        self.assertIn("is not a job id", self.refused("why", SAMPLES[0]))
        nodes = self.folder({"nodes.txt": (SAMPLES[0] / "scontrol-show-node.txt").read_bytes()})
        self.assertIn("no jobs were saved", self.refused("why", 5, nodes))

    def edited(self, *edits, without="NOTHING"):
        """The 22.05 sample, with one listing of the jobs, and these replacements made in it."""
        folder = self.folder()
        for name in ("config", "node", "partition", "reservation", "licenses", "job.details"):
            shutil.copy(SAMPLES[0] / f"scontrol-show-{name}.txt", folder)
        if without != "accounting":
            shutil.copy(SAMPLES[0] / "scontrol-show-assoc_mgr.txt", folder)
        jobs = folder / "scontrol-show-job.details.txt"
        text = jobs.read_text()
        for old, new in edits:
            self.assertIn(old, text)
            text = text.replace(old, new)
        jobs.write_text(text)
        return folder

    def test_a_reason_that_the_state_does_not_bear_out(self):
        answer = self.why(15, self.edited(("Reason=Resources", "Reason=Licenses")))
        self.assertEqual(answer["cause"], "busy")
        self.assertIn("does not bear that out", answer["disagreement"])

    def test_a_limit_that_was_not_saved_is_not_guessed(self):
        answer = self.why(8, self.edited(without="accounting"))
        self.expect(answer, "unexplained", [], "QOSMaxGRESPerUser")
        self.assertEqual((answer["earliest_start"], answer["suggestions"]), (None, []))
        self.assertTrue(answer["not_seen"])

    def test_a_subset_blames_nothing_that_it_does_not_show(self):
        jobs, nodes = "scontrol-show-job.txt", "scontrol-show-node.txt"
        for job, *names in ((3, jobs), (3, jobs, "scontrol-show-partition.txt"),
                            (14, jobs, nodes), (14, "squeue-l.txt", nodes)):
            folder = self.folder({name: (SAMPLES[0] / name).read_bytes() for name in names})
            answer = self.why(job, folder)
            self.assertEqual((answer["cause"], answer["starts"]), ("unexplained", "later"), names)

    def test_names_stay_text(self):
        name = '\x1b[2J"x"\x07'
        folder = self.edited(("JobName=mpi", "JobName=" + name))
        for job in (4, 5):
            text = self.sverify("why", job, folder).stdout
            self.assertIn(r"\x1b[2J", text)
            self.assertNotRegex(text, "[\x1b\x07]")
        self.assertEqual(self.why(4, folder)["name"], name)


@needs_slurm
class RealSlurm(WhyTest):
    def snapshot(self, name, at):
        case = self.folder()
        shutil.copytree(ROOT / "tests/cases" / name, case, dirs_exist_ok=True)
        trace = case / "trace.yaml"
        lines = [line for line in trace.read_text().splitlines()
                 if int((re.search(r"\bat: (\d+)", line) or [0, 0])[1]) <= at]
        trace.write_text(re.sub(r"until: \d+", f"until: {at}", "\n".join(lines)))
        return self.in_lab(case, (at, "root", "sverify snapshot snap"))[0] / "snap"

    def test_idle_gpus_that_backfill_never_reaches(self):
        snapshot = self.snapshot("gpu-idle-priority", 600)
        self.expect(self.why(14, snapshot), "backfill-unreached", range(2, 12), "bf_max_job_test",
                    "k[1-2]")
        self.expect(self.why(2, snapshot), "busy", [1])
        for job in range(3, 14):
            self.expect(self.why(job, snapshot), "behind", range(1, job))

    def test_stranded_gpus(self):
        snapshot = self.snapshot("gpu-stranded", 600)
        answer = self.why(5, snapshot)
        self.expect(answer, "stranded", [1, 2, 3, 4], "GPUs", "CPUs", "alice")
        self.assertEqual(answer["later_jobs"]["verdict"], "no")
        self.assertEqual(self.json("fit", snapshot)["stranded"], {"gpus": 4, "jobs": [1, 2, 3, 4]})

    def test_a_group_limit(self):
        snapshot = self.snapshot("grpnodes-assoc", 2000)
        answer = self.why(3, snapshot)
        self.expect(answer, "limit", [1, 2], "account ga", "80 nodes")
        self.assertEqual(answer["later_jobs"]["verdict"], "yes")
        self.assertIn("group-limit", answer["later_jobs"]["causes"])
        self.assertEqual(answer["suggestions"][0]["change"], "-N20")
        self.expect(self.why(4, snapshot), "limit", [1, 2], "account ga")

    def test_a_preemptor_that_is_kept_off_other_users_nodes(self):
        answer = self.why(5, self.snapshot("preempt-exclusive-user", 900))
        self.expect(answer, "owned-nodes", [1, 2, 3, 4], "ExclusiveUser", "preempt")

    def test_no_proof_where_slurm_keeps_no_nodes_for_the_job(self):
        case = self.site("""
            ClusterName=lab
            SlurmctldHost=head
            NodeName=a[1-2],b[1-2],c[1-2] CPUs=1
            PartitionName=a Nodes=a[1-2] MaxTime=600
            PartitionName=b Nodes=b[1-2] MaxTime=600
            PartitionName=c Nodes=c[1-2] MaxTime=600
            """, trace="""
            until: 140
            jobs:
              - {name: extended, at: 0, user: ann, sbatch: "-p a -t 60"}
              - {name: usual, at: 0, user: ann, sbatch: "-p c -t 60"}
              - {name: behind-extended, at: 20, user: ann, sbatch: "-p a -N2 -t 60"}
              - {name: lacks-a-node, at: 20, user: ann, sbatch: "-p b -N2 -t 60"}
              - {name: behind-usual, at: 20, user: ann, sbatch: "-p c -N2 -t 60"}
              - {name: later-a, at: 101, user: bob, sbatch: "-p a -t 600"}
              - {name: later-b, at: 101, user: bob, sbatch: "-p b -t 600"}
              - {name: later-c, at: 101, user: bob, sbatch: "-p c -t 600"}
            """)
        out, run = self.in_lab(
            case, (10, "root", "scontrol update JobId=1 TimeLimit=UNLIMITED; "
                               "scontrol update NodeName=b2 State=DRAIN Reason=fan"),
            (100, "root", "sverify snapshot snap"))
        snapshot = out / "snap"
        self.assertEqual([job["start"] is not None for job in run["jobs"][5:]], [True, True, False])
        self.assertEqual([self.why(job, snapshot)["later_jobs"]["verdict"] for job in (3, 4, 5)],
                         ["unknown", "unknown", "no"])
        (snapshot / "scontrol-show-config.txt").unlink()
        self.assertNotEqual(self.why(5, snapshot)["later_jobs"]["verdict"], "no")

    def test_other_causes_and_a_suggestion_that_slurm_follows(self):
        case = self.folder({
            "slurm.conf": """
                ClusterName=lab
                SlurmctldHost=head
                SelectType=select/cons_tres
                SelectTypeParameters=CR_Core_Memory
                DefMemPerCPU=100
                NodeName=n[1-2],m1,r1,d1 CPUs=4 RealMemory=4000
                PartitionName=main Nodes=n[1-2] Default=YES MaxTime=600
                PartitionName=mem Nodes=m1
                PartitionName=booked Nodes=r1
                PartitionName=broken Nodes=d1
                """,
            "scontrol.txt": """
                create reservation ReservationName=talk StartTime=now+3600 Duration=60 Users=root Nodes=r1
                update NodeName=d1 State=DRAIN Reason=fan
                """,  # noqa: E501
            "trace.yaml": """
                until: 200
                jobs:
                  - {name: first, at: 0, user: ann, sbatch: "-c4 -t 100"}
                  - {name: wide, at: 5, user: ann, sbatch: "-N2 -c4 -t 60"}
                  - {name: long, at: 6, user: bob, sbatch: "-t 300"}
                  - {name: after, at: 7, user: bob, sbatch: "-d afterok:1 -t 5"}
                  - {name: later, at: 8, user: bob, sbatch: "--begin=now+7200 -t 5"}
                  - {name: endless, at: 9, user: bob, sbatch: "-t 700"}
                  - {name: late, at: 10, user: bob, sbatch: "-p booked -t 120"}
                  - {name: stuck, at: 11, user: bob, sbatch: "-p broken -t 5"}
                  - {name: array, at: 12, user: cat, sbatch: "-p mem --array=1-3%1 --mem=3900 -t 50"}
                  - {name: crumb, at: 20, user: bob, sbatch: "-p mem --mem=500 -t 500"}
                """})  # noqa: E501
        out, run = self.in_lab(
            case, (100, "bob", "sverify snapshot snap && sverify why 3 > why.txt"),
            (101, "bob", "scontrol update JobId=3 TimeLimit=90"))
        snapshot = out / "snap"
        task = self.why("9_1", snapshot)["job"]
        for job, expected in {
            3: ("planned", [2], "n2"),
            4: ("dependency", [1], "afterok"),
            5: ("begin-time", [], "02:00"),
            6: ("barred", [], "never", "MaxTime"),
            7: ("reservation", [], "talk", "01:00"),
            8: ("nodes-down", [], "d1", "fan"),
            9: ("array-throttle", [task], "1 task"),
            task + 1: ("stranded", [task], "memory"),
        }.items():
            self.expect(self.why(job, snapshot), *expected)
        self.assertRegex(self.why("9_3", snapshot)["earliest_start"], "T01:40:")
        self.assertRegex((out / "why.txt").read_text(), r"start now +with .*|or with .*")
        self.assertIn("-t 90", [one["change"] for one in self.why(3, snapshot)["suggestions"]])
        self.assertLessEqual(run["jobs"][2]["start"], 101 + 30)


if __name__ == "__main__":
    unittest.main()
