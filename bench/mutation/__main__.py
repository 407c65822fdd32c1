"""python3 -m bench.mutation [--only TEXT...] [--tests TEXT...] [-- CMAKE OPTION...]"""

import argparse
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from pathlib import Path

from .catalogue import HERE, ROOT, Mutation, planted, read_catalogue, stale
from .suite import PROGRAMS, Unit, units

COPY = ROOT / "build/mutation"
TARGET = 0.95


def write_copy(mutations: list[Mutation]) -> None:
    listed = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True)
    files = {Path(name): (ROOT / name).read_bytes() for name in listed.split("\0") if name}
    files[Path("model/broken.h")] = (HERE / "broken.h").read_bytes()
    for name in {mutation.file for mutation in mutations}:
        own = [mutation for mutation in mutations if mutation.file == name]
        files[Path(name)] = planted(own, files[Path(name)].decode()).encode()
    for old in COPY.glob("**/*.cpp"):
        if old.relative_to(COPY) not in files and COPY / "build" not in old.parents:
            old.unlink()
    for path, content in files.items():
        target = COPY / path
        if not target.exists() or target.read_bytes() != content:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
            target.chmod((ROOT / path).stat().st_mode if (ROOT / path).exists() else 0o644)


def build(options: list[str], jobs: int) -> None:
    subprocess.run(["cmake", "-G", "Ninja", "-B", "build", *options], cwd=COPY, check=True,
                   stdout=subprocess.DEVNULL)
    targets = ["sverify", *(f"test_{layer}" for layer in PROGRAMS)]
    subprocess.run(["ninja", "--quiet", "-C", "build", f"-j{jobs}", *targets], cwd=COPY, check=True)


def survives(mutation: Mutation, suite: list[Unit]) -> bool:
    for unit in [unit for unit in suite if mutation.number in unit.reaches]:
        if unit.notices(COPY, mutation.number):
            unit.caught += 1
            return False
    print(f"not noticed: {mutation}", flush=True)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=sys.modules[__package__].__doc__)
    parser.add_argument("--only", nargs="+", default=[""], metavar="TEXT",
                        help="the mutations whose line of the report holds one of these")
    parser.add_argument("--tests", nargs="+", default=[""], metavar="TEXT",
                        help="the tests whose command holds one of these")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("cmake", nargs="*", help="options for CMake, after --")
    options = parser.parse_args()
    mutations = read_catalogue()
    if lost := stale(mutations):
        print("no longer in the source:", *lost, sep="\n")
        return 2
    write_copy(mutations)
    build(options.cmake, options.jobs)

    suite = [unit for unit in units(COPY)
             if any(text in shlex.join(unit.command) for text in options.tests)]
    chosen = [one for one in mutations if any(text in str(one) for text in options.only)]
    with ThreadPoolExecutor(options.jobs) as pool:
        for unit, passed in list(zip(suite, pool.map(Unit.survey, suite, repeat(COPY)))):
            if not passed:
                print(f"left out, as it fails with no mutation: {shlex.join(unit.command)}")
                suite.remove(unit)
        alive = list(pool.map(lambda one: survives(one, sorted(suite, key=Unit.cost)), chosen))
    for layer in sorted({Path(one.file).parts[0] for one in chosen}):
        fates = [fate for one, fate in zip(chosen, alive) if one.file.startswith(layer)]
        print(f"{layer}: {fates.count(False)} of {len(fates)} caught")
    return 0 if alive.count(False) >= TARGET * len(alive) else 1


if __name__ == "__main__":
    sys.exit(main())
