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
            report = self.json("diff", SAMPLES / release, folder, "--property", "limits")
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
            env = self.slurm(release, scontrol_job="sed 's/StdIn=/Comment=secret\\n   &/' $name.txt")
            plain, hidden = self.take(env)[0], self.take(env, "--anonymize")[0]
            for name in (*NAMES, "secret"):
                pattern = rf"(?<![\w/]){name}(?![\w])"
                if name != "lab":  # a host, which no snapshot keeps
                    self.assertRegex(self.text_of(plain), pattern)
                self.assertIsNone(re.search(pattern, self.text_of(hidden)), name)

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

    def test_a_users_habits_change_nothing(self):
        env = self.slurm(scontrol_job='[ -z "$SLURM_TIME_FORMAT$SQUEUE_USERS" ] && cat $name.txt')
        _, summary = self.take(env | {"SLURM_TIME_FORMAT": "relative", "SQUEUE_USERS": "me"})
        self.assertEqual(summary["pending"], 8)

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


if __name__ == "__main__":
    unittest.main()
