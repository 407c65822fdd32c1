"""What the tests of the built program share."""

import json
import os
import shutil
import subprocess
import tempfile
import textwrap
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SVERIFY = Path(os.environ.get("SVERIFY", ROOT / "build" / "sverify")).resolve()
SHARED = ROOT.parent / "shared" if (ROOT.parent / "shared" / "sites").is_dir() else None

needs_shared = unittest.skipUnless(SHARED, "../shared is not there")


def needs(*programs):
    """Skips a test without these programs, except under .ci/run, which installs them."""
    path = os.environ["PATH"] + ":/usr/sbin"
    missing = [name for name in programs if not shutil.which(name, path=path)]
    return unittest.skipIf(missing and "SVERIFY_NO_SKIP" not in os.environ, f"needs {missing}")


needs_slurm = needs("slurmctld", "slurmdbd", "sbatch", "mariadbd")


def run(*words, cwd=ROOT, env=None, timeout=300, program=SVERIFY, **options):
    """Run the program; `env` adds to the environment."""
    options.setdefault("stdout", subprocess.PIPE)
    return subprocess.run(
        [str(word) for word in (program, *words)], cwd=cwd, env={**os.environ, **(env or {})},
        stderr=subprocess.PIPE, encoding="utf-8", errors="replace", timeout=timeout, **options)


class CommandTest(unittest.TestCase):
    maxDiff = None

    def folder(self, files=None):
        """A folder that lasts for this test, with {name: text or bytes}; text is dedented."""
        folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="sverify-test-")))
        for name, content in (files or {}).items():
            if isinstance(content, str):
                content = textwrap.dedent(content).lstrip("\n").encode()
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        return folder

    def site(self, slurm_conf, sacctmgr=None, gres=None, trace=None, policy=None):
        """A site's folder; with a trace, a case."""
        files = {"slurm.conf": slurm_conf, "sacctmgr.txt": sacctmgr, "gres.conf": gres,
                 "trace.yaml": trace, "sverify.yaml": policy}
        return self.folder({name: text for name, text in files.items() if text is not None})

    def sverify(self, *words, status=0, **options):
        """Run the program, and require this exit status (or one of a tuple)."""
        result = run(*words, **options)
        allowed = status if isinstance(status, tuple) else (status,)
        self.assertIn(result.returncode, allowed, f"{words}\n{result.stdout}\n{result.stderr}")
        return result

    def json(self, command, *words, **options):
        """The command's output with --format json."""
        return json.loads(self.sverify(command, "--format", "json", *words, **options).stdout)

    def in_lab(self, case, *visits):
        """Runs a case on real Slurm, and each (seconds, user, shell command) in the middle of it.

        `sverify` is on the commands' PATH. Gives the folder that they start in, and the run.
        """
        out = self.folder()
        words = [word for at, user, command in visits
                 for word in ("--at", at, user, f'PATH="$PATH:{SVERIFY.parent}"; {command}')]
        done = self.sverify(case, "--share", SVERIFY, "--out", out, *words,
                            program=SVERIFY.parent / "lab" / "slurm-lab")
        return out, json.loads(done.stdout)

    def refused(self, *words, **options):
        """Require exit status 2 and no output, and give the diagnostics."""
        result = self.sverify(*words, status=2, **options)
        self.assertEqual(result.stdout, "")
        return result.stderr
