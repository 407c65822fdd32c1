"""The CPU time of `diff` against that of `check`, on real changes and a generated one."""

import os
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = os.environ.get("SVERIFY", str(ROOT / "build/sverify"))
CONF = """ClusterName=c
SlurmctldHost=h
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=2000
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageEnforce=limits
NodeName=n[1-2000] CPUs=32 RealMemory=64000
PartitionName=all Nodes=ALL Default=YES MaxTime={days}-0
"""


def seconds(*words: str | Path) -> float:
    with subprocess.Popen([PROGRAM, *words, "--jobs", "1"], stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as run:
        usage = os.wait4(run.pid, 0)[2]
    return float(usage.ru_utime + usage.ru_stime)


def compare(pair: Path) -> None:
    check = max(seconds("check", pair / side) for side in ("before", "after"))
    diff = seconds("diff", pair / "before", pair / "after")
    print(f"{pair.name}: check {check:.2f} s, diff {diff:.2f} s, {diff / check:.1f} times",
          flush=True)


def generate(pair: Path) -> None:
    """Forty accounts, no two with the same limit; MaxTime and one of the limits change."""
    for side, days in (("before", 1), ("after", 2)):
        (pair / side).mkdir(parents=True)
        (pair / side / "slurm.conf").write_text(CONF.format(days=days))
        (pair / side / "sacctmgr.txt").write_text("".join(
            f"add account a{n} GrpTRES=cpu={64 * (n + 2) * (days if n == 20 else 1)}\n"
            f"add user u{n},v{n} account=a{n}\n" for n in range(40)))


def main() -> None:
    for before in sorted(ROOT.glob("../shared/changes/*/before")):
        compare(before.parent)
    with tempfile.TemporaryDirectory() as folder:
        generate(Path(folder) / "generated")
        compare(Path(folder) / "generated")


if __name__ == "__main__":
    main()
