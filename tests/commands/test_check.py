"""`check` on the founding case and its variants, and what every run of it promises."""

import json
import unittest

import yaml
from support import ROOT, SHARED, CommandTest, needs_shared, needs_slurm

EXAMPLE = ROOT / "examples/grpnodes"
CONF = """ClusterName=c
SlurmctldHost=h
EnforcePartLimits=ALL
PriorityType=priority/basic
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageEnforce=associations,limits,qos
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
"""
NODES = """NodeName=x[1-37] CPUs=12 RealMemory=48000
PartitionName=work Nodes=x[1-37] Default=YES MaxTime=8:00:00
"""
MIXED = """PriorityType=priority/multifactor
PriorityWeightAge=2000
PriorityWeightFairshare=10000
GresTypes=gpu
AccountingStorageTRES=gres/gpu
NodeName=thin[001-300] CPUs=48 RealMemory=192000
NodeName=old[01-90] CPUs=24 RealMemory=96000 Weight=5
NodeName=fat[1-8] CPUs=96 RealMemory=1500000 Weight=50
NodeName=gpu[01-24] CPUs=64 RealMemory=512000 Gres=gpu:a100:4
PartitionName=DEFAULT MaxTime=12:00:00
PartitionName=batch Nodes=thin[001-300],old[01-90],fat[1-8] Default=YES
PartitionName=short Nodes=thin[001-300],old[01-90] MaxTime=60 MaxNodes=4
PartitionName=big Nodes=fat[1-8] PriorityTier=2
PartitionName=gpu Nodes=gpu[01-24]
"""
TREE = """add account science,arts
add account physics,biology Parent=science
add account history Parent=arts
add user p1,p2 account=physics
add user b1 account=biology
add user h1,h2 account=history
"""


