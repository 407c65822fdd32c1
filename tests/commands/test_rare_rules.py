"""Rules of the reference scheduler on which no recorded case depends.

The starts are those of a real slurmctld 22.05, unless a test names another release.
"""

import unittest

from test_honest_proofs import CORES, DATABASE, LINEAR, ONE, TWO_NODES, ProofTest


class RareRules(ProofTest):
    def started(self, *case):
        return [start is not None for start in self.starts(*case, until=300)]

    def test_backfill_stops_after_bf_max_job_test_jobs_although_they_all_start(self):
        conf = LINEAR + "NodeName=n[1-4] CPUs=1\n" + ONE + "SchedulerParameters=bf_interval=60"
        jobs = [(0, "u1", 900, "-t 30"), (10, "u2", 60, "-N4"), *[(20, "u3", 600, "-t 10")] * 3]
        for option, times in (("\n", 1), (",bf_max_job_test=2\n", 3)):
            self.assertEqual(len(set(self.starts(conf + option, None, jobs)[2:])), times)

    def test_only_backfill_starts_a_job_whose_time_min_alone_is_within_max_time(self):
        conf = LINEAR.replace("Limits=ALL", "Limits=NO") + TWO_NODES + ONE
        jobs = [(0, "u1", 60, "-t 60 --time-min=10")]
        self.assertEqual(self.started(conf, None, jobs), [True])
        self.assertEqual(self.started(conf + "SchedulerType=sched/builtin\n", None, jobs), [False])

    def test_the_tasks_of_a_singleton_array_do_not_wait_for_each_other(self):
        case = self.site(LINEAR + TWO_NODES + ONE, trace=(
            "until: 300\njobs: [{name: a, at: 0, user: u1, runtime: 600, "
            "sbatch: '--array=1-2 --dependency=singleton'}]\n"))
        self.assertEqual([job["start"] for job in self.json("simulate", case)["jobs"]], [0, 0])

    def test_a_gres_that_is_not_consumed_serves_every_job(self):
        jobs = [(0, user, 600, "--gres=disk:1") for user in ("u1", "u2")]
        for gres, started in (("disk:1", [True, False]), ("disk:no_consume:1", [True, True])):
            conf = CORES + f"GresTypes=disk\nNodeName=n1 CPUs=2 Gres={gres}\n" + ONE
            self.assertEqual(self.started(conf, None, jobs), started)

    def test_a_limit_on_nodes_counts_a_shared_node_once_from_19_05(self):
        conf = (CORES.replace("cons_tres", "cons_res") + DATABASE + "NodeName=n1 CPUs=4\n" + ONE)
        accounts = "add account lab GrpNodes=2\nadd user u1 Account=lab\n"
        jobs = [(at, "u1", 600, "") for at in (0, 10, 20, 30)]
        self.assertEqual(self.started(conf, accounts, jobs), [True] * 4)
        self.release = "18.08"
        self.assertEqual(self.started(conf, accounts, jobs), [True, True, False, False])


if __name__ == "__main__":
    unittest.main()
