"""never-runs, limits and stranding, beyond the recorded cases."""

import unittest

from support import CommandTest

BASE = """
ClusterName=c
SlurmctldHost=h
SelectType=select/cons_tres
SelectTypeParameters={unit}
GresTypes=gpu
EnforcePartLimits=ALL
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageEnforce={enforce}
AccountingStorageTRES={tres}
DefMemPerCPU=2000
NodeName=c[001-200] Sockets=2 CoresPerSocket=16 ThreadsPerCore=2 RealMemory=192000
NodeName=m[1-8] Sockets=4 CoresPerSocket=12 RealMemory=1500000
NodeName=g[01-12] Sockets=2 CoresPerSocket=24 RealMemory=384000 Gres=gpu:a100:4
NodeName=v[1-6] Sockets=2 CoresPerSocket=10 RealMemory=96000 Gres=gpu:v100:2
PartitionName=batch Nodes=c[001-200],m[1-8] Default=YES MaxTime=1-0 DefaultTime=60 {batch}
PartitionName=long Nodes=c[101-200] MaxTime=7-0 DefaultTime=60 {long}
PartitionName=gpu Nodes=g[01-12],v[1-6] MaxTime=1-0 DefaultTime=60 QOS=gpu {gpu}
"""
ACCOUNTS = """
modify qos normal set Flags=DenyOnLimit
add qos gpu MinTRESPerJob=gres/gpu=1 Flags=DenyOnLimit
add qos wide Flags=DenyOnLimit
add account science QOS=normal DefaultQOS=normal
add account physics,biology parent=science
add user ann,ben account=physics
add user cy,di account=biology
"""


class Case(CommandTest):
    prop = ""

    def check(self, accounting="", enforce="limits,qos", tres="gres/gpu", **more):
        """The verdict, and the findings by cause, on a mixed site of 226 nodes."""
        conf = BASE.format(enforce=enforce, tres=tres,
                           **{"batch": "", "long": "", "gpu": "", "unit": "CR_Core_Memory", **more})
        site = self.site(conf, None if accounting is None else ACCOUNTS + accounting + "\n")
        report = self.json("check", site, "--property", self.prop, "--slurm-version", "22.05",
                           status=(0, 1))
        return report["results"][0]["verdict"], {f["cause"]: f for f in report["findings"]}

    def finds(self, cause, severity, blamed, *accounting, fixed=True, **site):
        verdict, findings = self.check(*accounting, **site)
        self.assertEqual(verdict, "violated")
        self.assertIn(cause, findings)
        finding = findings[cause]
        self.assertEqual(finding["severity"], severity)
        self.assertIn(blamed, [at["setting"] for at in finding["locations"]])
        self.assertEqual(bool(finding["fixes"]), fixed)
        self.assertLess(len(finding["message"]), 70)
        return finding

    def proves(self, *accounting, **site):
        self.assertEqual(self.check(*accounting, **site), ("proved", {}))


class NeverRuns(Case):
    prop = "never-runs"

    def test_a_minimum_size_is_meant_to_refuse_a_job_without_flags(self):
        self.proves()

    def test_a_closed_account_is_meant(self):
        self.proves("modify account biology set MaxJobs=0")

    def test_limits_that_were_not_supplied_are_not_taken_to_be_unset(self):
        self.assertEqual(self.check(None)[0], "unknown")

    def test_one_account_whose_wall_is_below_the_default_time(self):
        finding = self.finds("default-time", "error", "MaxWall",
                             "modify account biology set MaxWall=45")
        self.assertIn(finding["victim"]["user"], ("cy", "di"))

    def test_default_memory_that_fits_no_whole_node(self):
        self.finds("default-size", "warning", "DefMemPerCPU",
                   long="OverSubscribe=EXCLUSIVE DefMemPerCPU=4000")

    def test_a_default_qos_that_the_user_was_not_given(self):
        self.finds("default-qos", "warning", "DefaultQOS", "modify account biology set QOS=wide")

    def test_an_odd_limit_on_cores_of_two_threads(self):
        self.finds("allocation-unit", "note", "MaxTRESPerJob",
                   "modify qos normal set MaxTRESPerJob=cpu=15", fixed=False)

    def test_a_limit_that_takes_many_nodes_to_break(self):
        self.finds("accounting-limit", "note", "GrpTRES",
                   "modify qos normal set Flags=-1\nmodify account physics set GrpTRES=cpu=5000")


