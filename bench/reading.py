"""What reading a site costs: real sites, growing ones, and input past the limits.

    python3 bench/reading.py [--sverify PROGRAM] [--sites FOLDER]

Times are CPU seconds of `sverify show --format json`, the least of three runs.
"""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HEADER = "ClusterName=c\nSlurmctldHost=h\n"
SMALL = HEADER + "NodeName=n[1-4]\nPartitionName=p Nodes=ALL\n"
Files = dict[str, str]


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: int
    status: int


def measure(program: Path, site: Path) -> Cost:
    def once() -> Cost:
        # A small parent, since a child starts with the peak memory of the process that made it.
        with tempfile.NamedTemporaryFile("r") as memory:
            child = subprocess.Popen(
                ["time", "-qf", "%M", "-o", memory.name, program, "show", site, "--format", "json"],
                stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
            return Cost(usage.ru_utime + usage.ru_stime, int(memory.read()) >> 10, child.returncode)

    return min(once() for _ in range(3))


def measure_files(program: Path, files: Files) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text)
        return measure(program, Path(folder))


def nodes(count: int) -> Files:
    halves = f"NodeName=a[1-{count // 2}] CPUs=64\nNodeName=b[1-{count // 2}] CPUs=32\n"
    parts = "".join(f"PartitionName=p{n} Nodes=a[1-{count // 2 // n}]\n" for n in range(1, 5))
    return {"slurm.conf": HEADER + halves + parts + "PartitionName=all Nodes=ALL\n"}


def lines(count: int) -> Files:
    line = "NodeName=n{} CPUs=64 RealMemory={} Features=ib,avx\n"
    text = "".join(line.format(index, 1000 + index % 8) for index in range(count))
    return {"slurm.conf": HEADER + text + "PartitionName=p Nodes=ALL\n"}


def users(count: int) -> Files:
    accounts = "".join(f"add account a{index} GrpJobs=9\n" for index in range(count // 10))
    members = "".join(f"add user u{index} Account=a{index // 10}\n" for index in range(count))
    return {"slurm.conf": SMALL, "sacctmgr.txt": accounts + members}


def includes(depth: int, copies: int) -> Files:
    files = {f"f{level}": f"Include f{level + 1}\n" * copies for level in range(depth)}
    return {**files, f"f{depth}": "", "slurm.conf": SMALL + "Include f0\n"}


def with_lines(text: str) -> Callable[[], Files]:
    return lambda: {"slurm.conf": SMALL + text}


GROWING = {"nodes": (nodes, 100_000), "lines": (lines, 10_000), "users": (users, 2_000)}
PAST_THE_LIMITS: dict[str, Callable[[], Files]] = {
    "one vast range": with_lines("NodeName=m[1-99999999999]\n"),
    "brackets that multiply": with_lines("NodeName=" + "x[0-999]" * 6 + "\n"),
    "many large ranges": with_lines("".join(f"NodeName=m{n}x[1-999999]\n" for n in range(99))),
    "many large partitions": with_lines(
        "".join(f"PartitionName=q{n} Nodes=m[1-999999]\n" for n in range(99))),
    "long names": with_lines("NodeName=" + "x" * 200 + "[1-1999990]\n"),
    "a number that overflows": with_lines("KillWait=" + "9" * 30 + "\n"),
    "an Include cycle": with_lines("Include slurm.conf\n"),
    "Includes 40 deep": lambda: includes(40, 1),
    "Includes that multiply": lambda: includes(30, 10),
    "a 65 MB file": lambda: {"slurm.conf": "#" * (65 << 20)},
    "60 million lines": lambda: {"slurm.conf": "\n" * 60_000_000},
    "15 million keys on a line": lambda: {"slurm.conf": "a=1 " * 15_000_000},
    "3 million unknown keys": lambda: {"slurm.conf": "a=1\n" * 3_000_000},
}


def report(name: str, cost: Cost, note: str = "") -> None:
    print(f"{name:28} {cost.seconds:7.3f} s {cost.megabytes:5} MB  exit {cost.status}  {note}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sverify", type=Path, default=ROOT / "build" / "sverify")
    parser.add_argument("--sites", type=Path, default=ROOT.parent / "shared" / "sites")
    options = parser.parse_args()

    report("4 nodes", measure_files(options.sverify, {"slurm.conf": SMALL}))
    real = [(measure(options.sverify, path.parent), path.parent.name)
            for path in options.sites.glob("*/slurm.conf")]
    for cost, name in sorted(real, reverse=True)[:3]:
        report(name, cost)
    for name, (make, count) in GROWING.items():
        small, large = (measure_files(options.sverify, make(size)) for size in (count, 10 * count))
        report(f"{count} {name}", small)
        report(f"{10 * count} {name}", large, f"{large.seconds / small.seconds:.1f} times")
    for name, files in PAST_THE_LIMITS.items():
        report(name, measure_files(options.sverify, files()))


if __name__ == "__main__":
    main()
