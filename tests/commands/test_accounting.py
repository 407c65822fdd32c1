"""Accounting data in each of its forms, seen through `sverify show`."""

import csv
import io
import json
import random
import unittest

from support import ROOT, SHARED, CommandTest, needs_shared

SAMPLES = ROOT / "tests" / "samples"
INPUT = SAMPLES / "input"
EDGE = SAMPLES / "edge"
JOBS = [("alice", "physics", "high", "cpu"), ("alice", "ml", "normal", "gpu"),
        ("bob", "physics", "scavenger", "scavenge"), ("carol", "chemistry", "normal", "cpu"),
        ("dave", "ml", "high", "gpu"), ("erin", "ml", "normal", "debug")]


def limits(entry):
    return {limit["name"] + (":" + limit["tres"] if limit["tres"] else ""): limit["value"]
            for limit in entry["limits"]}


def settings(entry):
    dropped = ("location", "users", "raw_usage")
    return {**{key: entry[key] for key in entry if key not in dropped},
            "limits": limits(entry) if "limits" in entry else None}


def meaning(shown):
    """Every QOS, account and association by its name, without where it is written."""
    result = {"qos " + qos["name"]: settings(qos) for qos in shown["qos"]}
    for account in shown["accounts"]:
        result[account["name"]] = settings(account)
        for user in account["users"]:
            name = "/".join(filter(None, (account["name"], user["name"], user["partition"])))
            result[name] = settings(user)
    return result


def options(paths):
    return [word for path in paths for word in ("--accounting", path)]


class AccountingTest(CommandTest):
    def paths(self, *sources):
        """A file for each source, which is a path, text or bytes."""
        return [self.folder({"data": source}) / "data" if isinstance(source, (str, bytes))
                else source for source in sources]

    def run_show(self, *sources, **keywords):
        first, *rest = self.paths(*sources)
        return self.sverify("show", first, *options(rest), "--format", "json", **keywords)

    def shown(self, *sources):
        return json.loads(self.run_show(*sources).stdout)

    def read(self, *sources):
        return meaning(self.shown(*sources))

    def unknown(self, *sources):
        values = self.shown(*sources)["accounting"]["unknown_values"]
        return [(value["line"], value["setting"]) for value in values]

    def error(self, *sources):
        return self.run_show(*sources, status=2, timeout=30).stderr