class Limits(Case):
    prop = "limits"

    def test_limits_in_force(self):
        self.proves("modify account physics set GrpTRES=cpu=500,gres/gpu=8 MaxJobs=50")

    def test_limits_that_were_not_supplied(self):
        self.assertEqual(self.check(None)[0], "unknown")

    def test_not_enforced(self):
        self.finds("not-enforced", "error", "AccountingStorageEnforce", enforce="associations")

    def test_a_gpu_type_that_is_not_tracked(self):
        self.finds("untracked-tres", "error", "AccountingStorageTRES",
                   "modify account physics set GrpTRES=gres/gpu:a100=6")

    def test_a_typed_limit_that_takes_several_nodes_to_break(self):
        self.finds("untyped-request", "error", "GrpTRES",
                   "modify account physics set GrpTRES=gres/gpu:a100=10",
                   tres="gres/gpu,gres/gpu:a100")

    def test_a_typed_limit_within_an_untyped_one(self):
        self.proves("modify account physics set GrpTRES=gres/gpu:a100=10,gres/gpu=10",
                    tres="gres/gpu,gres/gpu:a100")

    def test_memory_that_is_not_tracked(self):
        self.finds("untracked-memory", "error", "SelectTypeParameters",
                   "modify qos normal set MaxTRESPerUser=mem=500G", unit="CR_Core")

    def test_any_qos_may_be_used(self):
        self.finds("qos-not-enforced", "error", "AccountingStorageEnforce",
                   "modify qos normal set MaxTRESPerUser=cpu=300", enforce="limits")

    def test_a_partition_qos_replaces_an_accounts_limit(self):
        self.finds("replaced-limit", "warning", "QOS",
                   "modify qos wide set GrpTRES=cpu=4000\n"
                   "modify account physics set GrpTRES=cpu=500", long="QOS=wide")

    def test_the_default_qos_replaces_a_users_count_of_jobs(self):
        for limit in ("MaxJobs", "MaxSubmitJobs"):
            self.finds("replaced-limit", "warning", limit,
                       f"modify qos normal set {limit}PerUser=5000\n"
                       f"modify user ben set {limit}=300")

    def test_a_partition_that_may_be_there_to_allow_more(self):
        self.finds("replaced-limit", "note", "MaxWall",
                   "modify qos wide set MaxWall=7-0\nmodify qos normal set MaxWall=1-0",
                   long="QOS=wide")

    def test_exceptions_that_were_meant(self):
        self.proves("modify account science set MaxJobs=5\nmodify user ann set MaxJobs=50")
        self.proves("modify account physics set MaxWall=120 QOS=normal,wide\n"
                    "modify qos wide set MaxWall=600")
        self.proves("modify qos wide set MaxJobsPerUser=2\n"
                    "modify qos normal set MaxJobsPerUser=9 Flags+=OverPartQOS", long="QOS=wide")


class Stranding(Case):
    prop = "stranding"

    def test_a_healthy_site_gets_one_note(self):
        _, findings = self.check()
        self.assertEqual({cause: f["severity"] for cause, f in findings.items()},
                         {"gpu-share": "note"})

    def test_no_job_can_pass_its_share(self):
        self.proves("modify qos gpu set MaxTRESPerNode=cpu=10,mem=48000")

    def test_a_default_that_is_too_large_for_one_type_of_node(self):
        self.finds("default-cpus-per-gpu", "warning", "DefCpuPerGPU", gpu="DefCpuPerGPU=11")
        self.finds("default-memory-per-gpu", "warning", "DefMemPerGPU", gpu="DefMemPerGPU=64000")

    def test_default_memory_counts_both_threads_of_a_core(self):
        finding = self.finds("default-memory", "warning", "DefMemPerCPU", long="DefMemPerCPU=4000")
        self.assertNotIn("-w", " ".join(job["sbatch"] for job in finding["trace"]["jobs"]))

    def test_default_memory_for_each_node_takes_many_small_jobs(self):
        self.finds("default-memory", "warning", "DefMemPerNode", long="DefMemPerNode=16000")

    def test_a_cap_on_memory_below_what_a_cpu_has(self):
        self.finds("memory-cap", "warning", "MaxMemPerCPU", gpu="MaxMemPerCPU=2000")

    def test_gpu_nodes_in_the_default_partition(self):
        self.finds("cpu-jobs", "warning", "Nodes", batch="Nodes=c[001-200],g[01-12]")


if __name__ == "__main__":
    unittest.main()
