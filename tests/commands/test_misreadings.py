"""Input that is easy to misread: it gets Slurm's meaning, or a warning."""

import shutil
import unittest

from support import ROOT, CommandTest

CONF = """# sverify: slurm-version 22.05
ClusterName=lab
SlurmctldHost=head
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageEnforce=limits,qos
GresTypes=gpu
Licenses=Matlab:2
NodeName=n[1-2] CPUs=8 RealMemory=32000 Gres=gpu:A100:4
PartitionName=p Nodes=ALL Default=YES MaxTime=60
"""
USERS = "add account a,b\nadd user u Account=a,b\n"
SCRIPT = "#!/bin/bash\nsacctmgr -i add account a\nsacctmgr -i add user u account=a\n"


def trace(flags):
    return f'until: 100\njobs:\n  - {{name: j, at: 0, user: u, sbatch: "{flags}"}}\n'


class Requests(CommandTest):
    """The fates are those that Slurm 22.05 gives."""

    def fate(self, flags, conf="", commands=""):
        case = self.site(CONF + conf, USERS + commands, trace=trace(flags))
        return self.json("simulate", case)["jobs"][0]

    def test_tres_limits_hold_in_any_letter_case(self):
        for spell in (str, str.lower, str.upper):
            for tres, flag, reason in (("gres/gpu:A100", "--gres=gpu:A100", "QOSMaxGRESPerJob"),
                                       ("license/Matlab", "-L Matlab", "QOSMaxLicensePerJob")):
                site = (f"AccountingStorageTRES={spell(tres)}\n",
                        f"modify qos normal set MaxTRESPerJob={spell(tres)}=1\n")
                with self.subTest(spell(tres)):
                    self.assertIsNotNone(self.fate(flag + ":1", *site)["start"])
                    self.assertEqual(self.fate(flag + ":2", *site)["reasons"][-1][1], reason)

    def test_findings_do_not_depend_on_letter_case(self):
        def verdicts(spell):
            site = self.site(
                spell(CONF + "AccountingStorageTRES=gres/gpu,gres/gpu:A100,license/Matlab\n"),
                USERS + "modify account a set GrpTRES=gres/gpu:a100=2,license/matlab=1\n")
            report = self.json("check", site, status=(0, 1))
            return sorted(finding["id"].lower() for finding in report["findings"])

        self.assertEqual(verdicts(str), verdicts(
            lambda text: text.replace("A100", "a100").replace("Matlab", "matlab")))

    def test_no_job_fits_max_nodes_zero(self):
        job = self.fate("-p z", "PartitionName=z Nodes=ALL MaxNodes=0\n")
        self.assertEqual((job["start"], job["reasons"][-1][1]), (None, "PartitionNodeLimit"))

    def test_named_nodes_are_cut_to_the_tasks(self):
        for flags in ("-w n[1-2] -n1", "-w n[1-2] -N2 -n1"):
            self.assertEqual(self.fate(flags)["nodes"], "n1")

    def test_refusals(self):
        self.assertIn("Invalid --nice value", self.fate("--nice=-5")["rejection"])
        self.assertIn("Invalid license specification", self.fate("-L Matlab*2")["rejection"])

    def test_a_misspelt_what_if_is_named(self):
        case = self.site(CONF, USERS, trace=trace(""))
        self.assertRegex(self.sverify("simulate", case, "--set", "qos.nromal.MaxJobs=0").stderr,
                         "no QOS nromal.*did you mean normal")
        for target, message in (("account.zz", "no account zz"), ("user.uu", "no user uu"),
                                ("user.u/zz", "no user u in zz")):
            self.assertIn(message, self.refused("simulate", case, "--set", target + ".MaxJobs=0"))
        self.assertEqual(self.sverify("simulate", case, "--set", "user.U/a.MaxJobs=0").stderr, "")