class Forms(AccountingTest):
    def setUp(self):
        self.site = self.folder({path.name: path.read_bytes() for path in INPUT.glob("*.conf")})

    def effective(self, *paths):
        found = set()
        for job in JOBS:
            words = [word for pair in zip(("--user", "--account", "--qos", "--partition"), job)
                     for word in pair]
            answer = self.json("show", self.site, *options(paths), *words)["effective"]
            found |= {(job, limit["text"], limit["counted_over"], limit["set_on"])
                      for limit in answer["limits"]}
        return found

    def test_each_form_gives_the_limits_of_the_commands(self):
        expected = self.effective(INPUT / "sacctmgr.txt")
        self.assertIn((JOBS[3], "GrpTRES=cpu=256", "account science", "account science"), expected)
        forms = [["26.05/sacctmgr-dump.cfg"],
                 ["26.05/sacctmgr-show-qos.json", "26.05/sacctmgr-show-assoc.json"]]
        for release in ("22.05", "26.05"):
            forms += [[f"{release}/{name}" for name in names] for names in (
                ["sacctmgr-dump.cfg", "sacctmgr-show-qos.txt"],
                ["sacctmgr-dump.cfg", "sacctmgr-show-qos.parsable.txt"],
                ["sacctmgr-show-assoc.parsable2.txt", "sacctmgr-show-qos.parsable2.txt",
                 "sshare-a-l.txt"],
                ["scontrol-show-assoc_mgr.txt"], ["scontrol-show-assoc_mgr.oneliner.txt"])]
        for names in forms:
            with self.subTest(names):
                self.assertEqual(self.effective(*(SAMPLES / name for name in names)), expected)

    def test_a_table_lacks_only_what_it_does_not_show(self):
        expected = self.effective(INPUT / "sacctmgr.txt")
        for release in ("22.05", "26.05"):
            for form, lost in ((".parsable.txt", {"science"}), (".txt", {"science", "ml"})):
                paths = [SAMPLES / release / f"sacctmgr-show-{of}{form}" for of in ("qos", "assoc")]
                found = self.effective(*paths)
                self.assertLess(found, expected)
                self.assertEqual({row[2].split()[1] for row in expected - found}, lost)
                self.assertIn("Parent", [setting for _, setting in self.unknown(*paths)])

    def test_all_forms_together_in_any_order(self):
        expected = self.read(INPUT / "sacctmgr.txt")
        for release in ("22.05", "26.05"):
            paths = sorted(path for pattern in ("sacctmgr-dump*", "*-qos*", "*-assoc*", "sshare*")
                           for path in (SAMPLES / release).glob(pattern))
            for seed in range(4):
                random.Random(seed).shuffle(paths)
                shown = self.shown(*paths)
                self.assertEqual(meaning(shown), expected)
                self.assertEqual(shown["accounting"]["unknown_values"], [])

    def test_commands_end_where_real_sacctmgr_ended(self):
        ours = self.read(EDGE / "sacctmgr-commands.txt")
        # The listings of 22.05 do not show these.
        for name in ("GrpJobsAccrue", "MaxJobsAccruePerUser", "MaxJobsAccruePerAccount",
                     "MinPrioThreshold", "MaxTRESRunMinsPerUser:cpu"):
            del ours["qos all"]["limits"][name]
        ours["qos all"]["limit_factor"] = None
        del ours["b/dee"]["limits"]["MinPrioThreshold"]
        real = self.read(EDGE / "sacctmgr-dump.cfg", EDGE / "sacctmgr-show-qos.parsable2.txt")
        self.assertEqual(ours, real)
        tree = self.read(EDGE / "sacctmgr-show-assoc.tree.txt")
        for name in (name for name in ours if not name.startswith("qos ")):
            for key in ("qos", "shares", "parent"):
                self.assertEqual(tree[name].get(key), ours[name].get(key), name)

    def test_usage(self):
        for name in ("22.05/sshare-a-l.txt", "22.05/sshare-a-l.parsable2.txt", "26.05/sshare.json",
                     "26.05/scontrol-show-assoc_mgr.txt"):
            shown = self.shown(SAMPLES / "22.05/sacctmgr-dump.cfg", SAMPLES / name)
            ml = next(account for account in shown["accounts"] if account["name"] == "ml")
            self.assertEqual({user["name"]: int(user["raw_usage"]) for user in ml["users"]},
                             {"alice": 33461, "dave": 264372, "erin": 113141}, name)

    def test_without_a_header(self):
        for release in ("22.05", "26.05"):
            for path in (SAMPLES / release).glob("sacctmgr-show-[qa]*.parsable*"):
                self.assertEqual(self.read(path.read_text().split("\n", 1)[1]), self.read(path))
        self.assertIn("with its header", self.refused(
            "show", self.site, *options(self.paths("high|100|4\n"))))

    def test_a_dump_of_22_05_defines_no_qos(self):
        shown = self.shown(SAMPLES / "22.05/sacctmgr-dump.cfg")
        self.assertEqual([qos["defined"] for qos in shown["qos"]], [False, False])
        self.assertFalse(shown["accounting"]["qos_known"])

    def test_dump_fields(self):
        read = self.read("""
            Cluster - 'c'
            QOS - 'q':PreemptExemptTime=90:GraceTime=30:MaxWallDurationPerJob=90
            Account - 'a':Description='Bob's: lab':GrpTRES=gres/gpu:a100=2,cpu=4:\\
            MaxJobs=3 # a note
            """)
        self.assertEqual(read["a"]["limits"],
                         {"GrpTRES:gres/gpu:a100": 2, "GrpTRES:cpu": 4, "MaxJobs": 3})
        self.assertEqual(read["qos q"]["preempt_exempt_time_seconds"], 90)
        self.assertEqual(read["qos q"]["limits"], {"MaxWall": 90})

    def test_a_cut_cell_is_unknown(self):
        table = """
            Name          MaxTRES MaxJobsPU
            ----- --------------- ---------
            gpu       gres/gpu=1+         3
            long+           cpu=2
            long+           cpu=9
            """
        self.assertEqual(self.read(table)["qos gpu"]["limits"], {"MaxJobsPerUser": 3})
        self.assertLessEqual({(3, "MaxTRES"), (4, "Name"), (5, "Name")}, set(self.unknown(table)))
        fuller = "Name|MaxTRES\ngpu|gres/gpu=16\nlonger|cpu=2\nlongest|cpu=9\n"
        self.assertEqual(self.read(table, fuller)["qos gpu"]["limits"],
                         {"MaxJobsPerUser": 3, "MaxTRESPerJob:gres/gpu": 16})
        self.assertNotIn("qos long+", self.read(table, fuller))

    def test_several_clusters(self):
        table = "Cluster|Account|User|MaxJobs\nother|a||1\ndemo|a||2\n"
        shown = self.json("show", self.site, *options(self.paths(table)))
        self.assertEqual(meaning(shown)["a"]["limits"], {"MaxJobs": 2})
        self.assertIn("several clusters", self.error(table))


