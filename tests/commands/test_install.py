"""The installed program, the package, and the CI set-ups of docs/ci.md."""

import json
import os
import shutil
import subprocess
import unittest
from xml.etree import ElementTree

import yaml

from support import ROOT, SVERIFY, CommandTest, needs, needs_slurm

BUILD = SVERIFY.parent
SAFE = """\
ClusterName=lab
SlurmctldHost=head
SelectType=select/linear
PriorityType=priority/basic
EnforcePartLimits=ALL
NodeName=n[1-4]
PartitionName=batch Nodes=ALL Default=YES MaxTime=12:00:00
"""
# Time limits beyond the backfill window starve wide jobs.
STARVING = SAFE.replace("12:00:00", "7-0")
TRACE = "until: 10\njobs: [{name: a, at: 0, user: ann}]\n"


def shell(*command, **options):
    return subprocess.run([str(word) for word in command], text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, **options)


class Installed(CommandTest):
    def succeed(self, *command, **options):
        done = shell(*command, **options)
        self.assertEqual(done.returncode, 0, done.stdout)
        return done.stdout

    def works_from(self, prefix):
        for name in ("man/man1/sverify.1", "bash-completion/completions/sverify"):
            self.assertIn("replay", (prefix / "share" / name).read_text())
        there = {"program": prefix / "bin" / "sverify", "cwd": self.site(STARVING, trace=TRACE)}
        self.assertIn("starvation", self.sverify("check", status=1, **there).stdout)
        self.assertEqual(self.json("replay", ".", **there)["jobs"][0]["start"], 0)

    @needs_slurm
    def test_a_prefix_that_has_been_moved(self):
        folder = self.folder()
        self.succeed("cmake", "--install", BUILD, "--prefix", folder / "first")
        self.works_from((folder / "first").rename(folder / "with a space"))

    @needs_slurm
    @needs("dpkg-shlibdeps")
    def test_the_debian_package(self):
        folder = self.folder()
        self.succeed("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
        (package,) = folder.glob("sverify_*.deb")
        self.assertIn("libz3", self.succeed("dpkg-deb", "--field", package, "Depends"))
        self.succeed("dpkg-deb", "--extract", package, folder / "root")
        self.works_from(folder / "root" / "usr")


class InARepository(CommandTest):
    def setUp(self):
        self.repository = self.site(SAFE)
        self.scratch = self.folder()
        self.environment = {"PATH": f"{BUILD}:{os.environ['PATH']}", "HOME": str(self.scratch)}
        self.commit(self.repository)

    def commit(self, folder):
        identity = ("-c", "user.name=test", "-c", "user.email=test@localhost")
        for words in (["init"], ["add", "."], [*identity, "commit", "-m", "Start"]):
            shell("git", *words, cwd=folder, env=self.environment, check=True)

    def passes_then_fails(self, *command, **variables):
        for text, status in ((SAFE + "# a comment\n", 0), (STARVING, 1)):
            (self.repository / "slurm.conf").write_text(text)
            shell("git", "add", "slurm.conf", cwd=self.repository, env=self.environment, check=True)
            done = shell(*command, cwd=self.repository, env=self.environment | variables)
            self.assertEqual(done.returncode, status, done.stdout)
        self.assertIn("starvation", done.stdout)

    @needs("pre-commit")
    def test_the_hooks(self):
        hooks = self.folder()
        shutil.copy(ROOT / ".pre-commit-hooks.yaml", hooks)
        self.commit(hooks)
        for hook in ("sverify-diff", "sverify-check"):
            self.passes_then_fails("pre-commit", "try-repo", hooks, hook)

    @needs("pre-commit")
    def test_the_hook_sees_an_included_file_of_any_name(self):
        hooks = self.folder()
        shutil.copy(ROOT / ".pre-commit-hooks.yaml", hooks)
        self.commit(hooks)
        site = self.folder({"slurm.conf": "Include rest\n", "rest": SAFE})
        self.commit(site)
        (site / "rest").write_text(STARVING)
        shell("git", "add", "rest", cwd=site, env=self.environment, check=True)
        done = shell("pre-commit", "try-repo", hooks, "sverify-diff", cwd=site,
                     env=self.environment)
        self.assertIn("starvation-backfill-window", done.stdout)

    def test_the_github_action(self):
        (step,) = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
        summary, sarif = self.scratch / "summary", self.scratch / "findings.sarif"
        for base in ("HEAD", ""):
            inputs = {"SITE": ".", "BASE": base, "OPTIONS": "--slurm-version 22.05",
                      "SARIF": str(sarif)}
            self.assertEqual(set(inputs), set(step["env"]))
            summary.write_text("")
            self.passes_then_fails("bash", "-c", step["run"], GITHUB_ACTION_PATH=str(ROOT),
                                   GITHUB_STEP_SUMMARY=str(summary), **inputs)
            self.assertIn("starvation", summary.read_text())
            self.assertTrue(json.loads(sarif.read_text())["runs"][0]["results"])
        inputs["OPTIONS"] = "--strict\n--slurm-version 99.99\n"
        done = shell(ROOT / "packaging/github-action", cwd=self.repository,
                     env=self.environment | inputs)
        self.assertEqual(done.returncode, 2, done.stdout)
        self.assertIn("99.99", done.stdout)

    def test_the_gitlab_job(self):
        job = yaml.safe_load((ROOT / "packaging" / "gitlab-ci.yml").read_text())["sverify"]
        self.passes_then_fails("bash", "-ec", "\n".join(job["script"]),
                               CI_MERGE_REQUEST_DIFF_BASE_SHA="HEAD", **job["variables"])
        report = ElementTree.parse(self.repository / job["artifacts"]["reports"]["junit"])
        self.assertIsNotNone(report.find(".//failure"))


if __name__ == "__main__":
    unittest.main()
