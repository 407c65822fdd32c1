"""`snapshot`, on stand-ins for Slurm's commands and on a real slurmctld."""

import json
import os
import re
import shutil
import unittest

from support import ROOT, CommandTest, needs_slurm

SAMPLES = ROOT / "tests" / "samples"
# Logs its call, and then runs NAME.sh or prints NAME.txt, by the words that it was given.
STAND_IN = """#!/bin/sh
cd "${0%/*}"
name=${0##*/}
echo "$name $*" >> calls
for word; do
  case $word in
    config|node|partition|job|reservation|licenses|assoc_mgr|qos|assoc) name=$name-show-$word ;;
  esac
done
if [ -e "$name.sh" ]; then . "./$name.sh"; else cat "$name.txt"; fi
"""
FORMS = {"scontrol-show-job": "details", "sacctmgr-show-qos": "parsable2",
         "sacctmgr-show-assoc": "parsable2"}
NAMES = ("alice bob carol dave erin physics chemistry science ml scavenger high gpupart scavenge "
         "debug c01 ga1 gv1 intel amd matlab maint course demo lab train1 sweep bad 20001").split()


class OnStandIns(CommandTest):
    def slurm(self, release="22.05", **scripts):
        """The environment in which Slurm's commands print a sample. `scripts` replace some."""
        self.bin = self.folder()
        for path in (SAMPLES / release).glob("s*-show-*.txt"):
            name, *form, _ = path.name.split(".")
            if form == ([FORMS[name]] if name in FORMS else []):
                shutil.copy(path, self.bin / f"{name}.txt")
        shutil.copy(SAMPLES / release / "sshare-a-l.parsable2.txt", self.bin / "sshare.txt")
        for name, script in scripts.items():
            (self.bin / f"{name.replace('_', '-show-')}.sh").write_text(script)
        for name in ("scontrol", "sacctmgr", "sshare", "sprio", "squeue"):
            (self.bin / name).write_text(STAND_IN)
            (self.bin / name).chmod(0o755)
        for name in ("cat", "sed", "sleep"):
            (self.bin / name).symlink_to(shutil.which(name))
        return {"PATH": str(self.bin)}

    def take(self, env, *words):
        folder = self.folder() / "new"
        return folder, self.json("snapshot", folder, *words, env=env)

    def text_of(self, folder):
        return "".join(path.read_text() for path in folder.iterdir())

    def test_saves_all_that_the_model_needs_with_one_call_each(self):
        for release in ("22.05", "26.05"):
            folder, summary = self.take(self.slurm(release))
            self.assertEqual([summary[key] for key in ("nodes", "running", "pending", "unknown")],
                             [9, 7, 8, []])
            report = self.json("diff", self.bin, folder, "--property", "limits")
            self.assertEqual(report["changes"], [])
            calls = (self.bin / "calls").read_text().splitlines()
            self.assertEqual(len(calls), len(set(calls)))
            for call in calls:
                self.assertRegex(call, r"^(squeue|sprio|sshare|(scontrol|sacctmgr)( -\w)* show) ")

    def test_saves_no_secret(self):
        folder, _ = self.take(self.slurm(
            "26.05",
            scontrol_config="sed -e 's/^AuthInfo .*/AuthInfo = socket=hunter2,cred_expire=60/' "
                            "-e 's/^JobCompUser .*/JobCompPass = hunter2/' $name.txt",
            scontrol_job="sed 's/--wrap=true/--export=TOKEN=hunter2/' $name.txt"))
        self.assertNotIn("hunter2", self.text_of(folder))
        self.assertIn("cred_expire=60", self.text_of(folder))

    def test_anonymize_leaves_no_name(self):
        for release in ("22.05", "26.05"):
            env = self.slurm(release,
                             scontrol_job="sed 's/StdIn=/Comment=secret\\n   &/' $name.txt")
            plain, hidden = self.take(env)[0], self.take(env, "--anonymize")[0]
            for name in (*NAMES, "secret"):
                pattern = rf"(?<![\w/]){name}(?![\w])"
                if name != "lab":  # a host, which no snapshot keeps
                    self.assertRegex(self.text_of(plain), pattern)
                self.assertIsNone(re.search(pattern, self.text_of(hidden)), name)

    def test_anonymize_leaves_no_free_text_that_looks_like_a_field(self):
        env = self.slurm(
            scontrol_node=r"sed -e 's/Reason=bad disk/&\n   Gres=secret/' "
                          r"-e '/NodeName=c02/s/^/   Comment=x\n   Weight=secret\n/' $name.txt",
            scontrol_job="sed 's/Reason=Priority/Reason=Ask_secret/' $name.txt")
        self.assertNotIn("secret", self.text_of(self.take(env, "--anonymize")[0]))

    def test_anonymize_leaves_no_name_in_a_reason_an_option_or_a_plugin(self):
        settings = {"SchedulerParameters": "bf_window=99,acme,bf_continue,bf_interval=30",
                    "SlurmctldParameters": "acme=1", "SlurmdParameters": "acme",
                    "DependencyParameters": "acme", "TopologyParam": "acme",
                    "TopologyPlugin": "topology/acme", "MCSPlugin": "mcs/acme",
                    "PriorityUsageResetPeriod": "MONTHLY"}
        edits = " ".join(f"-e 's|^{key} .*|{key} = {value}|'" for key, value in settings.items())
        env = self.slurm(
            scontrol_config=f"sed {edits} $name.txt",
            scontrol_job="sed -e 's/Reason=Priority/Reason=MaxAcme/' "
                         "-e 's/Reason=Resources/Reason=ReqNodeNotAvail,_ask_acme/' $name.txt")
        text = self.text_of(self.take(env, "--anonymize")[0])
        self.assertNotIn("acme", text.lower())
        for kept in ("bf_window=99,", ",bf_continue,", "MONTHLY", "select/cons_tres",
                     "AssocGrpNodeLimit", "QOSMaxGRESPerUser", "JobHeldUser", "ReqNodeNotAvail"):
            self.assertIn(kept, text)

    def test_anonymize_leaves_the_answers(self):
        env = self.slurm()
        plain, hidden = self.take(env)[0], self.take(env, "--anonymize")[0]
        for job in (3, 5, 8, 10, 14, 15, 16, 18):
            answers = [self.json("why", job, site) for site in (SAMPLES / "22.05", plain, hidden)]
            for key in ("cause", "blockers", "earliest_start", "queue_position"):
                self.assertEqual([answer[key] for answer in answers], [answers[0][key]] * 3)

    def test_a_missing_database_is_recorded_as_unknown(self):
        env = self.slurm(sacctmgr_qos="echo 'sacctmgr: error: db7: Connection refused' >&2; exit 1")
        folder, summary = self.take(env)
        self.assertIn("Connection refused", summary["unknown"][0]["why"])
        self.assertEqual(json.loads((folder / "snapshot.json").read_text())["unknown"][0]["topic"],
                         "accounting")
        self.assertNotIn("db7", self.text_of(self.take(env, "--anonymize")[0]))

    def test_a_command_that_is_missing_fails_or_hangs(self):
        for env, said in (
                ({"PATH": str(self.folder())}, "scontrol is not on PATH"),
                (self.slurm(scontrol_node="echo 'Unable to contact' >&2; exit 1"),
                 r"`scontrol show node` failed with status 1 \(Unable to contact\)"),
                (self.slurm(scontrol_job="echo hello"), "printed something else"),
                (self.slurm(scontrol_job="exec sleep 30"), "gave no answer in 1 s")):
            parent = self.folder()
            self.assertRegex(self.refused("snapshot", parent / "new", "--timeout=1", env=env), said)
            self.assertEqual(os.listdir(parent), [])
            for words in (("why", 15), ("fit",)) if "1 s" not in said else ():
                self.assertRegex(self.refused(*words, env=env), said)

    def test_a_users_habits_change_nothing(self):
        env = self.slurm(scontrol_job='[ -z "$SLURM_TIME_FORMAT$SQUEUE_USERS" ] && cat $name.txt')
        _, summary = self.take(env | {"SLURM_TIME_FORMAT": "relative", "SQUEUE_USERS": "me"})
        self.assertEqual(summary["pending"], 8)

    def test_an_answer_says_where_planning_stops(self):
        node = "NodeName=n{} CPUAlloc=0 CPUTot=1 RealMemory=9 State=IDLE Partitions=p\n"
        job = ("JobId={} JobName=x UserId=ann Priority=9 JobState=PENDING TimeLimit=10:00 "
               "Partition=p NumNodes=1 NumCPUs=1\n")
        for nodes, is_cut in ((10, False), (20_000, True)):
            folder = self.folder({"nodes": "".join(map(node.format, range(nodes))),
                                  "jobs": "".join(map(job.format, range(1, 200)))})
            unseen = " ".join(self.json("why", 1, folder)["not_seen"])
            self.assertEqual("backfill's plans" in unseen, is_cut)

    def test_overwrites_nothing(self):
        folder, env = self.folder({"notes": "mine"}), self.slurm()
        for target in (folder, folder / "notes"):
            self.assertIn("not an empty folder", self.refused("snapshot", target, env=env))
        self.assertIn("cannot make", self.refused("snapshot", folder / "notes" / "x", env=env))
        self.assertEqual(self.text_of(folder), "mine")
        empty = self.folder()
        self.sverify("snapshot", ".", cwd=empty, env=env)
        self.assertEqual([name for name in os.listdir(empty) if not name.endswith(".txt")],
                         ["snapshot.json"])