class Commands(AccountingTest):
    def test_origins_keep_the_key_as_written(self):
        account = self.shown("\n\nadd qos q\nadd account ga grpn=80\n")["accounts"][1]
        at = account["limits"][0]["location"]
        self.assertEqual((at["line"], at["setting"], at["text"]),
                         (2, "grpn", "add account ga grpn=80"))

    def test_what_a_list_makes_known(self):
        shown = self.shown("add account a QOS=ghost\nadd user u Account=a\n")
        self.assertEqual({qos["name"]: qos["defined"] for qos in shown["qos"]},
                         {"normal": True, "ghost": False})
        self.assertTrue(shown["accounting"]["associations_known"])
        self.assertFalse(self.shown("add qos q\n")["accounting"]["associations_known"])

    def test_commands_change_what_a_listing_shows(self):
        sources = ["modify account chemistry set MaxJobs=7\n",
                   SAMPLES / "26.05/sacctmgr-show-assoc.json"]
        read = self.read(*sources)
        self.assertEqual(read["chemistry"]["limits"]["MaxJobs"], 7)
        self.assertEqual(read["chemistry/carol"]["limits"], {})

    def test_load(self):
        folder = self.folder({"list": "add qos q\nload old.cfg\nmodify user u set MaxJobs=2\n",
                              "old.cfg": "Cluster - c\nAccount - a\nParent - a\nUser - u:QOS=q\n"})
        user = self.read(folder / "list")["a/u"]
        self.assertEqual((user["qos"], user["limits"]), (["q"], {"MaxJobs": 2}))
        self.assertIn("data:1: error: cannot load 'gone.cfg'", self.error("load gone.cfg\n"))

    def test_delete(self):
        read = self.read("add qos q\nadd account a,b QOS=q,normal\nadd user u Account=a,b\n"
                         "delete account a\nremove qos where name=q\n")
        self.assertEqual(set(read), {"qos normal", "root", "root/root", "b", "b/u"})
        self.assertEqual((read["b/u"]["qos"], read["b/u"]["default"]), (["normal"], True))

    def test_a_script_is_followed_as_far_as_its_text_decides(self):
        script = EDGE / "sacctmgr.sh"
        read = self.read(script)
        self.assertEqual(set(read), {"qos normal", "qos short", "root", "root/root", "bio", "chem",
                                     "bio/bio1", "bio/bio2", "chem/chem1", "chem/chem2"})
        self.assertEqual(read["qos short"]["limits"], {"MaxWall": 120})
        self.assertEqual(read["bio"]["limits"], {"GrpTRES:cpu": 120})
        self.assertEqual([line for line, _ in self.unknown(script)], [19, 22, 24])

    def test_a_script_is_never_guessed_at(self):
        for line in ("[ -f x ] && sacctmgr add qos q", "false || sacctmgr add qos q",
                     "f() { sacctmgr add qos q; }", "echo add qos q | sacctmgr -i",
                     "sacctmgr add qos $(cat name)", "sacctmgr add qos q{1,2}",
                     "ssh head 'sacctmgr add qos q'", "$MANAGER add qos q",
                     "ls | xargs sacctmgr add qos", "n=a; read n; sacctmgr add qos $n",
                     "n=a; if x; then n=b; fi; sacctmgr add qos $n",
                     "for n in a b; do sacctmgr add qos $n; break; done",
                     "case $1 in a) sacctmgr add qos q;; esac",
                     "true; [ -f x ] && { sacctmgr add qos q; }"):
            with self.subTest(line):
                script = f"#!/bin/sh\n{line}\nsacctmgr add qos last\n"
                self.assertEqual(set(self.read(script)), {"qos normal", "qos last"})
                self.assertEqual(self.unknown(script), [(2, "sacctmgr")])

    def test_warns_of_what_sacctmgr_misreads(self):
        for line, warning in (("add qos q GraceTime=05:00", "reads GraceTime=05:00 as 5"),
                              ("add qos q GrpMem=64G", "reads GrpMem=64G as 64"),
                              ("add qos q MaxTRES=mem=1.5T", "drops the fraction"),
                              ("add qos q Flags=NoReserve,Deny", "unknown flag 'Deny'"),
                              ("add qos normal Priority=2", "exists already"),
                              ("modify qos nromal set Priority=2", "never added"),
                              ("add qos q\nmodify qos set q Priority=2", "changes every QOS")):
            self.assertIn(warning, self.run_show(line).stderr)

    def test_a_limit_on_an_untracked_tres_has_no_effect(self):
        site = self.site("ClusterName=c\nSlurmctldHost=h\nNodeName=n\nPartitionName=p Nodes=n\n",
                         "add qos q MaxTRES=gres/gpu=1,cpu=2\n")
        result = self.sverify("show", site, "--qos", "q")
        self.assertIn("sacctmgr.txt:1: warning: gres/gpu is not tracked", result.stderr)
        self.assertIn("cpu=2", result.stdout)
        self.assertNotIn("gres/gpu", result.stdout)


