"""`replay` on a real slurmctld."""

import json
import os
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

from support import SVERIFY, CommandTest, needs_slurm

TWO_NODES = """
    ClusterName=lab
    SlurmctldHost=head
    SelectType=select/linear
    PriorityType=priority/multifactor
    NodeName=n[1-2] CPUs=1 RealMemory=1000
    PartitionName=batch Nodes=n[1-2] Default=YES MaxTime=60
    """
ONE_JOB = """
    until: 60
    jobs: [{name: only, at: 0, user: ann, runtime: 30, sbatch: "-t 1"}]
    """
LUA = """
    function slurm_job_submit(job, partitions, user) return slurm.ERROR end
    function slurm_job_modify(job, record, partitions, user) return slurm.SUCCESS end
    """


def descendants(pid):
    children = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        children += listing.read_text().split()
    return children + [other for child in children for other in descendants(child)]


def name_of(pid):
    """Empty once the process has ended."""
    try:
        name, rest = Path(f"/proc/{pid}/stat").read_text().split("(", 1)[1].rsplit(") ", 1)
    except OSError:
        return ""
    return "" if rest.startswith("Z") else name


class WithoutSlurm(CommandTest):
    def test_says_what_to_install(self):
        case = self.site(TWO_NODES, trace=ONE_JOB)
        said = self.refused("replay", case, "--prefix", self.folder())
        self.assertRegex(said, "apt-get install .*slurmctld slurmdbd slurm-client")