class Check(CommandTest):
    def report(self, site, *words):
        return self.json("check", site, "--fail-on", "never", *words)

    def blamed(self, report, property="starvation"):
        return {at["setting"] for finding in report["findings"] for at in finding["locations"]
                if finding["property"] == property and finding["severity"] != "note"}

    def verdicts(self, report):
        return {result["property"]: result["verdict"] for result in report["results"]}

    def test_the_founding_case_is_found_at_its_line(self):
        finding = self.json("check", EXAMPLE, status=1)["findings"][0]
        self.assertEqual(finding["id"], "starvation-group-limit-ga")
        self.assertEqual(finding["severity"], "error")
        self.assertEqual([(at["file"], at["line"], at["setting"]) for at in finding["locations"]],
                         [("sacctmgr.txt", 1, "GrpNodes")])
        self.assertTrue(finding["trace"]["loop"])

    def test_its_mended_twin_is_proved(self):
        verdicts = self.verdicts(self.json("check", ROOT / "examples/grpnodes-fixed"))
        self.assertEqual((verdicts["starvation"], verdicts["inversion"]), ("proved", "proved"))

    def test_other_limits_names_and_numbers(self):
        for accounts, setting in [
            ("add account chem GrpNodes=11\nadd user u,v account=chem", "GrpNodes"),
            ("add account chem GrpTRES=cpu=100\nadd user u,v account=chem", "GrpTRES"),
            ("add account chem GrpCPUs=7\nadd user u,v account=chem", "GrpCPUs"),
            ("add account top GrpTRES=node=9\nadd account a,b Parent=top\n"
             "add user u account=a\nadd user v account=b", "GrpTRES"),
        ]:
            with self.subTest(accounts):
                report = self.report(self.site(CONF + NODES, accounts))
                self.assertEqual(self.blamed(report), {setting})
                self.assertEqual(report["findings"][0]["severity"], "error")

    def test_a_limit_that_cannot_bind_or_is_one_users_own_is_not_blamed(self):
        for accounts in ["add account a GrpNodes=500\nadd user u,v account=a",
                         "add account a\nadd user u,v account=a GrpNodes=5"]:
            with self.subTest(accounts):
                report = self.report(self.site(CONF + NODES, accounts))
                self.assertEqual(self.verdicts(report)["starvation"], "proved")

    def test_faults_buried_in_a_mixed_site(self):
        self.assertEqual(self.blamed(self.report(self.site(CONF + MIXED, TREE))), set())
        for conf, accounts, setting in [
            ("", "modify account science set GrpTRES=cpu=2000", "GrpTRES"),
            ("", "modify account history set GrpTRES=gres/gpu=12", "GrpTRES"),
            ("SelectTypeParameters=CR_Core_Memory\nDefMemPerCPU=2000",
             "modify account physics set GrpTRES=mem=4T", "GrpTRES"),
            ("", "modify qos normal set MaxJobsPerAccount=1", "MaxJobsPerAccount"),
            ("", "modify account science set GrpJobs=40", "GrpJobs"),
            ("", "modify account science set GrpTRES=cpu=2000 MaxTRESPerJob=cpu=192", "GrpTRES"),
            ("", "modify account science set GrpTRES=node=30 MaxTRESPerJob=node=4", "GrpTRES"),
            ("PartitionName=long Nodes=old[01-20] MaxTime=3-0", "", "bf_window"),
            ("Licenses=abaqus:40", "", "Licenses"),
            ("SchedulerParameters=bf_min_prio_reserve=50000", "", "bf_min_prio_reserve"),
        ]:
            with self.subTest(conf + accounts):
                site = self.site(CONF + MIXED + conf + "\n", TREE + accounts + "\n")
                self.assertIn(setting, self.blamed(self.report(site, "--property", "starvation")))

    def test_without_accounting_data_enforced_limits_leave_it_unknown(self):
        self.assertEqual(self.verdicts(self.report(self.site(CONF + NODES)))["starvation"],
                         "unknown")

    def test_a_partitions_qos_that_the_data_lacks_is_named(self):
        site = self.site(CONF + NODES.replace("Default=YES", "Default=YES QOS=nope"), TREE)
        self.assertIn("does not define QOS nope", json.dumps(self.report(site)["results"]))

    def test_a_job_that_gets_past_a_limit_is_no_victim(self):
        report = self.sverify("check", ROOT / "tests/cases/r12-typed-gpu-limit-bypassed",
                              "--property", "limits", status=1).stdout
        self.assertRegex(report, r"time +user +event .* offender\n")

    def test_a_partial_snapshot_proves_nothing_and_has_no_error(self):
        nodes = (ROOT / "tests/samples/22.05/scontrol-show-node.txt").read_text()
        report = self.json("check", self.folder({"scontrol-show-node.txt": nodes}))
        self.assertLessEqual(set(self.verdicts(report).values()), {"violated", "unknown"})
        self.assertTrue(report["findings"])
        self.assertEqual([finding["id"] for finding in report["findings"] if finding["fixes"]], [])

    def test_a_budget_is_a_limit(self):
        site = self.site(CONF + NODES, "add account a GrpTRESMins=cpu=600\nadd user u account=a")
        self.assertEqual(self.verdicts(self.report(site))["limits"], "proved")

    def test_deny_on_limit_does_not_see_a_node_count_that_slurm_chooses(self):
        site = self.site(CONF.replace("CR_Core", "CR_Core_Memory") + "DefMemPerCPU=1000\n" + NODES,
                         "modify qos normal set Flags=DenyOnLimit MaxTRESPerJob=mem=60000\n"
                         "add account a\nadd user u account=a")
        report = self.report(site, "--property", "never-runs")
        self.assertIn("open-width", [finding["cause"] for finding in report["findings"]])

    def test_what_rounding_or_an_owner_takes_is_not_kept_free(self):
        conf = CONF + "NodeName=m Sockets=1 CoresPerSocket=4 ThreadsPerCore=2\n"
        conf += "PartitionName=q Nodes=m\nPartitionName=p Nodes=m Default=YES MaxCPUsPerNode="
        for guest, cpus, proved in [("3", 2, True), ("3", 3, False),
                                    ("2 ExclusiveUser=YES", 4, False)]:
            policy = ("version: 1\npromises:\n"
                      f"  - {{name: x, jobs: {{partition: q}}, keeps_free: {{cpu: {cpus}}}}}\n")
            report = self.report(self.site(conf + guest + "\n", policy=policy), "--property", "x")
            self.assertEqual(self.verdicts(report)["x"] == "proved", proved, (guest, cpus))

    def test_strict_finds_what_the_assumptions_hide(self):
        case = ROOT / "tests/cases/m21-batched-estimate"
        words = ["--slurm-version", "22.05", "--property", "inversion"]
        self.assertEqual(self.verdicts(self.report(case, *words))["inversion"], "proved")
        causes = {f["cause"] for f in self.report(case, "--strict", *words)["findings"]}
        self.assertEqual(causes, {"batched-estimate", "owner-flags"})

    def test_order_names_and_split_lines_change_no_verdict(self):
        accounts = TREE + "modify account science set GrpTRES=cpu=2000\n"
        lines = (CONF + MIXED).replace("PriorityType=priority/basic\n", "").splitlines()
        nodes = [line for line in lines if line.startswith("NodeName")]
        other = "\n".join([*reversed(nodes), *(line for line in lines if line not in nodes)])
        other = other.replace("NodeName=thin[001-300]", "NodeName=thin[001-007] CPUs=48 "
                              "RealMemory=192000\nNodeName=thin[008-300]").replace("thin", "zz")
        first = self.report(self.site(CONF + MIXED, accounts))
        second = self.report(self.site(other + "\n", accounts.replace("physics", "optics")))
        self.assertEqual(self.verdicts(first), self.verdicts(second))

    @needs_slurm
    def test_the_saved_trace_starves_its_victim_on_real_slurm(self):
        saved = self.folder()
        self.report(EXAMPLE, "--property", "starvation", "--save-traces", saved)
        case = saved / "starvation-group-limit-ga"
        trace = yaml.safe_load((case / "trace.yaml").read_text())

        def start():
            jobs = self.json("replay", case, "--step", "5")["jobs"]
            return next(job["start"] for job in jobs if job["name"] == trace["victim"])

        self.assertIsNone(start())
        trace["jobs"] = [job for job in trace["jobs"] if job["name"] not in trace["culprits"]]
        rest = {"until": 3600, "jobs": trace["jobs"]}
        (case / "trace.yaml").write_text(json.dumps(rest))
        self.assertIsNotNone(start())

    @needs_slurm
    def test_replay_confirms_a_finding(self):
        report = self.report(ROOT / "tests/cases/m26-no-backfill", "--replay", "--property", "idle",
                             "--slurm-version", "22.05")
        self.assertEqual([finding["replayed"] for finding in report["findings"]], [True])

    @needs_shared
    def test_a_real_site_gets_a_verdict(self):
        verdicts = self.verdicts(self.report(SHARED / "sites/ucmerced-elcapitan"))
        self.assertEqual((verdicts["starvation"], verdicts["inversion"]), ("violated", "violated"))


if __name__ == "__main__":
    unittest.main()
