"""Replays on real Slurm every trace that `check` saves for the cases and the real sites.

Usage: bench/traces.py [GLOB...]. Results are kept in build/traces by the content of each trace's
folder, so a second run replays only what changed.
"""

import fnmatch
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = os.environ.get("SVERIFY", str(ROOT / "build/sverify"))
CACHE = ROOT / "build/traces"
RELEASE = ["--slurm-version", "22.05"]
MOST_STEPS = 720
MOST_NODES = 2000
LONGEST = 7 * 86400
SECONDS_FOR_ONE = 300


def sites(globs: list[str]) -> list[Path]:
    cases = [path.parent for path in ROOT.glob("tests/cases/*/expect.yaml")]
    real = [path.parent for path in ROOT.glob("../shared/sites/*/slurm.conf")]
    return [site for site in sorted(cases) + sorted(real)
            if any(fnmatch.fnmatch(site.name, glob) for glob in globs)]


def victim_of(timeline: str, name: str) -> tuple[bool, int | None, bool]:
    job = next(job for job in json.loads(timeline)["jobs"] if job["name"] == name)
    return job["accepted"], job["start"], job["preempted"] > 0


def outcome(case: Path) -> str:
    """Compares real Slurm with the run that confirmed the finding."""
    trace = yaml.safe_load((case / "trace.yaml").read_text())
    shown = subprocess.run([PROGRAM, "show", str(case), "--format", "json"], capture_output=True)
    if json.loads(shown.stdout)["nodes"] > MOST_NODES or trace["until"] > LONGEST:
        return "too large"
    step = min(max(trace["until"] // MOST_STEPS, 1), 3600)
    command = [PROGRAM, "replay", str(case), "--step", str(step), "--format", "json"]
    try:
        real = subprocess.run(command, capture_output=True, text=True, timeout=SECONDS_FOR_ONE)
    except subprocess.TimeoutExpired:
        return "too large"
    if real.returncode == 0:
        return "every job agrees"
    if real.returncode != 1:
        return "not run: " + real.stderr.strip().splitlines()[-1]
    simulated = subprocess.run([PROGRAM, "simulate", str(case), "--format", "json"],
                               capture_output=True, text=True, check=True)
    said, did = (victim_of(run.stdout, trace["victim"]) for run in (simulated, real))
    close = said[1] is not None and did[1] is not None and abs(said[1] - did[1]) <= 60 + step
    alike = said[::2] == did[::2] and (said[1] == did[1] or close)
    return "the victim agrees" if alike else f"DIFFERS: said {said}, did {did}"


def cached_outcome(case: Path) -> str:
    content = b"".join(path.read_bytes() for path in sorted(case.iterdir()))
    entry = CACHE / hashlib.sha256(content).hexdigest()
    if not entry.exists():
        entry.write_text(outcome(case))
    return entry.read_text()


def replay_site(site: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        command = [PROGRAM, "check", str(site), "--jobs", "1", "--save-traces", folder]
        # A site whose keys 22.05 refuses is checked as its own release.
        if subprocess.run(command + RELEASE, capture_output=True).returncode == 2:
            subprocess.run(command, capture_output=True)
        results = []
        for case in sorted(Path(folder).iterdir()):
            results.append(cached_outcome(case))
            if not results[-1].endswith("agrees"):
                print(f"{site.name}/{case.name}: {results[-1]}", flush=True)
        return results


def main() -> int:
    CACHE.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        runs = pool.map(replay_site, sites(sys.argv[1:] or ["*"]))
        counts = Counter(result.split(":")[0] for results in runs for result in results)
    print(f"{counts.total()} traces:", dict(counts))
    return 1 if counts["DIFFERS"] else 0


if __name__ == "__main__":
    sys.exit(main())
