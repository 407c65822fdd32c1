"""`preemption` and `protection` on a mixed site: each fault is found, blamed and mended."""

import unittest

from support import CommandTest

CONF = """
ClusterName=lab
SlurmctldHost=head
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageEnforce=associations,limits,qos
AccountingStorageTRES=gres/gpu
GresTypes=gpu
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=2000
PriorityType=priority/{priority}
PriorityWeightAge=1000
PriorityWeightFairshare=5000
PriorityWeightQOS=100000
PreemptType=preempt/{plugin}
PreemptMode={mode}
SchedulerParameters=bf_window=10080,{order}
{more}
NodeName=c[001-200] Sockets=2 CoresPerSocket=16 ThreadsPerCore=2 RealMemory=190000
NodeName=g[01-12] Sockets=2 CoresPerSocket=24 RealMemory=380000 Gres=gpu:4
NodeName=m[1-4] CPUs=48 RealMemory=1500000
PartitionName=spare Nodes={guest_nodes} MaxTime=2-0 Default=YES AllowQos=spare {spare}
PartitionName=main Nodes=c[001-180] MaxTime=7-0 AllowQos=paid
PartitionName=astro Nodes=c[181-200],g[01-04] MaxTime=7-0 AllowQos=astro {astro}
"""

ACCOUNTING = """
add qos spare Priority=1 {spare_qos}
add qos paid Priority=40 Preempt=spare
add qos astro Priority=90 Preempt={preempts}
add account science {science}
add account visitors Parent=science QOS=spare DefaultQOS=spare
add account bio Parent=science QOS=paid DefaultQOS=paid
add account sky Parent=science QOS=astro DefaultQOS=astro
add user vic account=visitors
add user bea account=bio
add user sam account=sky
"""

HEALTHY = dict(
    priority="multifactor", plugin="qos", mode="REQUEUE", more="", spare="", astro="",
    spare_qos="", science="", preempts="spare", guest_nodes="ALL",
    order="preempt_strict_order,preempt_reorder_count=50")
TIERS = dict(plugin="partition_prio", spare="PriorityTier=0")

# The finding, its severity, a setting that it blames, and the change that brings it.
FAULTS = [
    ("preemption-not-transitive", "warning", "Preempt", dict(preempts="paid")),
    ("preemption-lists-ignored", "warning", "PreemptType", dict(plugin="partition_prio")),
    ("preemption-hidden-by-owner", "error", "ExclusiveUser", dict(astro="ExclusiveUser=YES")),
    ("preemption-suspension", "error", "PreemptMode", dict(TIERS, mode="SUSPEND,GANG")),
    ("preemption-no-gang", "error", "PreemptMode",
     dict(TIERS, spare="PriorityTier=0 PreemptMode=SUSPEND")),
    ("preemption-outranked", "warning", "SchedulerType",
     dict(priority="basic", more="SchedulerType=sched/builtin")),
    ("preemption-shared-limit", "error", "GrpTRES", dict(science="GrpTRES=gres/gpu=16")),
    ("preemption-shared-limit", "error", "GrpJobs", dict(science="GrpJobs=100")),
    ("preemption-exempt-time", "warning", "PreemptExemptTime", dict(more="PreemptExemptTime=20")),
    ("preemption-grace-refill", "note", "GraceTime", dict(spare_qos="GraceTime=600")),
    ("preemption-grace-refill", "warning", "GraceTime",
     dict(spare_qos="GraceTime=600", order="bf_min_age_reserve=3600")),
    ("protection-off-ignored", "error", "PreemptMode", dict(spare="PreemptMode=OFF")),
    ("protection-grace-ignored", "error", "GraceTime", dict(spare="GraceTime=120")),
    ("protection-gang-bypass", "warning", "PreemptExemptTime",
     dict(TIERS, mode="SUSPEND,GANG", more="PreemptExemptTime=20")),
    ("protection-gang-bypass", "warning", "PreemptExemptTime",
     dict(mode="SUSPEND,GANG", more="PreemptExemptTime=20",
          astro="\nPartitionName=fat Nodes=m[1-4] OverSubscribe=FORCE:1")),
    ("protection-bystander", "note", "preempt_reorder_count", dict(order="bf_continue")),
    ("protection-bystander", "note", "preempt_reorder_count", dict(order="partition_job_depth=1")),
]


class Preemption(CommandTest):
    def check(self, *words, accounting=True, release="22.05", **changes):
        values = {**HEALTHY, **changes}
        site = self.site(CONF.format(**values), ACCOUNTING.format(**values) if accounting else None)
        return self.json("check", site, "--slurm-version", release, "--property", "preemption",
                         "--property", "protection", *words, status=(0, 1))

    def verdicts(self, report):
        return [result["verdict"] for result in report["results"]]

    def finding(self, report, wanted):
        found = {finding["id"]: finding for finding in report["findings"]}
        self.assertIn(wanted, found)
        return found[wanted]

    def test_a_healthy_site_is_proved(self):
        for changes in ({}, TIERS):
            self.assertEqual(self.verdicts(self.check(**changes)), ["proved", "proved"])

    def test_each_fault_is_found_blamed_and_mended(self):
        for wanted, severity, setting, changes in FAULTS:
            with self.subTest(wanted, **changes):
                finding = self.finding(self.check(**changes), wanted)
                self.assertEqual(finding["severity"], severity)
                self.assertIn(setting, [at["setting"] for at in finding["locations"]])
                self.assertTrue(finding["fixes"])

    def test_licences_are_reclaimed_where_the_release_can(self):
        report = self.check(release="23.02", more="Licenses=solver:8", guest_nodes="c[001-180]")
        fix = self.finding(report, "preemption-license-held")["fixes"][0]
        self.assertIn("reclaim_licenses", fix["patch"])
        self.assertEqual(fix["verdict"], "proved")

    def test_the_owner_flag_needs_strict(self):
        self.finding(self.check("--strict"), "preemption-owner-flag")

    def test_unknown_lists_are_not_empty_lists(self):
        report = self.check(accounting=False, astro="PriorityTier=5")
        self.assertEqual(self.verdicts(report), ["unknown", "unknown"])
        self.assertEqual(report["findings"], [])

    def test_without_preemption_neither_applies(self):
        report = self.check(accounting=False, plugin="none", mode="OFF", astro="PriorityTier=5")
        self.assertEqual(self.verdicts(report), ["not-applicable", "not-applicable"])


if __name__ == "__main__":
    unittest.main()
