"""What `why` and `fit` cost on a large cluster.

    python3 bench/live.py [--sverify PROGRAM] [--nodes N] [--jobs N] [--indent N] [--keep FOLDER]

Makes up what Slurm's commands would print, and has `sverify snapshot` save it through stand-ins
for those commands. The snapshot and the unabridged output are then asked about: as printed, with
-o, scontrol's in one file, and with jobs and nodes as the --json of 26.05.
Times are CPU seconds, the least of three runs.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
SAMPLE = ROOT / "tests" / "samples" / "22.05"
NOW = datetime(2026, 1, 5, 1, 0, 1)  # that of the sample's settings
CPUS, MEMORY, GPUS = 64, 256_000, 4
USERS, ACCOUNTS = 2000, 200
TARGET = 2.0

# Each prints the file that its words name.
STAND_IN = """#!/bin/sh
name=$(basename "$0")
for word; do
  case $word in
    config|node|partition|job|reservation|licenses|qos|assoc) name=$name-show-$word ;;
  esac
done
cat "$(dirname "$0")/../raw/$name.txt"
"""


@dataclass
class Node:
    name: str
    has_gpus: bool
    cpus: int = 0
    memory: int = 0
    gpus: int = 0


@dataclass
class Job:
    id: int
    user: int
    partition: str
    cpus: int  # on each node
    gpus: int
    hours: int
    age: int
    width: int = 1
    nodes: list[Node] = field(default_factory=list)


def moment(offset: int) -> str:
    return (NOW + timedelta(seconds=offset)).isoformat()


def clock(seconds: int) -> str:
    days, rest = divmod(seconds, 86400)
    return f"{days}-{rest // 3600:02}:{rest // 60 % 60:02}:{rest % 60:02}"


def tres(cpus: int, memory: int, gpus: int) -> str:
    return f"cpu={cpus},mem={memory}M" + (f",gres/gpu={gpus},gres/gpu:a100={gpus}" if gpus else "")


def node_text(node: Node) -> str:
    state = "IDLE" if node.cpus == 0 else "ALLOCATED" if node.cpus == CPUS else "MIXED"
    return f"""NodeName={node.name} Arch=x86_64 CoresPerSocket={CPUS // 2}
   CPUAlloc={node.cpus} CPUEfctv={CPUS} CPUTot={CPUS} CPULoad=0.00
   AvailableFeatures=amd,ib
   ActiveFeatures=amd,ib
   Gres={f"gpu:a100:{GPUS}" if node.has_gpus else "(null)"}
   GresDrain=N/A
   GresUsed={f"gpu:a100:{node.gpus}(IDX:N/A)" if node.has_gpus else "gpu:0"}
   NodeAddr={node.name} NodeHostName={node.name} Version=22.05.8
   OS=Linux 6.1.0 #1 SMP
   RealMemory={MEMORY} AllocMem={node.memory} FreeMem=1000 Sockets=2 Boards=1
   State={state} ThreadsPerCore=1 TmpDisk=0 Weight=1 Owner=N/A MCS_label=N/A
   Partitions={"gpu" if node.has_gpus else "cpu"}
   BootTime=2026-01-03T23:55:00 SlurmdStartTime=2026-01-04T23:55:00
   LastBusyTime=2026-01-05T00:10:00
   CfgTRES={tres(CPUS, MEMORY, GPUS * node.has_gpus)},billing={CPUS}
   AllocTRES={tres(node.cpus, node.memory, node.gpus)}
   CapWatts=n/a
   CurrentWatts=0 AveWatts=0
   ExtSensorsJoules=n/s ExtSensorsWatts=0 ExtSensorsTemp=n/s

"""


def priority(job: Job) -> int:
    return 100_000 + job.user * 37 % 50_000 + job.age // 60


def job_text(job: Job) -> str:
    cpus, runs, limit = job.cpus * job.width, bool(job.nodes), job.hours * 3600
    names = ",".join(node.name for node in job.nodes)
    gres = f"gpu:a100:{job.gpus}(IDX:0-{job.gpus - 1})" if job.gpus else ""
    detail = f"     Nodes={names} CPU_IDs=0-{job.cpus - 1} Mem={job.cpus * 2000} GRES={gres}\n"
    per_node = f"   TresPerNode=gres:gpu:{job.gpus}\n" if job.gpus else ""
    start, end = (moment(-job.age), moment(limit - job.age)) if runs else ("Unknown", "Unknown")
    home = f"/home/u{job.user}/project"
    return f"""JobId={job.id} JobName=run {job.id}
   UserId=u{job.user}({job.user + 1000}) GroupId=staff(50) MCS_label=N/A
   Priority={priority(job)} Nice=0 Account=a{job.user % ACCOUNTS} QOS=normal
   JobState={"RUNNING Reason=None" if runs else "PENDING Reason=Priority"} Dependency=(null)
   Requeue=1 Restarts=0 BatchFlag=1 Reboot=0 ExitCode=0:0
   DerivedExitCode=0:0
   RunTime={clock(job.age * runs)} TimeLimit={clock(limit)} TimeMin=N/A
   SubmitTime={moment(-job.age)} EligibleTime={moment(-job.age)}
   AccrueTime={moment(-job.age)}
   StartTime={start} EndTime={end} Deadline=N/A
   SuspendTime=None SecsPreSuspend=0 LastSchedEval={moment(-job.age)} Scheduler=Main
   Partition={job.partition} AllocNode:Sid=login1:4711
   ReqNodeList=(null) ExcNodeList=(null)
   NodeList={names}
   NumNodes={job.width if runs else f"{job.width}-{job.width}"} NumCPUs={cpus} \
NumTasks={job.width} CPUs/Task={job.cpus} ReqB:S:C:T=0:0:*:*
   TRES={tres(cpus, cpus * 2000, job.gpus * job.width)},node={job.width},billing={cpus}
   Socks/Node=* NtasksPerN:B:S:C=0:0:*:* CoreSpec=*
{detail * runs}   MinCPUsNode={job.cpus} MinMemoryCPU=2000M MinTmpDiskNode=0
   Features=(null) DelayBoot=00:00:00
   OverSubscribe=OK Contiguous=0 Licenses=(null) Network=(null)
   Command={home}/run.sh
   WorkDir={home}
   StdErr={home}/slurm-{job.id}.out
   StdIn=/dev/null
   StdOut={home}/slurm-{job.id}.out
   Power=
{per_node}
"""


def number(value: int) -> dict[str, object]:
    return {"set": True, "infinite": False, "number": value}


def unix_time(offset: int) -> dict[str, object]:
    return number(int(NOW.replace(tzinfo=UTC).timestamp()) + offset)


def node_json(node: Node) -> dict[str, object]:
    return {"name": node.name, "cpus": CPUS, "cores": CPUS // 2, "real_memory": MEMORY,
            "alloc_cpus": node.cpus, "alloc_memory": node.memory, "state": ["MIXED"],
            "gres": f"gpu:a100:{GPUS}" * node.has_gpus,
            "gres_used": f"gpu:a100:{node.gpus}(IDX:N/A)" * node.has_gpus,
            "partitions": ["gpu" if node.has_gpus else "cpu"],
            "tres": tres(CPUS, MEMORY, GPUS * node.has_gpus),
            "tres_used": tres(node.cpus, node.memory, node.gpus)}


def job_json(job: Job) -> dict[str, object]:
    cpus, runs = job.cpus * job.width, bool(job.nodes)
    charge = f"{tres(cpus, cpus * 2000, job.gpus * job.width)},node={job.width},billing={cpus}"
    return {"job_id": job.id, "name": f"run {job.id}", "user_name": f"u{job.user}",
            "account": f"a{job.user % ACCOUNTS}", "qos": "normal", "partition": job.partition,
            "priority": number(priority(job)), "time_limit": number(job.hours * 60),
            "job_state": ["RUNNING" if runs else "PENDING"],
            "state_reason": "None" if runs else "Priority",
            **dict.fromkeys(("submit_time", "eligible_time", "accrue_time",
                             "last_sched_evaluation"), unix_time(-job.age)),
            "start_time": unix_time(-job.age) if runs else number(0),
            "end_time": unix_time(job.hours * 3600 - job.age) if runs else number(0),
            "nodes": ",".join(node.name for node in job.nodes), "node_count": number(job.width),
            "max_nodes": number(job.width), "cpus": number(cpus), "tasks": number(job.width),
            "cpus_per_task": number(job.cpus), "minimum_cpus_per_node": number(job.cpus),
            "memory_per_cpu": number(2000), "tres_req_str": charge, "tres_alloc_str": charge * runs,
            "tres_per_node": f"gres/gpu:{job.gpus}" if job.gpus else ""}


def as_json(kind: str, entries: Iterable[dict[str, object]], indent: int | None) -> str:
    """Each entry has all the other fields of the sample's plainest one."""
    path = SAMPLE.parent / "26.05" / f"scontrol-show-{kind}.json"
    document: dict[str, Any] = json.loads(path.read_text())
    plain = next(entry for entry in document[kind + "s"] if kind == "node" or entry["job_id"] == 16)
    document[kind + "s"] = [plain | entry for entry in entries]
    return json.dumps(document, indent=indent, separators=(",", ": " if indent else ":"))


def make_jobs(nodes: list[Node], count: int) -> list[Job]:
    """Jobs run wherever they fit, and the rest wait."""
    chance = random.Random(1)
    jobs: list[Job] = []

    def draw(on_gpus: bool) -> Job:
        hours = chance.choice([1, 4, 12, 24, 48])
        return Job(len(jobs) + 1, chance.randrange(USERS), "gpu" if on_gpus else "cpu",
                   cpus=chance.choice([16, 16, 32, 64]), hours=hours,
                   gpus=chance.choice([1, 2, 4]) if on_gpus else 0,
                   age=chance.randrange(1, hours * 3600))

    for node in nodes:
        for _ in range(6):
            job = draw(node.has_gpus)
            if node.cpus + job.cpus <= CPUS and node.gpus + job.gpus <= GPUS and len(jobs) < count:
                job.nodes = [node]
                node.cpus += job.cpus
                node.memory += job.cpus * 2000
                node.gpus += job.gpus
                jobs.append(job)
    while len(jobs) < count:
        job = draw(chance.random() < 0.2)
        job.cpus, job.width = chance.choice([32, 64]), chance.choice([1, 1, 1, 2, 8, 64])
        jobs.append(job)
    return jobs


def partition_text(name: str, nodes: list[Node]) -> str:
    return (f"PartitionName={name}\n   Default={'YES' if name == 'cpu' else 'NO'} "
            f"DefaultTime=01:00:00 MaxTime=2-00:00:00\n   Nodes={name[0]}[1-{len(nodes)}]\n"
            f"   State=UP TotalCPUs={CPUS * len(nodes)} TotalNodes={len(nodes)}\n\n")


def make_output(node_count: int, job_count: int,
                indent: int | None) -> tuple[dict[str, str], list[Job]]:
    plain = [Node(f"c{index + 1}", False) for index in range(node_count * 4 // 5)]
    gpu = [Node(f"g{index + 1}", True) for index in range(node_count - len(plain))]
    jobs = make_jobs(plain + gpu, job_count)
    waiting = sorted((job for job in jobs if not job.nodes), key=priority, reverse=True)
    rows = [f"demo|a{index}|||root|1|cpu=20000|normal\n" for index in range(ACCOUNTS)]
    rows += (f"demo|a{user % ACCOUNTS}|u{user}|||1||normal\n" for user in range(USERS))
    return {
        "scontrol-show-config": (SAMPLE / "scontrol-show-config.txt").read_text().replace(
            "MaxJobCount             = 10000", "MaxJobCount = 1000000").replace(
            "MaxNodeCount            = 9", f"MaxNodeCount = {node_count}"),
        "scontrol-show-node": "".join(map(node_text, plain + gpu)),
        "scontrol-show-partition": partition_text("cpu", plain) + partition_text("gpu", gpu),
        "scontrol-show-job": "".join(map(job_text, jobs)),
        "node.json": as_json("node", map(node_json, plain + gpu), indent),
        "job.json": as_json("job", map(job_json, jobs), indent),
        "scontrol-show-reservation": "No reservations in the system\n",
        "scontrol-show-licenses": "LicenseName=matlab\n    Total=2 Used=0 Free=2 Reserved=0\n",
        "sacctmgr-show-qos": "Name|Priority|MaxTRESPU\nnormal|10|cpu=8000\n",
        "sacctmgr-show-assoc": "Cluster|Account|User|Partition|ParentName|Share|GrpTRES|QOS\n"
                               "demo|root||||1||normal\n" + "".join(rows),
        "sshare": "Account|User|RawShares|NormShares|RawUsage|FairShare\n" + "".join(
            f"a{user % ACCOUNTS}|u{user}|1|0.1|{user}|{user * 37 % 50_000 / 100_000}\n"
            for user in range(USERS)),
        "sprio": "JOBID|PARTITION|PRIORITY|AGE|FAIRSHARE|QOS\n" + "".join(
            f"{job.id}|{job.partition}|{priority(job)}|{job.age // 60}|{job.user * 37 % 50_000}"
            "|100000\n" for job in waiting),
    }, waiting


def measure(*command: object, path: str = os.environ["PATH"], runs: int = 3) -> float:
    def once() -> float:
        child = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL,
                                 env={**os.environ, "PATH": path})
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            sys.exit(f"{command} ended with status {child.returncode}")
        return float(usage.ru_utime + usage.ru_stime)

    return min(once() for _ in range(runs))


def run(program: Path, folder: Path, node_count: int, job_count: int, indent: int | None) -> float:
    """Gives the time of the slowest answer."""
    files, waiting = make_output(node_count, job_count, indent)
    for name in ("raw", "one-line", "json", "bin"):
        (folder / name).mkdir(parents=True)
    for name in ("node.json", "job.json"):
        (folder / "json" / f"scontrol-show-{name}").write_text(files.pop(name))
    for name, text in files.items():
        (folder / "raw" / f"{name}.txt").write_text(text)
        if name in ("scontrol-show-node", "scontrol-show-job"):
            text = "".join(" ".join(record.split()) + "\n" for record in text.split("\n\n"))
        else:
            (folder / "json" / f"{name}.txt").write_text(text)
        (folder / "one-line" / f"{name}.txt").write_text(text)
    (folder / "pasted").write_text(
        "".join(text for name, text in files.items() if name.startswith("scontrol")))
    for name in ("scontrol", "sacctmgr", "sshare", "sprio", "squeue"):
        (folder / "bin" / name).write_text(STAND_IN)
        (folder / "bin" / name).chmod(0o755)
    print(f"{node_count} nodes, {job_count - len(waiting)} running and {len(waiting)} pending jobs")
    path = f"{folder / 'bin'}:{os.environ['PATH']}"
    seconds = measure(program, "snapshot", folder / "saved", path=path, runs=1)
    print(f"{'snapshot':44}{seconds:6.2f}")

    slowest = 0.0
    for site in (folder / name for name in ("saved", "raw", "one-line", "pasted", "json")):
        questions: dict[str, list[object]] = {
            "why, first in the queue": ["why", waiting[0].id, site],
            "why, in the middle": ["why", waiting[len(waiting) // 2].id, site],
            "why, last": ["why", waiting[-1].id, site],
            "fit": ["fit", site],
            "fit, 2 nodes with GPUs": ["fit", site, "--user", "u7", "--", "-p", "gpu", "-N2",
                                       "--gres=gpu:2"],
        }
        for name, words in questions.items():
            seconds = measure(program, *words)
            slowest = max(slowest, seconds)
            print(f"{site.name + ': ' + name:44}{seconds:6.2f}", flush=True)
    return slowest


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sverify", type=Path, default=ROOT / "build" / "sverify")
    parser.add_argument("--nodes", type=int, default=10_000)
    parser.add_argument("--jobs", type=int, default=50_000)
    parser.add_argument("--indent", type=int, help="of the JSON; default: all on one line")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the files")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        slowest = run(options.sverify, folder, options.nodes, options.jobs, options.indent)
    print(f"slowest answer: {slowest:.2f} s, against a target of {TARGET} s")
    return int(slowest >= TARGET)


if __name__ == "__main__":
    sys.exit(main())