GPUS = """
    ClusterName=tiny
    SlurmctldHost=head
    SelectType=select/cons_tres
    SelectTypeParameters=CR_Core_Memory
    PriorityType=priority/multifactor
    AccountingStorageType=accounting_storage/slurmdbd
    AccountingStorageEnforce=associations,limits
    AccountingStorageTRES=gres/gpu
    GresTypes=gpu
    DefMemPerCPU=100
    NodeName=g[1-2] CPUs=8 RealMemory=8000 Gres=gpu:2
    PartitionName=batch Nodes=ALL Default=YES MaxTime=600
    """
ACCOUNTS = """
    add account lab GrpTRES=gres/gpu=3
    add user ann,ben Account=lab
    """
TWO_JOBS = """
    until: 200
    jobs:
      - {name: holder, at: 0, user: ann, sbatch: "-w g1 --gres=gpu:2 -t 60"}
      - {name: waiter, at: 1, user: ben, sbatch: "--gres=gpu:2 -t 60"}
    """
# A name and a comment that each end one record and begin another, whole.
FORGE = r"""
    lines=$(scontrol show job 1 | grep -E 'UserId|State|Submit|Partition|Num|OverSub|Dir|StdOut')
    text=$(printf 'x\033[2J\n%s\n\nJobId=99 JobName=y' "$lines")
    sbatch -H -o /dev/null -J "$text" --comment="$text" --wrap=true
    """