class AsUsersSaveIt(AccountingTest):
    CHANGES = {
        "CRLF": lambda text: text.replace("\n", "\r\n"),
        "byte-order mark": lambda text: "\ufeff" + text,
        "upper case": str.upper,
        "lower case": str.lower,
        "blank rows": lambda text: text.replace("\n", "\n\n"),
        "no final newline": str.rstrip,
        "comment": lambda text: "# Größe: 節点\n" + text,
        "title": lambda text: "Our cluster's accounts, May\n\n" + text,
        "prompt": lambda text: f"[root@head ~]# sacctmgr show qos | cat\n{text}[root@head ~]# \n",
    }

    def test_each_change_gives_the_clean_result(self):
        for name in ("input/sacctmgr.txt", "26.05/sacctmgr-dump.cfg", "22.05/sacctmgr-show-qos.txt",
                     "22.05/sacctmgr-show-assoc.parsable.txt", "26.05/sacctmgr-show-qos.json",
                     "22.05/scontrol-show-assoc_mgr.txt", "22.05/sshare-a-l.txt"):
            clean = self.read(SAMPLES / name)
            for change, apply in self.CHANGES.items():
                if name.endswith("json") and change.endswith("case"):
                    continue
                with self.subTest(name=name, change=change):
                    self.assertEqual(self.read(apply((SAMPLES / name).read_text()).encode()), clean)

    def test_other_separators(self):
        commands = (INPUT / "sacctmgr.txt").read_text()
        self.assertEqual(self.read(commands.replace(" ", "\t")), self.read(commands))
        path = SAMPLES / "22.05/sacctmgr-show-assoc.parsable2.txt"
        for separator in ",;\t":
            text = io.StringIO()
            csv.writer(text, delimiter=separator).writerows(
                line.split("|") for line in path.read_text().splitlines())
            self.assertEqual(self.read(text.getvalue().encode()), self.read(path))

    def test_two_listings_in_one_file(self):
        paths = [SAMPLES / "22.05/sacctmgr-dump.cfg", SAMPLES / "22.05/sacctmgr-show-qos.txt"]
        for order in (paths, paths[::-1]):
            text = "".join(path.read_text() for path in order)
            self.assertEqual(self.read(text.encode()), self.read(*paths))


