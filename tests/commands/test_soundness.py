"""Sites on which a verdict was once better than a trace of the reference scheduler allows."""

import unittest

from support import CommandTest

CONF = """ClusterName=c
SlurmctldHost=h
EnforcePartLimits=ALL
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageEnforce=limits,qos
"""
WHOLE = "SelectType=select/linear\n"
CORES = "SelectType=select/cons_tres\nSelectTypeParameters=CR_Core\n"
USERS = "add account ga QOS=normal,high DefaultQOS=normal {}\nadd user ana,ben,cy Account=ga\n"


def cluster(nodes, hardware="CPUs=1"):
    return (f"NodeName=n[1-{nodes}] {hardware} RealMemory=8000\n"
            f"PartitionName=a Nodes=n[1-{nodes}] Default=YES DefaultTime=5 MaxTime=60\n")


class Soundness(CommandTest):
    def answer(self, property, conf, normal="", high="", account="", release="22.05"):
        """The verdict, and the causes with their severities."""
        accounts = (f"modify qos normal set Flags=DenyOnLimit {normal}\n"
                    f"add qos high Flags=DenyOnLimit {high}\n" + USERS.format(account))
        report = self.json("check", self.site(CONF + conf, accounts), "--property", property,
                           "--slurm-version", release, "--no-fixes", "--fail-on", "never")
        causes = {finding["id"].removeprefix(property + "-"): finding["severity"]
                  for finding in report["findings"]}
        return report["results"][0]["verdict"], causes

    def test_the_main_pass_gives_away_planned_licences(self):
        conf = CORES + "Licenses=x:2\nSchedulerParameters=defer,bf_licenses\n" + cluster(3)
        self.assertEqual(self.answer("inversion", conf), ("violated", {"license-taken": "note"}))
        conf += "PartitionName=b Nodes=n3 MaxTime=60\n"
        for property in ("inversion", "starvation"):
            self.assertEqual(self.answer(property, conf),
                             ("violated", {"license-taken": "warning"}))

    def test_bf_licenses_does_nothing_without_backfill(self):
        conf = "Licenses=x:2\nSchedulerType=sched/builtin\nSchedulerParameters=defer,bf_licenses\n"
        self.assertEqual(self.answer("starvation", CORES + conf + cluster(3)),
                         ("violated", {"license": "error"}))

    def test_a_limit_on_untracked_memory_leaves_a_waiting_job_unprotected(self):
        conf = CORES + "DefMemPerCPU=1500\nSchedulerParameters=defer\n" + cluster(2, "CPUs=4")
        self.assertEqual(self.answer("inversion", conf)[0], "proved")
        self.assertNotEqual(self.answer("inversion", conf, "MaxTRESPerNode=mem=2000")[0], "proved")

    def test_a_job_that_does_not_fit_is_charged_new_nodes(self):
        conf = CORES + "SchedulerParameters=defer\n" + cluster(1, "CPUs=4")
        self.assertEqual(self.answer("starvation", conf, account="GrpTRES=node=1"),
                         ("violated", {"group-limit-ga": "error"}))

    def test_a_weight_can_be_too_small_to_add_a_point(self):
        conf = WHOLE + "SchedulerParameters=defer\nPriorityType=priority/multifactor\n" + cluster(2)
        answers = [self.answer("inversion", f"{conf}PriorityWeightQOS={weight}\n", "", "Priority=9")
                   for weight in (1, 2)]
        self.assertEqual(answers, [("violated", {"unweighted-qos": "warning"}), ("proved", {})])

    def test_a_job_over_its_limit_withdraws_the_nodes_that_it_names(self):
        conf = WHOLE + "SchedulerType=sched/builtin\n" + cluster(1, "CPUs=4")
        self.assertEqual(self.answer("idle", conf)[0], "proved")
        self.assertNotEqual(self.answer("idle", conf, "MaxTRESPerJob=cpu=3")[0], "proved")

    def test_a_job_that_waits_for_licences_may_be_planned_on_the_idle_node(self):
        conf = WHOLE + "MaxJobCount=100\nLicenses=x:2\nSchedulerParameters=bf_licenses\n"
        self.assertEqual(self.answer("idle", conf + cluster(1))[0], "proved")
        self.assertNotEqual(self.answer("idle", conf + cluster(2))[0], "proved")

    def test_min_nodes_makes_a_job_larger_than_it_was_tested(self):
        conf = CORES + cluster(2, "CPUs=2").replace("=60", "=60 MinNodes=2")
        for limit in ("MaxTRESPerJob=cpu=2", "MaxTRESPerNode=cpu=1"):
            self.assertEqual(self.answer("never-runs", conf, limit),
                             ("violated", {"open-width": "note"}))

    def test_jobs_that_share_cores_can_fill_a_limit_larger_than_the_cluster(self):
        conf = WHOLE + "PreemptType=preempt/qos\nPreemptMode=CANCEL\n" + cluster(1, "CPUs=2")
        verdicts = [self.answer("preemption", text, "", "Preempt=normal", "GrpTRES=cpu=4")[0]
                    for text in (conf, conf.replace("=60", "=60 OverSubscribe=FORCE:2"))]
        self.assertEqual([verdict == "proved" for verdict in verdicts], [True, False])

    def test_jobs_that_share_cores_can_exceed_a_limit_as_large_as_the_cluster(self):
        conf = "AccountingStorageEnforce=associations\n" + WHOLE + cluster(1, "CPUs=4")
        verdicts = [self.answer("limits", text, account="GrpTRES=cpu=4")[0]
                    for text in (conf, conf.replace("=60", "=60 OverSubscribe=FORCE:2"))]
        self.assertEqual(verdicts, ["proved", "violated"])

    def test_a_job_that_shares_its_node_is_not_tested_against_a_gpu_type(self):
        conf = (WHOLE + "GresTypes=gpu\nAccountingStorageTRES=gres/gpu,gres/gpu:a100\n" +
                cluster(2, "CPUs=1 Gres=gpu:a100:2"))
        verdicts = [self.answer("limits", text, "MaxTRESPerJob=gres/gpu:a100=1")[0]
                    for text in (conf, conf + "PartitionName=z Nodes=ALL OverSubscribe=YES\n")]
        self.assertEqual(verdicts, ["proved", "violated"])

    def test_a_job_is_passed_while_an_owner_hides_what_it_could_preempt(self):
        conf = (CORES + "SchedulerParameters=defer\nPriorityType=priority/basic\n"
                "PreemptType=preempt/partition_prio\nPreemptMode=CANCEL\n" + cluster(4)
                + "PartitionName=b Nodes=n[1-4] MaxTime=10 PriorityTier=2\n")
        verdicts = [self.answer("inversion", text, release="26.05")[0]
                    for text in (conf, conf.replace("=60", "=60 ExclusiveUser=YES"))]
        self.assertEqual([verdict == "proved" for verdict in verdicts], [True, False])

    def test_an_exempt_time_stops_suspension_only_under_partition_prio(self):
        conf = (CORES + "PreemptMode=SUSPEND,GANG\nPreemptExemptTime=5\n" + cluster(1, "CPUs=2")
                + "PartitionName=b Nodes=n1 MaxTime=60 PriorityTier=2\nPreemptType=preempt/")
        verdicts = [self.answer("protection", conf + plugin, release="26.05")[0]
                    for plugin in ("partition_prio\n", "qos\n")]
        self.assertEqual(verdicts, ["proved", "violated"])

    def test_a_preemptable_job_would_delay_nobody(self):
        conf = WHOLE + "MaxJobCount=100\nPreemptType=preempt/qos\nPreemptMode=CANCEL\n" + cluster(2)
        self.assertEqual(self.answer("idle", conf, high="Preempt=normal"),
                         ("violated", {"preemptable-job": "note"}))

    def test_a_plan_for_a_gpu_takes_the_whole_node(self):
        conf = CORES + "MaxJobCount=100\nGresTypes=gpu\n" + cluster(1, "CPUs=2 Gres=gpu:1")
        self.assertEqual(self.answer("idle", conf), ("violated", {"whole-node-plan": "note"}))

    def test_shared_one_core_nodes_do_not_crash_the_search(self):
        conf = CORES + "DefMemPerCPU=500\n" + cluster(2).replace("=60", "=60 OverSubscribe=FORCE:2")
        self.assertIn(self.answer("idle", conf)[0], ("violated", "bounded"))


if __name__ == "__main__":
    unittest.main()
