"""The command line."""

import argparse
import json
import os
import sys
from pathlib import Path

from . import LabError, history, plumbing, requirements, sandbox
from . import case as cases
from .clock import Clock
from .cluster import Cluster, slurm_version
from .nodes import Nodes
from .replay import Replay, Visit

_WARM_UP = 300  # seconds that the daemons idle before time zero


def main() -> int:
    options = _parse_arguments()
    try:
        if not sandbox.is_inside():
            requirements.check(options.prefix)
            sandbox.enter()
        if options.slurm_version:
            sandbox.seal(options.prefix)
            print(slurm_version(options.prefix))
            return 0
        given = json.load(sys.stdin) if options.stdin else {}
        case = cases.load(cases.Files(options.case, given), options.lua)
        logs = _open_folder(options.logs) if options.logs else None
        sandbox.seal(options.prefix, options.share, options.out)
        try:
            return _run(case, options)
        finally:
            if logs is not None:
                _keep_logs(logs)
    except (LabError, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _run(case: cases.Case, options: argparse.Namespace) -> int:
    uids = sandbox.furnish(case)
    plumbing.write_slurm_conf(case)
    clock = Clock(start=-_WARM_UP - options.phase, step=options.step)
    cluster = Cluster(options.prefix, clock, uids)
    nodes = Nodes(cluster.version)
    cluster.start(case)
    replay = Replay(case, clock, cluster, nodes)
    replay.play(options.at, to_the_end=bool(options.then))

    heading = {
        "slurm_version": cluster.version,
        "until": case.until,
        "step": options.step,
        "phase": options.phase,
    }
    print(history.render(heading, replay.histories), end="", flush=True)
    return replay.run_shell(options.then) if options.then else 0


def _open_folder(folder: Path) -> int:
    """A handle that still reaches the folder once the sandbox is sealed."""
    folder.mkdir(parents=True, exist_ok=True)
    return os.open(folder, os.O_DIRECTORY)


def _keep_logs(folder: int) -> None:
    for pattern in ("*.log", "mariadbd.out", "slurm.conf"):
        for path in plumbing.RUN.glob(pattern):
            flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
            name = "lab-slurm.conf" if path.name == "slurm.conf" else path.name
            with open(os.open(name, flags, 0o666, dir_fd=folder), "wb") as copy:
                copy.write(path.read_bytes())


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="slurm-lab", description="Run a job trace on a real slurmctld and slurmdbd."
    )
    add = parser.add_argument
    add("case", type=Path, nargs="?", metavar="CASE")
    add("--stdin", action="store_true", help="read {name: text} as JSON; these replace CASE's")
    add("--slurm-version", action="store_true", help="only print the installation's version")
    add("--prefix", type=Path, default=Path("/usr"), metavar="DIR", help="Slurm installation")
    add("--step", type=int, default=1, metavar="SECONDS", help="round Slurm's timers up to this")
    add("--phase", type=int, default=0, metavar="SECONDS", help="delay the trace against them")
    add("--lua", action="store_true", help="run the case's job_submit.lua and cli_filter.lua")
    add("--then", metavar="CMD", help="shell command to run inside the lab at the end")
    add("--at", nargs=3, action="append", default=[], metavar=("SECONDS", "USER", "CMD"),
        help="shell command to run inside the lab, after that second's submissions")
    add("--share", type=Path, action="append", default=[], metavar="PATH",
        help="a file or folder that those commands can read")
    add("--out", type=Path, metavar="DIR", help="where they start; the one place they can write")
    add("--logs", type=Path, metavar="DIR", help="keep the logs and the rewritten slurm.conf")
    options = parser.parse_args()
    if options.step < 1 or options.phase < 0:
        parser.error("--step must be at least 1 and --phase at least 0")
    if not (options.case or options.stdin or options.slurm_version):
        parser.error("give a CASE")
    if not all(seconds.isdecimal() for seconds, _, _ in options.at):
        parser.error("--at needs a whole number of seconds")
    if options.out and not options.out.is_dir():
        parser.error("--out needs a folder that exists")
    options.at = [Visit(int(seconds), user, command) for seconds, user, command in options.at]
    options.share = [path.resolve() for path in options.share]
    options.out = options.out and options.out.resolve()
    options.prefix = options.prefix.resolve()
    return options
