"""Times `check` beside two baselines, and prints the tables of docs/performance.md.

    python3 -m bench.check [--each] [sites|growth|repeat|stop ...]

The exit status is 1 if a target is missed.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any

from .generated_sites import Size

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = Path(os.environ.get("SVERIFY", ROOT / "build/sverify"))
RANDOM_JOBS = PROGRAM.with_name("random_jobs")
SLURM_CAP, RANDOM_CAP = 5.0, 0.5  # seconds
STOP_AFTER = (0.02, 0.3, 1, 3)  # seconds: about when a large site is read, proved, searched, mended
BASE = Size()
TENFOLD = {"nodes": (replace(BASE, nodes=10_000), 1.2),
           "partitions": (replace(BASE, partitions=40), 10),
           "users and accounts": (replace(BASE, accounts=1000), 10)}
TANGLED = {"40 partitions, 9 on each node": replace(BASE, partitions=40, overlap=8),
           "100 node classes": replace(BASE, classes=100),
           "30 QOS that preempt one another": replace(BASE, qos=30)}


@dataclass
class Run:
    wall: float
    cpu: float
    megabytes: int
    status: int
    output: str
    capped: bool

    @property
    def report(self) -> Any:
        return json.loads(self.output)


def run(*words: object, cap: float = 3600) -> Run:
    """After `cap` seconds the command gets Ctrl-C."""
    start = time.monotonic()
    with subprocess.Popen([str(word) for word in words], stdout=subprocess.PIPE, text=True,
                          stderr=subprocess.DEVNULL, start_new_session=True) as process:
        assert process.stdout
        timer = threading.Timer(cap, os.killpg, (process.pid, signal.SIGINT))
        timer.start()
        output = process.stdout.read()
        timer.cancel()
        _, status, usage = os.wait4(process.pid, 0)
    wall = time.monotonic() - start
    return Run(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024,
               os.waitstatus_to_exitcode(status), output, wall >= cap)


@cache
def check(site: Path, *options: str) -> Run:
    return run(PROGRAM, "check", site, "--format", "json", *options)


def real_slurm(site: Path) -> Run | None:
    """Four hours and 12 jobs; none if the installed Slurm cannot start the site."""
    with tempfile.TemporaryDirectory() as case:
        run(RANDOM_JOBS, site, "case", case)
        replay = run(PROGRAM, "replay", case, "--format", "json", cap=SLURM_CAP)
    return replay if replay.capped or replay.status in (0, 1) else None


def table(head: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in (head, ["---"] * len(head), *rows):
        print("| " + " | ".join(str(cell) for cell in row) + " |")
    print(flush=True)


def summary(name: str, runs: Sequence[Run]) -> list[object]:
    """A run that was stopped counts as the cap, and has no CPU time or memory."""
    def spread(values: Sequence[float]) -> str:
        return f"{median(values):.2f} / {max(values):.2f}" if values else ""
    ended = [each for each in runs if not each.capped]
    return [name, len(runs), len(runs) - len(ended), spread([each.wall for each in runs]),
            spread([each.cpu for each in ended]),
            max((each.megabytes for each in ended), default="")]


class Benchmark:
    def __init__(self, scratch: Path, each: bool) -> None:
        self.scratch = scratch
        self.each = each
        self.missed: list[str] = []

    def target(self, name: str, met: bool) -> None:
        if not met:
            self.missed.append(name)

    def generated(self, size: Size) -> Path:
        return size.write(self.scratch / "-".join(map(str, vars(size).values())))

    @staticmethod
    def readable(pattern: str) -> list[Path]:
        return [path.parent for path in sorted(ROOT.glob(pattern)) if check(path.parent).output]

    def real(self) -> list[Path]:
        return self.readable("../shared/sites/*/slurm.conf")

    def examples(self) -> list[Path]:
        return self.readable("examples/*/slurm.conf")

    def compare(self, group: str, sites: list[Path], on_slurm: list[Path]) -> float:
        """Prints one group's table, and gives the ratio of the median wall times."""
        checks = [check(site) for site in sites]
        slurm = [replay for replay in map(real_slurm, on_slurm) if replay]
        first = [run(RANDOM_JOBS, site, RANDOM_CAP) for site in sites]
        table([group, "runs", "stopped", "wall s, median / worst", "CPU s, median / worst", "MB"],
              [summary("`check`", checks), summary("real Slurm, one trace", slurm),
               summary("random jobs, first counterexample",
                       [replace(each, capped=not each.output) for each in first])])
        if self.each:
            table(["site", "wall s", "CPU s", "MB"],
                  [[site.name, f"{one.wall:.2f}", f"{one.cpu:.2f}", one.megabytes]
                   for site, one in zip(sites, checks)])
        return median([one.wall for one in slurm] or [0]) / median(one.wall for one in checks)

    def verdicts(self, sites: list[Path]) -> None:
        results = [result for site in sites for result in check(site).report["results"]]
        counts = Counter(result["verdict"] for result in results)
        spent = sum(result["out_of_budget"] for result in results)
        decided = len(results) - counts["unknown"] - counts["bounded"]
        share = decided / (decided + counts["bounded"] + spent)
        print(f"Verdicts: {dict(counts.most_common())}; {spent} out of budget; "
              f"{share:.1%} of those that need no absent data are decided.")
        self.target("decided verdicts", share >= 0.95 and spent == 0)
        found = 0
        for site in sites:
            broken = [result["property"] for result in check(site).report["results"]
                      if result["verdict"] == "violated"]
            if broken:
                found += len(run(RANDOM_JOBS, site, RANDOM_CAP, *broken).output.split())
        print(f"Random jobs find {found} of the {counts['violated']} violations "
              f"in {RANDOM_CAP} s a site.\n")

    def sites(self) -> None:
        if real := self.real():
            ratio = self.compare("real sites", real, real)
            print(f"Real Slurm's median is {ratio:.1f} times that of `check`.")
            self.target("median", median(check(site).wall for site in real) < 1)
            self.target("worst", all(check(site).wall < 10 and check(site).megabytes < 1024
                                     for site in real))
            self.target("ten times below real Slurm", ratio >= 10)
            self.verdicts(real)
        self.compare("examples", self.examples(), self.examples()[:1])
        made = [self.generated(size) for size in (BASE, *TANGLED.values())]
        self.compare("generated sites", made, made[:1])

    def growth(self) -> None:
        base = check(self.generated(BASE))
        rows = []
        sizes = {"the base": (BASE, 1.0), **{f"ten times the {k}": v for k, v in TENFOLD.items()},
                 **{name: (size, float("inf")) for name, size in TANGLED.items()}}
        for name, (size, most) in sizes.items():
            one = check(self.generated(size))
            rows.append([name, f"{one.wall:.2f}", f"{one.cpu:.2f}", one.megabytes,
                         f"{one.cpu / base.cpu:.1f}"])
            self.target(name, one.cpu <= most * base.cpu and one.status in (0, 1))
        table(["generated site", "wall s", "CPU s", "MB", "times the base's CPU"], rows)

    def repeat(self) -> None:
        def timeless(one: Run) -> Any:
            return json.loads(one.output, object_hook=lambda entry: entry | {"seconds": 0})
        sites = self.real() or self.examples()
        differ = [site.name for site in sites
                  if any(timeless(check(site, "--jobs", jobs)) != timeless(check(site))
                         for jobs in ("1", "8"))]
        print(f"Output with --jobs 1, 8 and the default differs on {len(differ)} of {len(sites)} "
              "sites.", *differ, "\n")
        self.target("identical output", not differ)

    def stop(self) -> None:
        slowest = max(self.real() or self.examples(), key=lambda site: check(site).wall)
        largest = self.generated(TENFOLD["users and accounts"][0])
        rows = []
        for name, site, other in ((slowest.name, slowest, self.examples()[0]),
                                  ("10,000 users", largest, self.generated(BASE))):
            for words in (["check", site], ["diff", other, site]):
                command = [PROGRAM, *words, "--fail-on", "never"]
                whole = run(*command).wall
                moments = [at for at in STOP_AFTER if at < 0.6 * whole] or [0.01]
                runs = [(at, one) for at in moments
                        for one in (run(*command, "--timeout", at), run(*command, cap=at))]
                delay = max(one.wall - at for at, one in runs)
                statuses = {one.status for _, one in runs}
                rows.append([f"`{words[0]}`, {name}", len(runs), f"{delay:.2f}",
                             ", ".join(map(str, sorted(statuses)))])
                self.target(f"stopping {words[0]} on {name}", delay < 1 and 0 not in statuses)
        table(["stopped by `--timeout` or Ctrl-C", "runs", "longest delay, s", "exit status"], rows)


def main() -> int:
    parts: dict[str, Callable[[Benchmark], None]] = {
        "sites": Benchmark.sites, "growth": Benchmark.growth, "repeat": Benchmark.repeat,
        "stop": Benchmark.stop}
    parser = argparse.ArgumentParser(description="Time `check` beside two baselines.")
    parser.add_argument("parts", nargs="*", metavar="|".join(parts), help="default: all")
    parser.add_argument("--each", action="store_true", help="also list every site")
    options = parser.parse_args()
    if not set(options.parts) <= set(parts):
        parser.error("the parts are " + ", ".join(parts))
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore it
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(Path(scratch), options.each)
        for part in options.parts or parts:
            parts[part](benchmark)
    for name in benchmark.missed:
        print("missed:", name)
    return 1 if benchmark.missed else 0


if __name__ == "__main__":
    sys.exit(main())