class Files(CommandTest):
    def show(self, files, status=0):
        folder = self.folder({"slurm.conf": CONF, **files})
        return self.sverify("show", folder, "--user", "u", status=status)

    def warnings(self, files, status=0):
        folder = self.folder({"slurm.conf": CONF, **files})
        return self.sverify("show", folder, status=status).stderr

    def test_another_script_is_unknown(self):
        for line in ("source ./limits.sh", ". limits", "./limits.sh", "sudo bash limits.sh"):
            self.assertRegex(self.warnings({"sacctmgr.sh": SCRIPT + line}),
                             ":4: warning: .*left out")
        self.assertEqual(self.warnings({"sacctmgr.sh": SCRIPT + "chmod +x limits.sh"}), "")

    def test_variables_keep_to_their_scope(self):
        modify = "sacctmgr -i modify account a set GrpJobs=$N\n"
        shown = self.show({"sacctmgr.sh": SCRIPT + "N=333; N=444 " + modify}).stdout
        self.assertRegex(shown, r"GrpJobs\W+333")
        result = self.show({"sacctmgr.sh": SCRIPT + "N=333; ( N=444 ); " + modify})
        self.assertIn("left out", result.stderr)
        self.assertNotRegex(result.stdout, r"GrpJobs\W+444")

    def test_a_change_for_another_cluster_is_left_out(self):
        for words in ("cluster=other set GrpJobs=777", "set GrpJobs=777 cluster=other"):
            result = self.show({"sacctmgr.txt": f"{USERS}modify account a {words}\n"})
            self.assertRegex(result.stderr, ":3: warning: .*left out")
            self.assertNotRegex(result.stdout, r"GrpJobs +777")

    def test_a_deleted_default_account_is_named(self):
        self.assertIn("user u is deleted from their default account",
                      self.warnings({"sacctmgr.txt": USERS + "delete user u account=a\n"}))

    def test_listings_that_disagree(self):
        dump = "Cluster - 'lab'\nParent - 'root'\nAccount - 'a':GrpJobs={}\n".format
        table = "Name|MaxJobsPU\nnormal|{}\n".format
        for form, message in ((dump, "sacctmgr-1 is another dump"),
                              (table, "MaxJobsPU=2 here, but 1 at sacctmgr-1:2")):
            self.assertIn(message, self.warnings({"sacctmgr-1": form(1), "sacctmgr-2": form(2)}))
            self.assertNotIn("current one",
                             self.warnings({"sacctmgr-1": form(1), "sacctmgr-2": form(1)}))

    def test_what_a_spreadsheet_adds_is_no_silent_qos(self):
        table = "Name,Priority\nnormal,1\n"
        self.assertIn(":3: warning: this row is read as qos total",
                      self.warnings({"sacctmgr.csv": table + "Total,1\n"}))
        for text in (table + '"two\nlines",1\n', '{"qos": [{"name": "two\\nlines"}]}'):
            self.assertIn("line break", self.warnings({"sacctmgr-qos": text}, status=2))

    def test_a_copy_that_hides_an_included_file(self):
        named = self.folder({"more.conf": "KillWait=5\n"}) / "more.conf"
        conf = {"slurm.conf": f"{CONF}Include {named}\n", "sacctmgr.txt": USERS}
        self.assertIn("exists and differs", self.warnings({**conf, "more.conf": "KillWait=6\n"}))
        self.assertEqual(self.warnings({**conf, "more.conf": "KillWait=5\n"}), "")

    def test_minutes_that_look_like_days(self):
        for key in ("PriorityMaxAge", "PriorityDecayHalfLife"):
            for value, warns in (("7", True), ("59", True), ("60", False), ("7:00", False)):
                conf = f"{CONF}PriorityType=priority/multifactor\n{key}={value}\n"
                self.assertEqual("counts minutes" in self.warnings({"slurm.conf": conf}), warns)

    def test_a_snapshot_takes_sshare_by_name(self):
        folder = self.folder()
        for name in ("scontrol-show-node.txt", "scontrol-show-partition.txt", "sshare-a-l.txt"):
            shutil.copy(ROOT / "tests" / "samples" / "22.05" / name, folder)
        self.assertIn("sshare-a-l.txt", self.sverify("show", folder).stdout)


class Changes(CommandTest):
    def test_diff_tells_each(self):
        base = {"slurm.conf": CONF + "JobSubmitPlugins=lua\n", "sacctmgr.txt": USERS}
        for name, text, old, new, message in (
                ("sacctmgr.txt", USERS + "modify user u set DefaultAccount={}\n", "a", "b",
                 "DefaultAccount a -> b"),
                ("sacctmgr.txt", USERS + "modify user where qos=normal set MaxJobs={}\n", 1, 50,
                 "MaxJobs=50: added"),
                ("slurm.conf", CONF + "PartitionName=q Nodes=n1 AllocNodes={}\n", "x", "y",
                 "AllocNodes x -> y"),
                ("job_submit.lua", "-- {}\n", "old", "new", "job_submit.lua: checksum")):
            sides = [self.folder({**base, name: text.format(value)}) for value in (old, new)]
            with self.subTest(message):
                changes = self.json("diff", *sides, status=(0, 1))["changes"]
                self.assertIn(message, "\n".join(change["message"] for change in changes))


if __name__ == "__main__":
    unittest.main()