class BadInput(AccountingTest):
    def test_every_error_is_reported_with_its_line(self):
        errors = self.error("ad qos q\nadd qos a MaxWal1=3\nadd qos b MaxWall=1h\n"
                            "add qos c GrpTRES=gpu=1\nadd user u\nadd qos d Description='open\n"
                            "add account a Preempt=q\n")
        for expected in (":1: error: `ad qos q`", ":2: error: 'MaxWal1'", "did you mean MaxWall?",
                         ":3: error: MaxWall=1h is not a time", ":4: error: GrpTRES=gpu=1",
                         ":5: error: the user is given no account", ":6: error: a quote",
                         ":7: error: 'Preempt' is not a key of an association; set it on a QOS"):
            self.assertIn(expected, errors)

    def test_refusals(self):
        names = ",".join(f"n{number}" for number in range(1000))
        chain = "".join(f"add account a{n + 1} Parent=a{n}\n" for n in range(200))
        loops = "for a in 1 2 3 4 5 6 7 8 9; do " * 12 + "sacctmgr add qos q" + "; done" * 12
        for text, expected in (
                ("add account a\nadd account b Parent=a\nmodify account a set Parent=b", "cycle"),
                ("add account a Parent=a", "cycle"),
                ("add qos a,b\nadd qos c Preempt=a\nmodify qos a set Preempt=b,c", "cycle"),
                ("add qos a GrpJobs=99999999999999999999", "too large"),
                ("add qos a GrpJobs=4294967296", "too large"),
                ("add qos a GrpTRES=mem=999999999P", "too large"),
                ("add qos a UsageFactor=nan", "not a number"),
                (f"add user {names} Account={names}", "more than 120000 associations"),
                (chain, "nest more than 100 deep"),
                (loops, "multiply past the limit"),
                ('{"qos": ' + "[" * 100000, "nests more than 64 deep"),
                ('{"qos": [{"name": "a"},\n', "the JSON is broken"),
                ("Name|Priority\na|1|2\n", ":2: error: this row does not fit")):
            with self.subTest(expected):
                self.assertIn(expected, self.error(text))


@needs_shared
class RealSites(AccountingTest):
    def test_every_accounting_file_is_read(self):
        paths = sorted(SHARED.glob("sites/*/sacctmgr*"))
        self.assertGreaterEqual(len(paths), 13)
        for path in paths:
            with self.subTest(path):
                read = self.read(path)
                self.assertGreater(len(read), 1)
                if path.name == "sacctmgr-show-qos.txt":
                    rows = [line for line in path.read_text().splitlines()[1:] if line[0] != "-"]
                    self.assertEqual(sum(qos["defined"] for qos in read.values()), len(rows))

    def test_every_folder_of_accounting_data_or_saved_output_is_shown(self):
        with open(SHARED / "sites" / "MANIFEST.tsv") as manifest:
            for entry in csv.DictReader(manifest, delimiter="\t"):
                if entry["kind"] in ("accounting", "dump"):
                    with self.subTest(entry["name"]):
                        shown = self.json("show", SHARED / "sites" / entry["name"])
                        self.assertTrue(shown["nodes"] or shown["partitions"] or meaning(shown))
                        self.sverify("show", SHARED / "sites" / entry["name"])


if __name__ == "__main__":
    unittest.main()
