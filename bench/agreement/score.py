"""The figures: how often the two schedulers agree, and how fast each is."""

import resource
import time
from collections import defaultdict
from pathlib import Path

from .runs import Pair, Programs, RunFailed, output, recorded


def compare(programs: Programs, cases: list[Path], tolerance: int) -> bool:
    """Prints each case's first disagreement, then the table. True if there is none."""
    families: dict[str, list[list[Pair]]] = defaultdict(list)
    for case in cases:
        try:
            pairs = programs.pairs(case)
        except RunFailed as error:
            print(f"{case.name}: {error}")
            pairs = [Pair(job, {}) for job in recorded(case)["jobs"]]
        else:
            if wrong := [pair for pair in pairs if not pair.agrees(tolerance)]:
                first = min(wrong, key=Pair.parting)
                print(f"{case.name}: {len(wrong)} of {len(pairs)} differ, first {first}")
        families[case.name.split("-")[0]].append(pairs)
    everything = [pairs for family in families.values() for pairs in family]
    print(f"\n| family | cases | jobs | within {tolerance} s | of those Slurm starts "
          "| to the second | same nodes | cases with no miss |\n" + "|---" * 8 + "|")
    for name, family in [*families.items(), ("all", everything)]:
        print(_row(name, family, tolerance))
    return all(pair.agrees(tolerance) for pairs in everything for pair in pairs)


def speed(programs: Programs, cases: list[Path]) -> None:
    """Times the two commands as a user runs them, start-up included, in turn on each case."""
    simulated, replayed = [], []
    for case in cases:
        words = (case, "--format", "json", "--slurm-version", recorded(case)["slurm_version"])
        simulated.append(sorted(_cost(programs.sverify, "simulate", *words) for _ in range(5))[2])
        replayed.append(_cost(programs.sverify, "replay", *words))
    for index, clock in enumerate(("wall", "CPU")):
        fast, slow = (sum(cost[index] for cost in costs) for costs in (simulated, replayed))
        print(f"{len(cases)} cases, {clock}: simulate {fast:.3f} s, replay {slow:.1f} s, "
              f"ratio {slow / fast:.0f}")


def _row(name: str, family: list[list[Pair]], tolerance: int) -> str:
    pairs = [pair for case in family for pair in case]
    started = [pair for pair in pairs if pair.real["start"] is not None]
    shares = (
        [pair.agrees(tolerance) for pair in pairs],
        [pair.agrees(tolerance) for pair in started],
        [pair.agrees(0) for pair in started],
        [pair.real["nodes"] == pair.simulated.get("nodes") for pair in started],
    )
    cells = " | ".join(f"{100 * sum(share) / max(1, len(share)):.2f}%" for share in shares)
    clean = sum(all(pair.agrees(tolerance) for pair in case) for case in family)
    return f"| {name} | {len(family)} | {len(pairs)} | {cells} | {clean} |"


def _cost(*command: object) -> tuple[float, float]:
    """Wall and CPU seconds. The second leaves out daemons that end with their sandbox."""
    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    began, used = time.perf_counter(), cpu()
    output(*command, allowed=(0, 1))
    return time.perf_counter() - began, cpu() - used
