"""The command line: python3 -m bench.agreement --help."""

import argparse
import sys
from pathlib import Path

from . import score
from .families import generate
from .runs import TOLERANCE, Programs, RunFailed, write_case
from .shrink import Shrinker

_BUILD = Path(__file__).resolve().parents[2] / "build"


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m bench.agreement")
    parser.add_argument("--sverify", type=Path, default=_BUILD / "sverify")
    parser.add_argument("--lab", type=Path, default=_BUILD / "lab" / "slurm-lab")
    parser.add_argument("--tolerance", type=int, default=TOLERANCE, metavar="SECONDS")
    commands = parser.add_subparsers(dest="command", required=True)
    record = commands.add_parser("record", help="make cases and run each on real Slurm, once")
    record.add_argument("folder", type=Path)
    record.add_argument("--first-seed", type=int, default=0)
    record.add_argument("--count", type=int, default=200)
    for name, purpose in (("compare", "score simulate against the recorded runs"),
                          ("speed", "time simulate and replay")):
        commands.add_parser(name, help=purpose).add_argument(
            "cases", type=Path, nargs="+", help="recorded cases, or folders of them")
    shrink = commands.add_parser("shrink", help="cut a disagreement down to a small recorded case")
    shrink.add_argument("case", type=Path)
    shrink.add_argument("result", type=Path)
    shrink.add_argument("--jobs-only", action="store_true", help="keep the site as it is")
    return parser.parse_args()


def _record(programs: Programs, folder: Path, seeds: range) -> bool:
    failed = False
    for seed in seeds:
        name, files, phase = generate(seed)
        if not (folder / name / "observed.json").exists():
            write_case(folder / name, files)
        try:
            programs.record(folder / name, phase)
        except RunFailed as error:
            print(f"{name}: {error}", file=sys.stderr)
            failed = True
    return not failed


def _recorded_cases(paths: list[Path]) -> list[Path]:
    cases = sorted(file.parent for path in paths for file in path.rglob("observed.json"))
    if not cases:
        raise RunFailed("no observed.json there; make some with `record`")
    return cases


def _run(options: argparse.Namespace) -> bool:
    programs = Programs(options.sverify, options.lab)
    if options.command == "record":
        seeds = range(options.first_seed, options.first_seed + options.count)
        return _record(programs, options.folder, seeds)
    if options.command == "compare":
        return score.compare(programs, _recorded_cases(options.cases), options.tolerance)
    if options.command == "speed":
        score.speed(programs, _recorded_cases(options.cases))
    else:
        shrinker = Shrinker(programs, options.case, options.tolerance)
        write_case(options.result, shrinker.shrink(options.jobs_only))
        score.compare(programs, [options.result], options.tolerance)
    return True


if __name__ == "__main__":
    try:
        sys.exit(0 if _run(_options()) else 1)
    except (RunFailed, OSError) as failure:
        print(failure, file=sys.stderr)
        sys.exit(2)
