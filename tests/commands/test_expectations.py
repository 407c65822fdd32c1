"""Every expect.yaml in tests/cases holds. Arguments are globs that pick cases."""

import fnmatch
import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml
from support import ROOT

GLOBS = sys.argv[1:] or ["*"]


def report_of(case):
    """Checks a copy that has the site's files alone."""
    with tempfile.TemporaryDirectory() as folder:
        site = Path(folder) / "site"
        hidden = shutil.ignore_patterns("trace.yaml", "observed*", "expect.yaml", "README.md")
        shutil.copytree(case, site, ignore=hidden)
        command = [os.environ.get("SVERIFY", ROOT / "build/sverify"), "check", site,
                   "--slurm-version", "22.05", "--format", "json", "--jobs", "1"]
        return subprocess.run(command, capture_output=True, text=True, check=False)


def matching(findings, wanted):
    blames = {name.lower() for name in wanted["blames"]}
    return [
        finding["id"] for finding in findings
        if finding["property"] in wanted["properties"]
        and (any(at["setting"].lower() in blames for at in finding["locations"])
             if blames else finding["severity"] != "note")
    ]


def has_mended_twin(case):
    twin = case.with_name(case.name + "-fixed") / "expect.yaml"
    return twin.exists() and "clears" in yaml.safe_load(twin.read_text())


def unmet(case):
    run = report_of(case)
    if run.returncode not in (0, 1):
        return f"{case.name}: exit {run.returncode} {run.stderr.strip()}"
    findings = json.loads(run.stdout)["findings"]
    expected = yaml.safe_load((case / "expect.yaml").read_text())
    if "finds" in expected and not matching(findings, expected["finds"]):
        return f"{case.name}: no {expected['finds']} in {[f['id'] for f in findings]}"
    if "clears" in expected and matching(findings, expected["clears"]):
        return f"{case.name}: reports {matching(findings, expected['clears'])}"
    if has_mended_twin(case) and "finds" in expected:
        wanted = matching(findings, expected["finds"])
        if not any(finding["fixes"] for finding in findings if finding["id"] in wanted):
            return f"{case.name}: no fix for {wanted}"
    errors = [finding["id"] for finding in findings if finding["severity"] == "error"]
    if expected.get("quiet") and errors:
        return f"{case.name}: is not quiet: {errors}"
    return None


class Expectations(unittest.TestCase):
    def test_every_expectation_holds(self):
        cases = [path.parent for path in sorted(ROOT.glob("tests/cases/*/expect.yaml"))
                 if any(fnmatch.fnmatch(path.parent.name, glob) for glob in GLOBS)]
        self.assertTrue(cases)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            failures = [failure for failure in pool.map(unmet, cases) if failure]
        self.assertFalse(len(failures), f"of {len(cases)}:\n" + "\n".join(failures))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