@needs_slurm
class OnRealSlurm(CommandTest):
    def starts(self, *words, **options):
        return {job["name"]: job["start"] for job in self.json("replay", *words, **options)["jobs"]}

    def wait_for(self, condition):
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            try:
                if result := condition():
                    return result
            except OSError:  # a process ended while we looked
                pass
            time.sleep(0.05)
        self.fail("it did not happen")

    def test_interactive_jobs_start_at_submission_or_wait_their_turn(self):
        case = self.site(TWO_NODES, trace="""
            until: 700
            jobs:
              - {name: first, at: 0, user: cat, runtime: 300, sbatch: "-N1 -t 5"}
              - {name: wide, at: 60, user: bob, runtime: 120, sbatch: "-N2 -t 2"}
              - {name: jumps, at: 101, user: ann, runtime: 400, salloc: "-N1 -t 10"}
              - {name: waits, at: 111, user: ann, runtime: 20, srun: "-N2 -t 10"}
              - {name: huge, at: 112, user: ann, srun: "-N1 -c 9"}
            """)
        self.assertEqual(self.starts(case, "--phase", "7"),
                         {"first": 0, "wide": 501, "jumps": 101, "waits": 621, "huge": None})

    def test_a_site_as_users_save_it(self):
        case = self.folder({
            "slurm.conf": b"\xef\xbb\xbfclustername=lab\r\nSlurmctldHost=head\r\n"
                          b"AccountingStorageType=accounting_storage/slurmdbd\r\n"
                          b"AccountingStorageEnforce=limits\r\ninclude /etc/slurm/nodes.conf\r\n",
            "nodes.conf": b"NodeName=n[1-2]\r\nPartitionName=batch Nodes=ALL Default=YES\r\n",
            "sacctmgr.txt": "sacctmgr -i add account lab GrpJobs=1\n"
                            "sacctmgr -i add user ann Account=lab\n",
            "trace.yaml": """
                until: 100
                jobs:
                  - {name: a, at: 0, user: ann, runtime: 50, sbatch: "-t 1"}
                  - {name: b, at: 0, user: ann, runtime: 10, sbatch: "-t 1"}
                """})
        report = self.sverify("replay", ".", cwd=case).stdout
        self.assertRegex(report, r"b +0:00:50 on n1 +0:00:50 on n1")
        self.assertIn("The two agree on 2 jobs", report)

    def test_without_accounting_data_users_get_associations_without_limits(self):
        enforced = ("AccountingStorageType=accounting_storage/slurmdbd\n"
                    "AccountingStorageEnforce=limits,qos\nFrontendName=head\n"
                    "TopologyPlugin=topology/tree\n")
        case = self.site(TWO_NODES + enforced, trace="""
            until: 10
            jobs:
              - {name: named, at: 0, user: ann, sbatch: "-A optics --qos=fast"}
              - {name: plain, at: 0, user: bob}
            """)
        self.assertEqual(self.starts(case), {"named": 0, "plain": 0})

    def test_lua_runs_only_when_asked_and_then_the_two_disagree(self):
        case = self.folder({"slurm.conf": TWO_NODES + "JobSubmitPlugins=lua\n",
                            "job_submit.lua": LUA, "trace.yaml": ONE_JOB})
        self.assertIn("add --lua", self.sverify("replay", case).stderr)
        report = self.sverify("replay", case, "--lua", status=1).stdout
        self.assertRegex(report, r"! only +refused: .* 0:00:00 on n1")
        self.assertIn("leaves out JobSubmitPlugins (slurm.conf:7)", report)

    def test_runs_no_script_of_the_site_and_writes_nothing_there(self):
        case = self.folder({"trace.yaml": ONE_JOB})
        (case / "hook").write_text(f"#!/bin/sh\ntouch {case}/ran\n")
        (case / "hook").chmod(0o755)
        keys = ("PrologSlurmctld", "EpilogSlurmctld", "MailProg", "SlurmctldPrimaryOnProg")
        (case / "slurm.conf").write_text(
            TWO_NODES + f"SlurmctldLogFile={case}/log\n" + "".join(
                f"{key}={case}/hook\n" for key in keys))
        home, logs = self.folder(), self.folder()
        starts = self.starts(case, "--logs", logs, env={"HOME": str(home), "TMPDIR": str(home)})
        self.assertEqual(starts, {"only": 0})
        self.assertNotIn(str(case), (logs / "lab-slurm.conf").read_text())
        self.assertEqual(sorted(os.listdir(case)), ["hook", "slurm.conf", "trace.yaml"])
        self.assertEqual(os.listdir(home), [])

    def test_the_sandbox_shows_no_files_and_no_network_of_ours(self):
        case = self.site(TWO_NODES, trace=ONE_JOB)
        look = (f"test ! -e {case} && grep -q ' /usr ro[, ]' /proc/self/mountinfo && "
                "test $(grep -c ' lo:' /proc/net/dev) = 1 && test -z \"$(ip route)\"")
        self.sverify(case, "--then", look, program=SVERIFY.parent / "lab" / "slurm-lab")

    def test_commands_run_in_the_middle_of_a_trace(self):
        case = self.site(TWO_NODES, trace=ONE_JOB)
        out, _ = self.in_lab(case, (10, "ann", "sbatch -J probe -t 5 -o /dev/null --wrap=true"),
                             (20, "root", "squeue -h -S i -o '%j %u %M' > early"),
                             (50, "ann", "squeue -h -o %j > late"))
        self.assertRegex((out / "early").read_text(), r"^only ann 0:20\nprobe ann 0:\d\d\n$")
        self.assertEqual((out / "late").read_text(), "probe\n")

    def test_an_interruption_leaves_no_process(self):
        case = self.site(TWO_NODES, trace="until: 86000\njobs: [{name: a, at: 85000, user: ann}]")
        for how, send in ((signal.SIGINT, os.killpg), (signal.SIGKILL, os.kill)):
            with self.subTest(how.name), subprocess.Popen(
                    [SVERIFY, "replay", case], start_new_session=True,
                    preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
                self.addCleanup(process.kill)
                self.wait_for(lambda: "squeue" in map(name_of, descendants(process.pid)))
                started = self.wait_for(lambda: descendants(process.pid))
                send(process.pid, how)
                self.assertEqual(process.wait(), -how)
                self.wait_for(lambda: not any(map(name_of, started)))

    @unittest.skipUnless(os.geteuid() == 0, "the other tests already run without root")
    def test_needs_no_root(self):
        folder = self.site(TWO_NODES, trace=ONE_JOB)
        folder.chmod(0o755)
        shutil.copy(SVERIFY, folder)
        shutil.copytree(SVERIFY.parent / "lab", folder / "lab")
        done = self.sverify("replay", ".", "--format", "json", program=folder / "sverify",
                            cwd=folder, user="nobody", group="nogroup", extra_groups=[])
        self.assertEqual(json.loads(done.stdout)["jobs"][0]["state"], "COMPLETED")

    def test_refuses_a_trace_past_the_limit(self):
        case = self.site(TWO_NODES, trace=ONE_JOB.replace("until: 60", "until: 9000000"))
        self.assertIn("replay takes at most", self.refused("replay", case))


if __name__ == "__main__":
    unittest.main()
