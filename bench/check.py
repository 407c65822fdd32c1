"""The CPU time and memory of `check`: on the real sites, and as a generated site grows."""

import json
import os
import statistics
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = os.environ.get("SVERIFY", str(ROOT / "build/sverify"))
HEAD = """ClusterName=c
SlurmctldHost=h
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=2000
PriorityType=priority/multifactor
PriorityWeightAge=1000
PriorityWeightFairshare=1000
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageEnforce=associations,limits,qos
"""


def measure(site: Path) -> tuple[float, int, list[dict[str, str]]]:
    """CPU seconds, peak megabytes, and the results; none if the site is refused."""
    command = [PROGRAM, "check", str(site), "--format", "json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
        output = run.stdout.read() if run.stdout else b""
        usage = os.wait4(run.pid, 0)[2]
    results = json.loads(output)["results"] if output else []
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024, results


def real_sites() -> None:
    runs = {path.parent.name: measure(path.parent)
            for path in sorted(ROOT.glob("../shared/sites/*/slurm.conf"))}
    runs = {name: run for name, run in runs.items() if run[2]}
    if not runs:
        return
    slowest = max(runs, key=lambda name: runs[name][0])
    print(f"{len(runs)} real sites: median {statistics.median(r[0] for r in runs.values()):.2f} s, "
          f"worst {runs[slowest][0]:.2f} s ({slowest}), "
          f"at most {max(r[1] for r in runs.values())} MB")
    print("verdicts:", dict(Counter(each["verdict"] for run in runs.values() for each in run[2])))


def generated(nodes: int = 1000, partitions: int = 4, accounts: int = 100) -> float:
    conf = HEAD + f"NodeName=n[1-{nodes}] CPUs=32 RealMemory=64000\n"
    share = nodes // partitions
    conf += f"PartitionName=all Nodes=n[1-{nodes}] Default=YES MaxTime=2-0\n"
    conf += "".join(f"PartitionName=p{i} Nodes=n[{i * share + 1}-{(i + 1) * share}] MaxTime=1-0\n"
                    for i in range(partitions))
    commands = "".join(f"add account a{i} GrpTRES=cpu={256 * (1 + i % 3)}\n"
                       f"add user {','.join(f'u{i}x{k}' for k in range(10))} account=a{i}\n"
                       for i in range(accounts))
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "slurm.conf").write_text(conf)
        (Path(folder) / "sacctmgr.txt").write_text(commands)
        return measure(Path(folder))[0]


def main() -> None:
    real_sites()
    base = generated()
    print(f"1,000 nodes, 4 partitions, 1,000 users in 100 accounts: {base:.2f} s")
    for name, seconds in [("nodes", generated(nodes=10_000)),
                          ("partitions", generated(partitions=40)),
                          ("users and accounts", generated(accounts=1000))]:
        print(f"ten times the {name}: {seconds / base:.1f} times as much")


if __name__ == "__main__":
    main()
