"""Harm that a search for one suspect at a time could miss."""

import re
import unittest

from support import CommandTest

HEAD = ("ClusterName=c\nSlurmctldHost=h\nEnforcePartLimits=ALL\n"
        "AccountingStorageType=accounting_storage/slurmdbd\nAccountingStorageEnforce=limits,qos\n")
FOUR_NODES = HEAD + ("SelectType=select/linear\nNodeName=n[1-4] CPUs=1\n"
                     "PartitionName=a Nodes=ALL Default=YES MaxTime=60\n")
SUSPENDING = HEAD + (
    "SelectType=select/cons_tres\nSelectTypeParameters=CR_Core_Memory\nDefMemPerCPU=1000\n"
    "PriorityType=priority/multifactor\nPriorityWeightJobSize=5000\nSchedulerParameters=defer\n"
    "PreemptType=preempt/qos\nPreemptMode=SUSPEND,GANG\n"
    "NodeName=n1 Sockets=2 CoresPerSocket=2 ThreadsPerCore=2 RealMemory=8000\n"
    "PartitionName=a Nodes=n1 MaxTime=10 Default=YES\nPartitionName=b Nodes=n1 MaxTime=60\n")
TWO_QOS = ("add qos high Preempt=normal\nadd account lab QOS=normal,high DefaultQOS=normal\n"
           "add user u1,u2,u3 Account=lab\n")


class Sweep(CommandTest):
    def starvation(self, site, *options):
        return self.json("check", site, "--property", "starvation", "--slurm-version", "22.05",
                         *options, status=(0, 1))

    def test_a_limit_is_blamed_although_another_would_do_the_same(self):
        for accounts, subjects in {
            "add account lab GrpNodes=2\nmodify qos normal set GrpNodes=2\n": {"normal"},
            "add account top GrpNodes=2\nadd account lab Parent=top GrpNodes=2\n": {"top", "lab"},
        }.items():
            report = self.starvation(self.site(FOUR_NODES, accounts + "add user u,v Account=lab\n"))
            self.assertEqual({(each["id"], each["severity"]) for each in report["findings"]},
                             {(f"starvation-group-limit-{name}", "error") for name in subjects})

    def test_a_limit_that_only_several_users_can_fill(self):
        conf = FOUR_NODES.replace("n[1-4]", "n[1-12]")
        accounts = ("modify qos normal set GrpNodes=6 MaxTRESPerUser=node=2\n"
                    "add account one,two\nadd user a,b Account=one\nadd user c,d Account=two\n")
        finding, = self.starvation(self.site(conf, accounts))["findings"]
        self.assertEqual((finding["id"], finding["severity"]),
                         ("starvation-group-limit-normal", "error"))
        self.assertEqual({job["user"] for job in finding["trace"]["jobs"]}, set("abcd"))
        shown = self.sverify("check", self.site(conf, accounts), "--property", "starvation",
                             status=1).stdout
        self.assertEqual(set(re.findall(r"\b(\d)/6", shown.split("pends")[1])), {"5", "6"})
        self.assertIn("keep that on each user", str(finding))
        self.assertNotIn("MaxTRESPerUser=node=6", str(finding))

    def test_harm_without_a_suspect_is_a_note_whose_saved_trace_shows_it(self):
        traces = self.folder()
        report = self.starvation(self.site(SUSPENDING, TWO_QOS), "--save-traces", traces)
        finding, = report["findings"]
        self.assertEqual((report["results"][0]["verdict"], finding["cause"], finding["severity"]),
                         ("violated", "rare-mix", "note"))
        jobs = self.json("simulate", traces / finding["id"])["jobs"]
        self.assertEqual([job["name"] for job in jobs if job["start"] is None][0], "victim")

    def test_its_finding_is_the_same_on_any_number_of_threads_and_in_any_format(self):
        site = self.site(SUSPENDING, TWO_QOS)
        self.assertEqual(self.starvation(site, "--jobs", "1")["findings"],
                         self.starvation(site, "--jobs", "4")["findings"])
        for name in ("sarif", "junit", "markdown", "html"):
            self.assertIn("rare mix", self.sverify("check", site, "--property", "starvation",
                                                   "--format", name).stdout)

    def test_it_keeps_to_the_workload(self):
        policy = "version: 1\nworkload: {max_time: 5m, interactive: false}\n"
        finding, = self.starvation(self.site(SUSPENDING, TWO_QOS, policy=policy))["findings"]
        for job in finding["trace"]["jobs"]:
            self.assertRegex(job["sbatch"], r"-t [1-5]\b")


if __name__ == "__main__":
    unittest.main()
