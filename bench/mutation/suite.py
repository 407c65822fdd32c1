"""The tests of a built copy of the project, in units that can be run alone."""

import ast
import os
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

# Those that neither start Slurm or a browser nor install. Leaving tests out only lowers the score.
PROGRAMS = ["scheduler", "encoder", "verifier"]
NOT_SCRIPTS = ["accounting", "expectations", "inputs", "install", "misreadings", "page", "replay",
               "show", "usage"]
RECORDED = "every recorded job"
PYTHON = ["/usr/bin/python3", "-B"]


@dataclass
class Unit:
    command: list[str]
    seconds: float = 0
    reaches: set[int] = field(default_factory=set)  # the mutations that change a value in it
    caught: int = 0

    def cost(self) -> float:
        """Quick tests go first, and so do those that have caught much."""
        return self.seconds / (1 + self.caught)

    def passes(self, copy: Path, timeout: float | None, **variables: str) -> bool:
        environment = {**os.environ, "SVERIFY": str(copy / "build/sverify"), **variables}
        limit = ["timeout", "--signal=KILL", str(timeout)] if timeout else []
        return subprocess.run(limit + self.command, cwd=copy, env=environment,
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).returncode == 0

    def survey(self, copy: Path) -> bool:
        with tempfile.NamedTemporaryFile("r") as log:
            start = time.monotonic()
            passed = self.passes(copy, None, SVERIFY_MUTATION_LOG=log.name)
            self.seconds = time.monotonic() - start
            self.reaches = set(map(int, log.read().split()))
        return passed

    def notices(self, copy: Path, number: int) -> bool:
        """A test that no longer ends has noticed too."""
        return not self.passes(copy, 30 + 10 * self.seconds, SVERIFY_MUTATION=str(number))


def methods(script: Path) -> list[str]:
    return [f"{group.name}.{method.name}"
            for group in ast.parse(script.read_text()).body if isinstance(group, ast.ClassDef)
            for method in group.body
            if isinstance(method, ast.FunctionDef) and method.name.startswith("test")]


def units(copy: Path) -> list[Unit]:
    commands = []
    for layer in PROGRAMS:
        program = f"build/tests/test_{layer}"
        names = subprocess.run([program, "--list-test-names-only"], cwd=copy, text=True,
                               stdout=subprocess.PIPE).stdout
        commands += [[program, "--abort", re.sub(r"([,\[\]\\])", r"\\\1", name)]
                     for name in names.splitlines() if not name.startswith(RECORDED)]
    commands += [["build/tests/test_scheduler", f"{RECORDED}*", "-c", str(path.relative_to(copy))]
                 for path in sorted(copy.glob("tests/cases/*/observed*.json"))]
    for script in sorted(copy.glob("tests/commands/test_*.py")):
        if script.stem.split("_")[1] not in NOT_SCRIPTS:
            commands += [[*PYTHON, str(script.relative_to(copy)), name] for name in methods(script)]
    commands += [[*PYTHON, "tests/commands/test_expectations.py", path.parent.name]
                 for path in sorted(copy.glob("tests/cases/*/expect.yaml"))]
    return [Unit(command) for command in commands]
