"""Fills in the last column of each FOLDER/requests.txt from a real slurmctld.

    python3 record.py SLURM_LAB FOLDER...

Each request is submitted alone to an idle cluster.
"""

import json
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

GAP = 8
UNITS = {"": 1, "M": 1, "G": 1024}


def minutes(text):
    if not text[0].isdigit() or text.startswith("365-"):  # backfill writes a year for no limit
        return "none"
    days, hours, mins = re.match(r"(?:(\d+)-)?(\d+):(\d+)", text).groups("0")
    return (int(days) * 24 + int(hours)) * 60 + int(mins)


def outcome(job, shown):
    if not job["accepted"]:
        lines = [part for part in job["rejection"].split("; ") if not part.startswith("Warning")]
        return "refused: " + "; ".join(lines)
    if job["start"] is None:
        return "pends: " + job["reasons"][-1][1]
    fields = dict(re.findall(r"(\w+)=(\S*)", shown[job["name"]]))
    tres = re.findall(r"([\w/]+)=([\d.]+)([MG]?)", re.sub(r"gres/gpu:\w+=\d+", "", fields["TRES"]))
    amounts = [f"{name}={round(float(value) * UNITS[unit])}" for name, value, unit in sorted(tres)]
    return f"time={minutes(fields['TimeLimit'])} {' '.join(amounts)}"


def record(lab, folder):
    rows = [line.split(" | ")[:2] for line in (folder / "requests.txt").read_text().splitlines()]
    jobs = [{"name": f"j{n}", "at": n * GAP, "user": user, "runtime": 1, "cancel": n * GAP + 6,
             "sbatch": shlex.join(flags.split())} for n, (user, flags) in enumerate(rows)]
    with tempfile.TemporaryDirectory() as scratch:
        case = Path(shutil.copytree(folder, Path(scratch) / "case"))
        (case / "trace.yaml").write_text(json.dumps({"until": len(rows) * GAP, "jobs": jobs}))
        with open(case / "slurm.conf", "a") as conf:
            conf.write("MinJobAge=100000\n")
        listing = subprocess.run([lab, case, "--then", "scontrol -a -o show job"], check=True,
                                 stdout=subprocess.PIPE, text=True).stdout
        observed = json.loads((case / "observed.json").read_text())["jobs"]
    shown = {name: line for line, name in re.findall(r"^(.*JobName=(\S+).*)$", listing, re.M)}
    lines = (" | ".join([*row, outcome(job, shown)]) + "\n" for row, job in zip(rows, observed))
    (folder / "requests.txt").write_text("".join(lines))


if __name__ == "__main__":
    for name in sys.argv[2:]:
        record(sys.argv[1], Path(name))
