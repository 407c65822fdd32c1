"""`sverify show`: the site, and the limits on one job."""

import unittest

from support import ROOT, CommandTest

INPUT = ROOT / "tests" / "samples" / "input"
CONF = """
    ClusterName=c
    SlurmctldHost=h
    AccountingStorageType=accounting_storage/slurmdbd
    AccountingStorageEnforce=limits,qos
    NodeName=n[1-4] CPUs=8
    PartitionName=p Nodes=ALL Default=YES MaxTime=60 QOS=part
    """
ACCOUNTS = """
    add qos part MaxWall=50
    add qos long MaxWall=500 Flags=PartitionTimeLimit LimitFactor=2
    add qos over MaxWall=70 Flags=OverPartQOS
    add account top MaxWall=10 MaxJobs=1 GrpTRES=cpu=8
    add account lab Parent=top QOS=long,over DefaultQOS=long
    add user ann Account=lab MaxJobs=5
    """


class Site(CommandTest):
    def test_json(self):
        shown = self.json("show", INPUT)
        self.assertEqual((shown["schema"], shown["nodes"]), (1, 9))
        self.assertEqual(sum(nodes["nodes"] for nodes in shown["node_classes"]), 9)
        self.assertEqual({entry["name"]: entry["nodes"] for entry in shown["partitions"]},
                         {"cpu": 6, "gpu": 3, "scavenge": 9, "debug": 1})
        self.assertEqual([qos["name"] for qos in shown["qos"]],
                         ["normal", "scavenger", "high", "gpupart"])
        self.assertEqual([(entry["name"], entry["parent"]) for entry in shown["accounts"]][1:3],
                         [("science", "root"), ("physics", "science")])
        self.assertIn(("slurm.conf", 8, "Prolog"),
                      [(at["file"], at["line"], at["setting"]) for at in shown["not_modelled"]])

    def test_text(self):
        text = self.sverify("show", INPUT).stdout
        self.assertRegex(text, r"2 +32 +2:16:1 +500G +ga\[1-2\] Gres=gpu:a100:4 .*nodes.conf:3")
        self.assertRegex(text, r"cpu\* +6 +1 +3-00:00:00 .*slurm.conf:41")
        self.assertRegex(text, r"\n {6}physics +2 +2 +GrpTRES=node=4 +sacctmgr.txt:6")
        self.assertLessEqual(max(map(len, text.splitlines())), 100)
        self.assertNotIn("sacctmgr dump", text)

    def test_without_accounting_data(self):
        text = self.sverify("show", self.site(CONF)).stdout
        for expected in ("which limits accounts and users have", "sacctmgr dump c file=",
                         "sacctmgr -P show qos", "not defined in the data: part"):
            self.assertIn(expected, text)

    def test_long_tables_are_cut_unless_all_is_given(self):
        site = self.site(CONF, "".join(f"add account a{number}\n" for number in range(100)))
        self.assertIn("and 41 more", self.sverify("show", site).stdout)
        self.assertIn("a99", self.sverify("show", site, "--all").stdout)

    def test_names_stay_text(self):
        site = self.site(CONF, b"add qos a\x1b[2J\xff MaxWall=1\n")
        for words in ([], ["--format", "json"], ["--qos", "a\x1b[2J\udcff"]):
            text = self.sverify("show", site, *words).stdout
            self.assertIn("[2j", text)
            self.assertNotIn("\x1b", text)


class Limits(CommandTest):
    def answer(self, *words):
        return self.json("show", self.site(CONF, ACCOUNTS), *words)["effective"]

    def limit(self, name, *words):
        return next(limit for limit in self.answer(*words)["limits"] if limit["name"] == name)

    def test_defaults_are_those_of_a_job(self):
        answer = self.answer("--user", "Ann")
        self.assertEqual([answer[key] for key in ("user", "account", "qos", "partition")],
                         ["ann", "lab", "long", "p"])
        self.assertEqual(answer["refusals"], [])

    def test_what_overrides_what(self):
        def chain(*words):
            limit = self.limit(*words)
            return [(each["set_on"], each["value"], each["location"]["line"])
                    for each in [limit, *limit["overrides"]]]

        self.assertEqual(chain("MaxWall", "--user", "ann"),
                         [("QOS part", 50, 1), ("QOS long", 500, 2), ("account top", 10, 4)])
        self.assertEqual(chain("MaxWall", "--user", "ann", "--qos", "over")[:2],
                         [("QOS over", 70, 3), ("QOS part", 50, 1)])
        self.assertEqual(chain("MaxJobs", "--user", "ann"),
                         [("user ann", 5, 6), ("account top", 1, 4)])
        self.assertEqual(self.limit("MaxJobs", "--account", "lab")["counted_over"],
                         "each user in account lab")

    def test_lifted_and_scaled_limits(self):
        self.assertIn("PartitionTimeLimit", self.limit("MaxTime", "--user", "ann")["note"])
        scaled = self.limit("GrpTRES", "--user", "ann")
        self.assertEqual((scaled["value"], scaled["note"]), (16, "scaled from GrpTRES=cpu=8"))

    def test_text(self):
        text = self.sverify("show", self.site(CONF, ACCOUNTS), "--user=ann", "--qos=normal").stdout
        self.assertIn("cannot run: QOS normal is not in the association's list", text)
        self.assertRegex(text, r"overrides MaxWall=00:10:00 +account top +sacctmgr.txt:4")

    def test_limits_that_are_not_enforced(self):
        site = self.site(CONF.replace("limits,", ""), ACCOUNTS)
        self.assertIn("lacks `limits`", self.sverify("show", site, "--user", "ann").stdout)

    def test_unknown_names(self):
        site = self.site(CONF, ACCOUNTS)
        self.assertIn("did you mean long?", self.refused("show", site, "--qos", "lonk"))
        self.assertIn("no user 'zed'", self.refused("show", site, "--user", "zed"))
        self.assertIn("no partition 'gpu'", self.refused("show", site, "--partition", "gpu"))
        self.assertIn("--account lab", self.refused("show", site, "--user=ann", "--account=top"))


if __name__ == "__main__":
    unittest.main()
