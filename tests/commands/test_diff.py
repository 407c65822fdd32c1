"""`diff`, and the fixes that come with findings."""

import shutil
import subprocess
import unittest
from xml.etree import ElementTree

from support import ROOT, SHARED, CommandTest, needs, needs_shared

CONF = """ClusterName=c
SlurmctldHost=h
EnforcePartLimits=ALL
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
NodeName=n[1-2] CPUs=4 RealMemory=4000
PartitionName=batch Nodes=n[1-2] Default=YES MaxTime=12:00:00
PartitionName=urgent Nodes=n[1-2] MaxTime=60
"""
LONGER = CONF.replace("12:00:00", "3-0")
ENFORCED = CONF + """AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageEnforce=limits
"""


def ids(findings):
    return [finding["id"] for finding in findings if finding["severity"] != "note"]


class Diff(CommandTest):
    def diff(self, old, new, *words, status=0):
        return self.json("diff", self.site(old), self.site(new), *words, status=status)

    def told(self, report):
        return "\n".join(change["message"] for change in report["changes"] if change["job"])

    def test_only_an_added_finding_fails(self):
        self.assertEqual(ids(self.diff(CONF, LONGER, status=1)["added"]),
                         ["starvation-backfill-window"])
        self.assertEqual(ids(self.diff(LONGER, CONF)["removed"]), ["starvation-backfill-window"])
        self.assertEqual(ids(self.diff(LONGER, LONGER + "KillWait=20\n")["kept"]),
                         ["starvation-backfill-window"])

    def test_a_refactor_is_no_change(self):
        other = "# tidied\nPartitionName=DEFAULT Nodes=n2,n1\nSlurmctldDebug=3\n" + CONF.replace(
            " Nodes=n[1-2]", "").replace("MaxTime=60", "maxtime=1:00:00")
        report = self.diff(CONF, other)
        self.assertEqual((report["added"], report["removed"], report["changes"]), ([], [], []))

    def test_any_scheduling_setting_is_a_change(self):
        for line in ["KillWait=20", "SchedulerParameters=bf_continue", "JobSubmitPlugins=lua",
                     "PriorityWeightAge=5", "Licenses=x:1"]:
            with self.subTest(line):
                report = self.diff(CONF, CONF + line + "\n", "--fail-on", "never")
                self.assertEqual(len(report["changes"]), 1)

    def test_what_users_notice_comes_with_a_job(self):
        shorter = self.diff(CONF, CONF.replace("MaxTime=60", "MaxTime=30"))
        self.assertIn("`sbatch -p urgent -t 60` ran, and is now refused", self.told(shorter))
        tier = CONF.replace("MaxTime=60", "MaxTime=60 PriorityTier=2")
        self.assertIn("`sbatch -p urgent` now goes before `sbatch -p batch`",
                      self.told(self.diff(CONF, tier)))
        preempt = tier + "PreemptType=preempt/partition_prio\nPreemptMode=CANCEL\n"
        self.assertIn("`sbatch -p batch` can now be preempted by `sbatch -p urgent`",
                      self.told(self.diff(tier, preempt, "--fail-on", "never")))

    def test_a_limit_on_one_more_account_is_added(self):
        def accounts(count):
            return "".join(f"add account a{n}" + (f" GrpCPUs={n + 2}" if n < count else "") +
                           f"\nadd user u{n},v{n} account=a{n}\n" for n in range(6))
        files = self.folder({"old.txt": accounts(5), "new.txt": accounts(6)})
        site = self.site(ENFORCED)
        report = self.json("diff", site, site, "--old-accounting", files / "old.txt",
                           "--accounting", files / "new.txt", status=1)
        self.assertEqual(ids(report["added"]), ["starvation-group-limit-a5"])

    def test_a_new_default_account_is_a_change(self):
        accounts = "add account a\nadd account b MaxJobs=0\nadd user u account=a,b\n"
        new = self.site(ENFORCED, accounts + "modify user u set DefaultAccount=b\n")
        report = self.json("diff", self.site(ENFORCED, accounts), new, "--fail-on", "never")
        self.assertIn("`sbatch` by u ran, and now pends for ever", self.told(report))

    def test_a_reservation_removes_no_finding(self):
        reserved = self.folder({"slurm.conf": LONGER, "scontrol.txt": "create reservation "
                                "ReservationName=r StartTime=now Duration=600 Users=root Nodes=n1"})
        report = self.json("diff", self.site(LONGER), reserved)
        self.assertEqual((report["removed"], self.told(report)), ([], ""))

    def test_an_upgrade_shows_the_new_defaults(self):
        site = self.site("".join(line for line in CONF.splitlines(True) if "Select" not in line))
        report = self.json("diff", site, site, "--old-slurm-version", "22.05",
                           "--slurm-version", "24.05", "--fail-on", "never")
        self.assertIn("got 4 CPUs", self.told(report))

    @needs("git")
    def test_a_revision_is_read_from_git(self):
        repository = self.folder({"etc/slurm.conf": CONF})
        for words in (["init", "-q"], ["add", "."],
                      ["-c", "user.name=t", "-c", "user.email=t@t", "commit", "-qm", "1"]):
            subprocess.run(["git", *words], cwd=repository, check=True)
        (repository / "etc/slurm.conf").write_text(LONGER)
        for old, new, cwd in [("git:HEAD", "etc", repository),
                              ("git:HEAD", ".", repository / "etc"),
                              ("git:HEAD:etc/slurm.conf", "slurm.conf", repository / "etc")]:
            self.assertEqual(ids(self.json("diff", old, new, cwd=cwd, status=1)["added"]),
                             ["starvation-backfill-window"])
        for old in ("git:nothing", "git:HEAD:elsewhere", "git:--output=x"):
            self.sverify("diff", old, "etc", cwd=repository, status=2)

    def test_every_format_has_the_added_finding(self):
        old, new = self.site(CONF), self.site(LONGER)
        for form in ("text", "sarif", "junit", "markdown", "html"):
            report = self.folder() / "report"
            self.sverify("diff", old, new, "--format", form, "-o", report, status=1)
            self.assertIn("can wait for ever", report.read_text())
            if form == "junit":
                self.assertTrue(ElementTree.parse(report).findall(".//failure"))

    def test_a_fix_says_what_its_proof_assumes(self):
        site = self.site(LONGER + "JobSubmitPlugins=lua\n",
                         policy="version: 1\nworkload: {max_nodes: 2}\n")
        words = [site, "--property", "starvation"]
        (fix,) = self.json("check", *words)["findings"][0]["fixes"]
        self.assertEqual(fix["verdict"], "proved")
        for name in ("stays-first", "exact-estimates", "max-nodes", "not modelled"):
            self.assertIn(name, [text.split(": ")[0] for text in fix["assumptions"]])
        for form in ("text", "markdown", "html"):
            report = " ".join(self.sverify("check", *words, "--format", form).stdout.split())
            self.assertIn("; assumes stays-first, ", report)
            self.assertIn("batches of job ends", report)

    @needs("patch")
    def test_a_fix_applies_and_removes_its_finding(self):
        for case in ("examples/grpnodes", "tests/cases/m08-beyond-window",
                     "tests/cases/m23-overrun"):
            with self.subTest(case):
                site = shutil.copytree(ROOT / case, self.folder() / "site")
                words = ["--slurm-version", "22.05"]
                finding = self.json("check", site, *words, status=1)["findings"][0]
                subprocess.run(["patch", "-s", "-p1"], input=finding["fixes"][0]["patch"],
                               text=True, cwd=site, check=True)
                self.assertEqual(ids(self.json("check", site, *words)["findings"]), [])

    @needs_shared
    def test_real_changes(self):
        def report(name, status):
            pair = SHARED / "changes" / name
            return self.json("diff", pair / "before", pair / "after", status=status)
        window = ["starvation-backfill-window"]
        self.assertEqual(ids(report("elcapitan-longer-maxtime", 1)["added"]), window)
        self.assertEqual(ids(report("diku-backfill-tuning", 0)["removed"]), window)
        self.assertEqual(report("shine-refactor-default", 0)["changes"], [])


if __name__ == "__main__":
    unittest.main()
