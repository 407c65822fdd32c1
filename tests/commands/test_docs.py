"""Every command that the README, the manual and the lessons show does what they say.

In a `console` block, a line that starts with "$ " is run. The lines below it must be among those
that it prints, in order; "..." stands for any text. Commands in other blocks are patterns with the
reader's own paths, so only their names and options are checked.
"""

import os
import re
import shutil
import subprocess
import unittest

from support import ROOT, SVERIFY, CommandTest, needs_slurm, run

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")),
         *sorted(ROOT.glob("examples/*/README.md"))]
PROGRAM = r"(?:sverify|scripts/run)"


def blocks(page):
    text = page.read_text() if page.exists() else ""
    return re.findall(r"^```(\w*)\n(.*?)^```$", text, re.M | re.S)


def sessions(page):
    """Each command of the page's console blocks, with the lines shown below it."""
    for language, block in blocks(page):
        if language == "console":
            for session in re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.M)[1:]:
                command, *lines = session.splitlines()
                yield command, [line for line in lines if line.strip()]


def plain(line):
    return re.sub(r"\d+\.\d s$", "", " ".join(line.split()))  # a run time is not promised


def pattern(line):
    """A chart's idle time is dots too, and stands for itself."""
    pieces = re.split(r"(?:^| )\.\.\.(?: |$)", plain(line))
    return ".*".join(map(re.escape, pieces))


class Docs(CommandTest):
    def run_page(self, page):
        """In a copy of examples/, so that a page can build on its own earlier commands."""
        root = self.folder({"scripts/.keep": "", "bin/.keep": ""})
        shutil.copytree(ROOT / "examples", root / "examples")
        for link in ("scripts/run", "bin/sverify"):
            (root / link).symlink_to(SVERIFY)
        for folder in ("tests", "docs"):
            (root / folder).symlink_to(ROOT / folder)
        lesson = page.parent.parent == ROOT / "examples"
        folder = root / page.parent.relative_to(ROOT) if lesson else root
        for command, lines in sessions(page):
            done = subprocess.run(
                ["bash", "-c", command], text=True, stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT, cwd=folder,
                env={**os.environ, "PATH": f"{root}/bin:{os.environ['PATH']}"})
            context = f"{page.relative_to(ROOT)}: $ {command}\n{done.stdout}"
            self.assertIn(done.returncode, (0, 1, 2, 3) if lines else (0, 1), context)
            printed = map(plain, done.stdout.splitlines())
            for line in lines:
                self.assertTrue(any(re.fullmatch(pattern(line), each) for each in printed),
                                f"{context}\nlacks: {line}")

    def run_pages(self, with_slurm):
        for page in PAGES:
            commands = [command for command, _ in sessions(page)]
            replays = any(re.search(r"\b(replay|--replay)\b", command) for command in commands)
            if commands and replays == with_slurm:
                with self.subTest(page=str(page.relative_to(ROOT))):
                    self.assertNotRegex("\n".join(commands), rf"{PROGRAM} snapshot",
                                        "a test must not ask a live cluster; use an sh block")
                    self.run_page(page)

    def test_sessions_print_what_they_show(self):
        self.assertGreater(sum(len(list(sessions(page))) for page in PAGES), 20)
        self.run_pages(with_slurm=False)

    @needs_slurm
    def test_sessions_on_real_slurm_print_what_they_show(self):
        self.run_pages(with_slurm=True)

    def test_other_commands_and_their_options_exist(self):
        for page in PAGES:
            code = "\n".join(block for language, block in blocks(page) if language in ("sh", ""))
            for name, rest in re.findall(rf"^(?:\$ )?{PROGRAM} ([a-z]+)(.*)", code, re.M):
                with self.subTest(page=page.name, command=name + rest):
                    usage = self.sverify(name, "--help").stdout
                    for option in re.findall(r" (--[a-z-]+)", re.split(r" -- |[#|;&]", rest)[0]):
                        self.assertRegex(usage, option + r"\b")

    def test_links_lead_somewhere(self):
        for page in filter(os.path.exists, PAGES):
            prose = re.sub(r"^```.*?^```$|`[^`\n]*`", "", page.read_text(), flags=re.M | re.S)
            for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
                self.assertTrue((page.parent / target).exists(), f"{page}: {target}")

    def test_the_manual_has_every_command(self):
        manual = (ROOT / "docs/commands.md").read_text()
        names = re.findall(r"^  ([a-z]+)\b", run("--help").stdout, re.M)
        self.assertIn("check", names)
        for name in set(names) - {"sverify"}:
            self.assertIn(f"`{name}", manual)


if __name__ == "__main__":
    unittest.main()
