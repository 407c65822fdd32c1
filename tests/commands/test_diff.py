"""`diff`, and the fixes that come with findings."""

import json
import re
import resource
import shutil
import subprocess
import sys
import unittest
from urllib.parse import unquote
from xml.etree import ElementTree

import yaml

from support import ROOT, SHARED, CommandTest, needs, needs_shared, needs_slurm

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


def settings(report):
    return [change["message"] for change in report["changes"] if not change["job"]]


class Diff(CommandTest):
    def repository(self, files):
        folder = self.folder(files)
        for words in (["init", "-q"], ["add", "."],
                      ["-c", "user.name=t", "-c", "user.email=t@t", "commit", "-qm", "1"]):
            subprocess.run(["git", *words], cwd=folder, check=True)
        return folder

    def diff_files(self, conf, name, old, new):
        """Of one file beside the same slurm.conf."""
        sides = [self.folder({"slurm.conf": conf, name: text}) for text in (old, new)]
        return self.json("diff", *sides, "--property", "limits", "--fail-on", "never")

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
                self.assertEqual(sum(not each["job"] for each in report["changes"]), 1)

    def test_enforcing_wckeys_is_a_change(self):
        report = self.diff(ENFORCED, ENFORCED.replace("=limits", "=limits,WCKeys"))
        self.assertEqual(settings(report), ["AccountingStorageEnforce=wckeys unset -> on"])

    def test_what_users_notice_comes_with_a_job(self):
        shorter = self.diff(CONF, CONF.replace("MaxTime=60", "MaxTime=30"))
        self.assertIn("`sbatch -p urgent -t 60` ran, and is now refused", self.told(shorter))
        tier = CONF.replace("MaxTime=60", "MaxTime=60 PriorityTier=2")
        self.assertIn("`sbatch -p urgent` now goes before `sbatch -p batch`",
                      self.told(self.diff(CONF, tier)))
        preempt = tier + "PreemptType=preempt/partition_prio\nPreemptMode=CANCEL\n"
        self.assertIn("`sbatch -p batch` can now be preempted by `sbatch -p urgent`",
                      self.told(self.diff(tier, preempt, "--fail-on", "never")))

    def test_the_solver_finds_each_sort_of_request_that_is_lost(self):
        rich = CONF.replace("CPUs=4 RealMemory=4000", "CPUs=8 RealMemory=9000 Features=avx")
        rich = rich.replace("PartitionName=urgent", "#") + "Licenses=x:1\n"
        poor = CONF.replace("PartitionName=urgent", "#").replace("Nodes=n[1-2]", "Nodes=n1")
        told = self.told(self.diff(rich, poor, "--fail-on", "never"))
        for flags in ("-c8", "-N2", r"--mem[= ]\w+", "-C avx", "-L x(:1)?"):
            self.assertRegex(told, f"`sbatch {flags}` ran, and is now refused")

    def test_a_job_between_two_limits_is_found(self):
        def limited(cpus):
            return self.site(ENFORCED.replace("n[1-2]", "n[1-9]"),
                             f"add account a MaxTRESPerJob=cpu={cpus}\nadd user u account=a\n")
        told = self.told(self.json("diff", limited(23), limited(22), "--property", "limits"))
        self.assertRegex(told, r"-n23` by u ran, and now pends for ever \(AssocMaxCpuPerJobLimit")

    def test_a_new_default_partition_catches_a_long_job(self):
        moved = CONF.replace(" Default=YES", "").replace("MaxTime=60", "MaxTime=60 Default=YES")
        told = self.told(self.diff(CONF, moved))
        self.assertIn("`sbatch -t 12:00:00` ran, and is now refused", told)
        self.assertIn("batch and a limit of 12 hours, and now gets partition urgent", told)

    def test_who_loses_access_is_named(self):
        accounts = "add account a,b\nadd user u,v account=a\nadd user w account=b\n"
        closed = ENFORCED.replace("MaxTime=60", "MaxTime=60 AllowAccounts=a")
        moved = accounts.replace("u,v", "u").replace("user w", "user v,w")
        told = self.told(self.json("diff", self.site(closed, accounts), self.site(closed, moved)))
        self.assertIn("`sbatch -p urgent` by v ran, and is now refused", told)
        self.assertNotRegex(told, "by [uw]")
        self.assertIn("`sbatch -p urgent` ran, and is now refused",
                      self.told(self.diff(ENFORCED, closed)))
        group = CONF.replace("MaxTime=60", "MaxTime=60 AllowGroups=staff")
        self.assertIn("`sbatch -p urgent` from outside AllowGroups ran, and is now refused",
                      self.told(self.diff(CONF, group)))

    def test_an_order_that_turns_on_size_is_found(self):
        by_size = CONF + "PriorityType=priority/multifactor\nPriorityWeightJobSize=1000\n"
        told = self.told(self.diff(by_size, by_size + "PriorityFavorSmall=YES\n",
                                   "--fail-on", "never"))
        self.assertRegex(told, r"`sbatch -p batch` now goes before `sbatch -p batch -[cN]\d`")

    def test_a_setting_that_is_not_modelled_belongs_to_its_partition(self):
        def report(old, new):
            return self.diff(old, new, "--property", "limits")["changes"]
        first, second = (CONF.replace(time, time + " AllocNodes=h")
                         for time in ("12:00:00", "MaxTime=60"))
        self.assertEqual(len(report(first, second)), 2)
        both = first.replace("MaxTime=60", "MaxTime=60 AllocNodes=h")
        self.assertEqual(report(both, "PartitionName=DEFAULT AllocNodes=h\n" + CONF), [])

    def test_a_promise_stays_while_its_trace_breaks_it(self):
        policy = self.folder({"p.yaml": "version: 1\npromises:\n- {name: cap, jobs: "
                              "{partition: batch}, per: user, holds_at_most: {cpu: 4}}\n"})
        report = self.diff(CONF, CONF + "KillWait=20\n", "--policy", policy / "p.yaml",
                           "--property", "cap")
        self.assertEqual((len(report["kept"]), report["removed"]), (1, []))

    def test_a_file_that_stops_slurmctld_is_said_to(self):
        old = self.site(CONF)
        broken = self.site(CONF.replace("urgent Nodes=n[1-2]", "urgent Nodes=n[1-3]"))
        self.assertIn("slurmctld would not start", self.refused("diff", old, broken))
        dropped = self.site(CONF.replace("cons_tres", "cons_res"))
        text = self.sverify("diff", dropped, dropped, "--old-slurm-version", "22.05",
                            "--slurm-version", "23.11", "--property", "limits", status=1).stdout
        self.assertIn("slurmctld 23.11 would not start", text)

    def test_only_new_warnings_are_shown(self):
        old = CONF + "FastSchedule=1\nPriorityWeightAge=5\n"
        run = self.sverify("diff", self.site(old), self.site(old + "PriorityMaxAge=7\n"),
                           "--property", "limits")
        self.assertNotIn("FastSchedule", run.stderr)
        self.assertIn("counts minutes", " ".join(run.stdout.split()))

    def test_a_refactor_makes_no_old_warning_new(self):
        old = CONF + "KillWait=1\nKillWait=2\nPriorityUsageResetPeriod=HOURLY\n"
        new = self.folder({"slurm.conf": "Include rest.conf\n",
                           "rest.conf": "#\n" + old.replace("PriorityUsage", "priorityusage")})
        run = self.sverify("diff", self.site(old), new, "--property", "limits")
        self.assertEqual(run.stderr, "")

    def test_names_stay_text(self):
        name, account = "<b>&|'`x", "<i>&|'"
        accounts = f'add account "{account}"\nadd user u,v account="{account}"\n'
        folder = self.folder({
            f"{side}/{file}": text for side, conf in (("old", ENFORCED), ('a "<u>" &|', LONGER))
            for file, text in (("sacctmgr.txt", accounts),
                               ("slurm.conf", conf.replace("batch", name)))})
        reports = {form: self.sverify("diff", "old", 'a "<u>" &|', "--format", form, "--property",
                                      "starvation", cwd=folder, status=1).stdout
                   for form in ("text", "json", "sarif", "junit", "markdown", "html")}
        self.assertIn(f"partition {name}: MaxTime", reports["text"])
        victim = json.loads(reports["json"])["added"][0]["victim"]
        self.assertEqual((victim["partition"], victim["account"]), (name, account))
        place = json.loads(reports["sarif"])["runs"][0]["results"][0]["locations"][0]
        self.assertEqual(unquote(place["physicalLocation"]["artifactLocation"]["uri"]),
                         'a "<u>" &|/slurm.conf')
        self.assertIn(name, ElementTree.fromstring(reports["junit"]).find(".//failure").text)
        prose = re.sub(r"(?<![`\\])(`+)(?!`).*?(?<!`)\1(?!`)", "", reports["markdown"], flags=re.S)
        self.assertNotRegex(prose, r"(?<!\\)<[biu]>")
        self.assertNotRegex(reports["html"], "<[biu]>")

    def test_a_write_that_fails_halfway_leaves_nothing(self):
        def small_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (40, 40))
        old, new = self.site(CONF), self.site(LONGER)
        for words in (["diff", old, new, "-o"], ["diff", old, new, "--save-traces"],
                      ["check", new, "--accept-current", "known", "-o"]):
            folder = self.folder()
            self.refused(*words, folder / "out", "--property", "starvation",
                         preexec_fn=small_files)
            self.assertEqual([path for path in folder.rglob("*") if path.is_file()], [])

    def test_an_acceptance_survives_moved_lines_and_added_nodes_until_it_ends(self):
        words = ["--property", "starvation"]
        entries = self.sverify("check", self.site(LONGER), *words, "--accept-current", "known")
        (entry,) = yaml.safe_load(entries.stdout)["accept"]
        grown = "# moved\n\n" + LONGER.replace("n[1-2]", "n[1-5]")
        for until, status in (("2999-01-01", 0), ("2001-01-01", 1)):
            policy = yaml.safe_dump({"version": 1, "accept": [{**entry, "until": until}]})
            run = self.sverify("diff", self.site(CONF), self.site(grown, policy=policy), *words,
                               status=status)
            self.assertEqual("ended on" in run.stderr, status == 1)
        mended = self.sverify("diff", self.site(grown), self.site(CONF, policy=policy))
        self.assertIn("there is no finding", mended.stderr)

    def test_a_change_to_a_maui_site_comes_with_a_qsub(self):
        old, new = (self.folder({"maui.cfg": "BACKFILLPOLICY FIRSTFIT\n", "nodes": nodes})
                    for nodes in ("n1 np=8\nn2 np=8\n", "n1 np=4\nn2 np=4\n"))
        told = self.told(self.json("diff", old, new, "--fail-on", "never"))
        self.assertRegex(told, r"`qsub .*ppn=8` ran, and (is )?now")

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
        repository = self.repository({"etc/slurm.conf": CONF,
                                      ".gitattributes": "*.conf export-ignore\n"})
        (repository / "etc/slurm.conf").write_text(LONGER)
        for old, new, cwd in [("git:HEAD", "etc", repository),
                              ("git:HEAD", ".", repository / "etc"),
                              ("git:HEAD:etc/slurm.conf", "slurm.conf", repository / "etc")]:
            self.assertEqual(ids(self.json("diff", old, new, cwd=cwd, status=1)["added"]),
                             ["starvation-backfill-window"])
        for old in ("git:nothing", "git:HEAD:elsewhere", "git:--output=x"):
            self.sverify("diff", old, "etc", cwd=repository, status=2)

    @needs("git")
    def test_a_revision_has_its_own_accounting_data(self):
        accounts = "add account a\nadd user u,v account=a\n"
        repository = self.repository({"etc/slurm.conf": ENFORCED, "db/accounts": accounts})
        (repository / "db/accounts").write_text(accounts + "modify account a set GrpNodes=2\n")
        words = ["diff", "git:HEAD", "etc", "--accounting", "db/accounts", "--property", "limits"]
        self.assertEqual(settings(self.json(*words, cwd=repository)),
                         ["account a: GrpTRES unset -> node=2"])
        self.assertEqual(
            self.json(*words, "--old-accounting", "db/accounts", cwd=repository)["changes"], [])

    @needs("git")
    def test_sarif_of_a_revision_points_into_the_checkout(self):
        for name in ("slurm.conf", "etc/slurm.conf"):
            repository = self.repository({name: LONGER})
            report = self.sverify("diff", self.site(CONF), f"git:HEAD:{name}", "--format", "sarif",
                                  "--property", "starvation", cwd=repository, status=1).stdout
            self.assertEqual(set(re.findall(r'"uri": "(.*)"', report)), {name})

    def test_a_setting_says_the_default_that_it_leaves(self):
        old = CONF.replace(" Default=YES", "")
        new = CONF.replace("CPUs=4", "CPUs=4 Sockets=2 CoresPerSocket=2") + "KillWait=20\n"
        self.assertEqual(settings(self.diff(old, new, "--property", "limits")),
                         ["KillWait 30 -> 20",
                          "nodes n[1-2]: CoresPerSocket 1 -> 2; Sockets 4 -> 2",
                          "partition batch: Default NO -> YES"])

    def test_the_first_setting_of_qos_normal_adds_no_qos(self):
        report = self.diff_files(ENFORCED, "sacctmgr.txt", "add account a\n",
                                 "add account a\nmodify qos normal set MaxWall=60\n")
        self.assertEqual(settings(report), ["qos normal: MaxWall unset -> 01:00:00"])

    def test_a_lost_proof_is_said(self):
        run = self.sverify("diff", self.site(CONF), self.site(ENFORCED), "--property", "never-runs")
        self.assertIn("; no longer proved: never-runs\n", run.stdout)

    def test_names_with_spaces_hide_no_change(self):
        def named(conf):
            return conf.replace("=batch", '="a b"').replace("=urgent", '="a c"')
        report = self.diff(named(CONF), named(LONGER), status=1)
        self.assertEqual(settings(report), ["partition a b: MaxTime 12:00:00 -> 3-00:00:00"])
        users = "add account 'x y','x z'\nadd user u account='x y','x z'\n"
        limit = "modify user u where account='x y' set MaxJobs=1\n"
        self.assertEqual(settings(self.diff_files(ENFORCED, "sacctmgr.txt", users, users + limit)),
                         ["user u in x y: MaxJobs unset -> 1"])

    def test_an_account_without_users_is_compared_like_any_other(self):
        def changed(old, new):
            sides = (f"add account a\nadd account e {words}\n" for words in (old, new))
            return settings(self.diff_files(ENFORCED, "sacctmgr.txt", *sides))
        self.assertEqual(changed("", "Parent=a"), ["account e: Parent unset -> a"])
        self.assertEqual(changed("", "Fairshare=9"), ["account e: Fairshare unset -> 9"])
        self.assertEqual(changed("GrpCPUs=4", "grptres=cpu=4"), [])

    def test_who_leaves_a_group_is_named(self):
        conf = CONF.replace("MaxTime=60", "MaxTime=60 AllowGroups=g")
        self.assertEqual(self.diff_files(conf, "groups.txt", "g a b", "g b a")["changes"], [])
        report = self.diff_files(conf, "groups.txt", "g a b", "g a")
        self.assertIn("`sbatch -p urgent` by b ran, and is now refused", self.told(report))
        self.assertEqual(settings(report), ["member b of g: removed"])

    def test_files_beside_slurm_conf_are_compared_but_for_their_layout(self):
        gpus = CONF.replace("CPUs=4", "CPUs=4 Gres=gpu:2") + "GresTypes=gpu\n"
        one, two = "Name=gpu File=/dev/a Cores=0-1\n", "Name=gpu File=/dev/b Cores=2-3\n"
        switch = "SwitchName=s Nodes=n[1-2]\n"
        for conf, name, old, same, other, said in [
                (gpus, "gres.conf", one + two, two + one, one + two.replace("2-3", "0-1"), "cores"),
                (gpus, "gres.conf", "Name=gpu Count=2", "#\nName=gpu Count=2", "Name=gpu", "drain"),
                (CONF + "TopologyPlugin=topology/tree\n", "topology.conf", switch, "#\n" + switch,
                 switch.replace("[1-2]", "1"), "topology.conf"),
                (CONF + "JobSubmitPlugins=lua\n", "job_submit.lua", "a()\n", "\r\n a()\r\n",
                 "--[[\na()\n--]]\n", "job_submit.lua")]:
            with self.subTest(said):
                self.assertEqual(self.diff_files(conf, name, old, same)["changes"], [])
                self.assertIn(said, settings(self.diff_files(conf, name, old, other))[0])

    def test_a_new_least_size_is_noticed(self):
        told = self.told(self.diff(CONF, CONF.replace("MaxTime=60", "MaxTime=60 MinNodes=2")))
        self.assertIn("`sbatch -p urgent -N1` ran, and is now refused", told)
        self.assertIn("`sbatch -p urgent` got 1 node, and now gets 2 nodes", told)

    def test_an_old_finding_that_spreads(self):
        other = LONGER + "NodeName=m[1-2] CPUs=4\nPartitionName=other Nodes=m[1-2] MaxTime="
        self.assertEqual(ids(self.diff(other + "60\n", other + "3-0\n", status=1)["added"]),
                         ["starvation-backfill-window"])
        self.assertIn("jobs in other (new) may meet the kept finding starvation-backfill-window",
                      settings(self.diff(LONGER, other + "3-0\n")))

    def test_a_new_reason_not_to_start_fails_without_a_given_release(self):
        stated = CONF + "# sverify: slurm-version 24.05\n"
        accounts = "add account a\nadd user u account=a\n"
        for old, new in [(CONF, CONF.replace("SlurmctldHost=h\n", "")),
                         (stated, CONF.replace("cons_tres", "cons_res")),
                         (stated, stated.replace("cons_tres", "cons_res")),
                         (ENFORCED, ENFORCED.replace("MaxTime=60", "MaxTime=60 QOS=typo"))]:
            with self.subTest(new):
                data = accounts if old == ENFORCED else None
                before, after = self.site(old, data), self.site(new, data)
                words = ["--property", "limits", "--format", "markdown"]
                report = self.sverify("diff", before, after, *words, status=1).stdout
                self.assertRegex(report.splitlines()[2], r"^\*\*error:\*\* slurmctld .* not start")
                self.sverify("diff", after, after, *words)

    def test_sides_that_both_state_a_release_are_an_upgrade(self):
        old, new = (f"{CONF}# sverify: slurm-version {each}\n" for each in ("22.05", "24.05"))
        self.assertIn("Slurm 22.05 -> 24.05", settings(self.diff(old, new, "--property", "limits")))

    def test_warnings_reach_a_pull_request(self):
        run = self.sverify("diff", self.site(ENFORCED, "add account a\n"),
                           self.site("\ufeff" + ENFORCED), "--property", "limits",
                           "--format", "markdown")
        self.assertRegex(run.stdout, r"\*\*warning:\*\* .*byte-order mark")
        self.assertIn("only the old side has accounting data", run.stderr)

    @needs("patch")
    def test_a_patch_applies_as_each_format_prints_it(self):
        conf = LONGER.encode() + b"SchedulerParameters=bf_continue\n"
        group = b"add account 'a b' GrpNodes=2\nadd user u,v account='a b'\nquit\n"
        for files in [{"s/slurm.conf": conf.replace(b" ", b"\t")},
                      {"s/slurm.conf": conf.replace(b"\n", b"\r\n")},
                      {"s/slurm.conf": conf.rstrip()},
                      {"s/slurm.conf": conf + b"# caf\xe9\nKillWait=20\n"},
                      {"s/real": conf},
                      {"s/slurm.conf": "Include ../rest\n", "rest": conf},
                      {"s/slurm.conf": ENFORCED.replace("n[1-2]", "n[1-4]"),
                       "s/sacctmgr.txt": group}]:
            for form in ("json", "text", "markdown"):
                with self.subTest(files=files, form=form):
                    top = self.folder(files)
                    if "s/real" in files:
                        (top / "s/slurm.conf").symlink_to("real")
                    words = ["check", top / "s", "--property", "starvation"]
                    self.sverify(*words, "-v", "--format", form, "-o", top / "out", status=1)
                    patch = (top / "out").read_bytes()
                    if form == "json":
                        patch = json.loads(patch)["findings"][0]["fixes"][0]["patch"].encode()
                    advice = re.search(rb"use patch -p1 (-d \S+)", patch)
                    self.assertEqual(bool(advice), "rest" in files)
                    where = advice[1].split() if advice else []
                    subprocess.run(["patch", "-sfp1", "--fuzz=0", *where], input=patch,
                                   cwd=top / "s", check=True, stdout=subprocess.PIPE)
                    self.sverify(*words)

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

    @needs_slurm
    @needs("patch")
    def test_on_real_slurm_a_fix_spares_the_victim(self):
        done = subprocess.run([sys.executable, "-B", ROOT / "bench/fixes.py", "m01-group-limit",
                               "p02-victim-owns-node"], capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertIn("2 cases", done.stdout)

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