@needs_slurm
class OnRealSlurm(CommandTest):
    def answers(self, out, *names):
        return [json.loads((out / name).read_text()) for name in names]

    def test_snapshot_why_and_fit(self):
        out, _ = self.in_lab(
            self.site(GPUS, ACCOUNTS, trace=TWO_JOBS),
            (100, "ben", "set -e; sverify snapshot saved; sverify snapshot --anonymize hidden; "
                         "sverify why 2 --format json > why; "
                         "sverify fit --format json -- --gres=gpu:1 -t 10 > fit; "
                         "sverify why 77 2> absent || echo $? >> absent; "
                         "sbatch -J probe -o /dev/null --gres=gpu:1 -t 10 --wrap=true"),
            (140, "ben", "squeue -h -n probe -o '%T %N' > probe"))
        why, fit = self.answers(out, "why", "fit")
        self.assertEqual((why["reason"], why["blockers"]), ("AssocGrpGRES", [1]))
        self.assertRegex(why["earliest_start"], "^2026-01-05T01:00")
        for name in ("saved", "hidden"):
            answer = self.json("why", 2, out / name)
            for key in ("cause", "blockers", "earliest_start"):
                self.assertEqual(answer[key], why[key])
        self.assertEqual(why["causes"][0]["limit"]["used"], 2)
        self.assertEqual([node["free"]["gpus"] for node in fit["nodes"]], [0, 2])
        self.assertEqual((fit["starts"], fit["start"]["nodes"]), ("now", ["g2"]))
        self.assertEqual((out / "probe").read_text(), "RUNNING g2\n")
        self.assertRegex((out / "absent").read_text(), r"77.*\n2\n$")

    def test_private_data_and_a_name_that_imitates_a_job(self):
        out, _ = self.in_lab(
            self.site(GPUS + "PrivateData=jobs,usage,users\n", ACCOUNTS, trace=TWO_JOBS),
            (100, "ann", FORGE),
            (100, "root", "sverify snapshot all --format json > root"),
            (100, "ben", "sverify snapshot own --format json > ben"))
        root, ben = self.answers(out, "root", "ben")
        self.assertEqual((root["running"], root["pending"], root["unknown"]), (1, 2, []))
        forger = self.json("why", 3, out / "all")
        self.assertEqual((forger["state"], forger["reason"]), ("PENDING", "JobHeldUser"))
        self.assertRegex(forger["name"], r"^x\x1b.*JobState=RUNNING.*StdOut=.*JobId=99 JobName=y$")
        self.assertNotIn("\x1b", self.sverify("why", 3, out / "all").stdout)
        self.refused("why", 99, out / "all")

        self.assertEqual((ben["running"], ben["pending"]), (0, 1))
        self.assertIn("PrivateData=jobs hides them", [entry["why"] for entry in ben["unknown"]])
        self.assertIn("PrivateData", self.sverify("why", 2, out / "own").stdout)


if __name__ == "__main__":
    unittest.main()
