"""Times `sverify simulate` on a generated month: 100,000 jobs on 1,000 nodes.

    python3 bench/month.py [--jobs N] [--keep DIR] [whole|shared ...]

The target is 30 s of CPU time and 1 GB. The exit status is 1 if a run misses it.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

DAY = 86400
NODES, GPU_NODES, CORES, GPUS = 1000, 100, 64, 4
USERS, ACCOUNTS = 500, 50
JOBS_A_MONTH = 100_000
LOAD = 0.85
LIMITS = (30, 60, 120, 240, 480, 720, 1440, 2880)  # minutes
TARGET_SECONDS, TARGET_MB = 30, 1024

SELECT = {
    "whole": "SelectType=select/linear\n",
    "shared": "SelectType=select/cons_tres\nSelectTypeParameters=CR_Core_Memory\n",
}
SLURM_CONF = f"""ClusterName=month
SlurmctldHost=head
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageEnforce=limits,qos
AccountingStorageTRES=gres/gpu
GresTypes=gpu
PriorityType=priority/multifactor
PriorityWeightAge=1000
PriorityWeightFairshare=10000
PriorityWeightJobSize=1000
SchedulerParameters=bf_window=2940,bf_resolution=300,bf_continue
MaxJobCount=200000
DefMemPerCPU=3500
NodeName=c[001-{NODES - GPU_NODES}] Sockets=2 CoresPerSocket={CORES // 2} RealMemory=256000
NodeName=g[001-{GPU_NODES}] Sockets=2 CoresPerSocket={CORES // 2} RealMemory=512000 Gres=gpu:{GPUS}
PartitionName=cpu Nodes=c[001-{NODES - GPU_NODES}] MaxTime=2880 Default=YES
PartitionName=gpu Nodes=g[001-{GPU_NODES}] MaxTime=2880
"""


@dataclass
class Job:
    flags: str
    on_gpus: bool
    nodes: float  # the part of the cluster that it holds
    length: float  # scaled to the load later


def draw_job(rng: random.Random, shared: bool) -> Job:
    length, kind = min(rng.lognormvariate(0, 1.2), 12), rng.random()
    if kind < 0.15:
        gpus = rng.choice((1, 1, 2, 4))
        flags = f"-p gpu --gres=gpu:{gpus} -c{gpus * CORES // GPUS}"
        return Job(flags, True, gpus / GPUS if shared else 1, length)
    if kind < 0.70:
        cores = rng.choice((1, 1, 4, 8, 16, 32))
        return Job(f"-c{cores}", False, cores / CORES if shared else 1, length)
    nodes = rng.choices((1, 2, 4, 8, 16, 64, 128), (40, 20, 16, 12, 9, 2.5, 0.5))[0]
    return Job(f"-N{nodes} --ntasks-per-node={CORES}", False, nodes, length)


def draw_arrival(rng: random.Random, span: int) -> int:
    """Three times as many jobs come by day as by night."""
    while True:
        at = rng.randrange(span)
        if 8 <= at % DAY // 3600 < 20 or rng.random() < 1 / 3:
            return at


def trace(count: int, shared: bool) -> str:
    rng = random.Random(1)
    span = 30 * DAY * count // JOBS_A_MONTH
    jobs = [draw_job(rng, shared) for _ in range(count)]
    scale = {
        on_gpus: LOAD * nodes * span / sum(j.nodes * j.length for j in jobs if j.on_gpus == on_gpus)
        for on_gpus, nodes in ((False, NODES - GPU_NODES), (True, GPU_NODES))
    }
    lines = [f"until: {span}", "jobs:"]
    arrivals = sorted(draw_arrival(rng, span) for _ in jobs)
    for number, (at, job) in enumerate(zip(arrivals, jobs)):
        runtime = min(max(round(job.length * scale[job.on_gpus]), 10), LIMITS[-1] * 60)
        guess = runtime * rng.uniform(1, 4) / 60
        limit = next((minutes for minutes in LIMITS if minutes >= guess), LIMITS[-1])
        user = int(USERS * rng.random() ** 2)
        lines.append(f"  - {{name: j{number}, at: {at}, user: u{user}, runtime: {runtime}, "
                     f'sbatch: "{job.flags} -t {limit}"}}')
    return "\n".join(lines) + "\n"


def write_case(folder: Path, kind: str, count: int) -> None:
    commands = [f"add account a{n} GrpTRES=node=300" for n in range(ACCOUNTS)]
    commands += (f"add user u{n} Account=a{n % ACCOUNTS}" for n in range(USERS))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "slurm.conf").write_text(SELECT[kind] + SLURM_CONF)
    (folder / "sacctmgr.txt").write_text("\n".join(commands) + "\n")
    (folder / "trace.yaml").write_text(trace(count, kind == "shared"))


def measure(folder: Path, form: str) -> tuple[float, int]:
    """CPU seconds and peak megabytes of one run."""
    program = os.environ.get("SVERIFY", Path(__file__).resolve().parents[1] / "build" / "sverify")
    command = [program, "simulate", folder, "--format", form, "-o", folder / f"result.{form}"]
    with subprocess.Popen(command) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"simulate failed on {folder}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024


def main() -> int:
    parser = argparse.ArgumentParser(description="Time a month of jobs on 1,000 nodes.")
    parser.add_argument("kinds", nargs="*", metavar="whole|shared", help="default: both")
    parser.add_argument("--jobs", type=int, default=JOBS_A_MONTH, help="fewer make a shorter span")
    parser.add_argument("--format", default="text", choices=("text", "json"))
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the cases and results here")
    options = parser.parse_args()
    if not set(options.kinds) <= set(SELECT) or options.jobs < 100:
        parser.error("the kinds are whole and shared, and --jobs is at least 100")
    met = True
    with tempfile.TemporaryDirectory() as scratch:
        for kind in options.kinds or SELECT:
            folder = (options.keep or Path(scratch)) / kind
            write_case(folder, kind, options.jobs)
            seconds, megabytes = measure(folder, options.format)
            print(f"{kind} nodes, {options.jobs} jobs: {seconds:.1f} s of CPU, {megabytes} MB")
            met = met and seconds < TARGET_SECONDS and megabytes < TARGET_MB
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
