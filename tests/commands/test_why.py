"""`why`: on the sample snapshots, and on snapshots of a real slurmctld."""

import re
import shutil
import textwrap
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

    def stopped(self, slurm_conf, jobs, until=100, **files):
        """A snapshot at second 100 of these (second, user, flags), and the whole run."""
        trace = f"until: {until}\njobs:\n" + "".join(
            f"  - {{name: j{index}, at: {at}, user: {user}, sbatch: '{flags}'}}\n"
            for index, (at, user, flags) in enumerate(jobs))
        case = self.folder({
            "slurm.conf": "ClusterName=lab\nSlurmctldHost=head\n" + textwrap.dedent(slurm_conf),
            "trace.yaml": trace, **{f"{name}.txt": text for name, text in files.items()}})
        out, run = self.in_lab(case, (100, "root", "sverify snapshot snap"))
        return out / "snap", run["jobs"]

    def test_no_proof_where_a_reservations_jobs_may_leave_it(self):
        snapshot, run = self.stopped("""
            NodeName=n[1-2],r1 CPUs=1
            PartitionName=main Nodes=ALL Default=YES MaxTime=60
            """, [(1, "ann", "-w n1 -t 5"), (5, "bob", "-N2 -t 5"),
                  *((101 + 150 * turn, "cat", f"--reservation=flex -w n{2 - turn % 2} -t 5")
                    for turn in range(6))], until=900,
            scontrol="create reservation ReservationName=flex StartTime=now Duration=600 "
                     "Users=cat Nodes=r1 Flags=FLEX")
        self.assertIsNone(run[1]["start"])
        answer = self.why(2, snapshot)
        self.expect(answer, "busy", [1])
        self.assertEqual(answer["later_jobs"]["verdict"], "unknown")

    def test_a_users_own_later_jobs_can_keep_its_limit_full(self):
        snapshot, run = self.stopped("""
            AccountingStorageType=accounting_storage/slurmdbd
            AccountingStorageEnforce=associations,limits
            NodeName=a[1-2],b[1-2],c1 CPUs=1
            PartitionName=a Nodes=a[1-2] MaxTime=60
            PartitionName=b Nodes=b[1-2] MaxTime=60
            PartitionName=c Nodes=c1 MaxTime=60
            """, [(1, "ann", "-p a -t 5"), (1, "ann", "-p b -t 5"), (5, "bob", "-p a -N2 -t 5"),
                  (5, "cat", "-p b -N2 -t 5"), (6, "bob", "-p c -t 20")], until=400,
            sacctmgr="add account lab\nadd user ann Account=lab\n"
                     "add user bob,cat Account=lab MaxJobs=1\n")
        self.assertEqual([job["start"] is not None for job in run[2:]], [False, True, True])
        passed, alone = (self.why(job, snapshot)["later_jobs"] for job in (3, 4))
        self.assertIn(passed["verdict"], ("possible", "yes"))
        self.assertIn("own-jobs", passed["causes"])
        self.assertEqual(alone["verdict"], "no")
        self.assertIn("its user's own can hold it back by filling MaxJobs", alone["message"])
        self.assertTrue(alone["assumptions"])
        for assumption in alone["assumptions"]:
            self.assertIn(assumption.partition(":")[0], self.sverify("why", 4, snapshot).stdout)

    def test_dependencies_deadlines_and_maintenance(self):
        snapshot, run = self.stopped("""
            NodeName=a[1-2],b[1-2],idle[1-3],m1 CPUs=1
            PartitionName=a Nodes=a[1-2]
            PartitionName=b Nodes=b[1-2]
            PartitionName=idle Nodes=idle[1-3] Default=YES
            PartitionName=m Nodes=m1
            """, [(1, "ann", flags) for flags in (
                "-p a -t 15", "-p a -t 5", "-p m -t 10", "-p b --array=1-3 -t 5", "-p a -t 5",
                "-d afterany:4 -t 1", "-d afterany:1?afterany:2 -t 1", "-d after:2+8 -t 1",
                "-p a -N2 -t 10 --deadline=now+20minutes", "-p m -t 15")], until=1000,
            scontrol="create reservation ReservationName=repair StartTime=now+1200 Duration=60 "
                     "Users=root Nodes=m1 Flags=MAINT")
        # Slurm ends a job up to a minute after its limit, and looks at dependencies as seldom.
        for job, minute in ((5, 5), (6, 10), (7, 5), (8, 8)):
            self.assertEqual(int(self.why(job, snapshot)["earliest_start"][14:16]), minute, job)
            self.assertIn(run[job - 1]["start"] // 60, (minute, minute + 1), job)
        self.expect(self.why(5, snapshot), "busy", [2])
        self.expect(self.why(8, snapshot), "dependency", [2], "after:2+8")
        self.assertEqual((run[8]["start"], self.why(9, snapshot)["earliest_start"]), (None, None))
        self.assertIn("deadline", self.sverify("why", 9, snapshot).stdout)
        self.assertIsNone(run[9]["start"])
        self.expect(self.why(10, snapshot), "reservation", [3], "repair", "00:20")

    def test_a_forecast_makes_up_for_priorities_that_are_not_yet_refreshed(self):
        snapshot, run = self.stopped("""
            PriorityType=priority/multifactor
            PriorityWeightAge=6000
            PriorityMaxAge=100
            NodeName=n1 CPUs=1
            PartitionName=main Nodes=n1 Default=YES
            """, [(1, "ann", "-t 10"), (2, "bob", "-t 5 --nice=40"), (90, "cat", "-t 5")],
            until=700)
        self.assertEqual([job["start"] is not None for job in run], [True, True, False])
        self.assertRegex(self.why(2, snapshot)["earliest_start"], "T00:10")

    def test_only_a_member_is_sent_to_a_groups_partition(self):
        case = self.site("""
            ClusterName=lab
            SlurmctldHost=head
            NodeName=n1,own CPUs=1
            PartitionName=main Nodes=n1 Default=YES
            PartitionName=own Nodes=own AllowGroups=lab
            """, trace="""
            until: 100
            jobs:
              - {name: first, at: 0, user: ann, sbatch: "-t 60"}
              - {name: outsider, at: 5, user: ann, sbatch: "-t 60"}
              - {name: member, at: 5, user: bob, sbatch: "-t 60"}
            """)
        (case / "groups.txt").write_text("lab bob\n")
        out, _ = self.in_lab(case, (100, "ann", "sverify why 2 > 2; sverify why 3 > 3"))
        self.assertEqual(["-p own" in (out / job).read_text() for job in "23"], [False, True])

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
