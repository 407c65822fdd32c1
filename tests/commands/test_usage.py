"""The command line itself: help, mistakes and failed writes."""

import os
import re
import subprocess
import unittest

from support import ROOT, CommandTest, needs

SITE = """
    ClusterName=lab
    SlurmctldHost=head
    NodeName=n1
    PartitionName=batch Nodes=n1 Default=YES
    """
TRACE = "until: 10\njobs: [{name: a, at: 0, user: ann}]\n"


class Help(CommandTest):
    def options(self):
        """Each command, with the options that its help lists."""
        listing = self.sverify("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
        commands = re.findall(r"^  (\w+)", listing, re.M)
        self.assertIn("replay", commands)
        return {command: re.findall(r"^  (?:-\w, )?(--[\w-]+)",
                                    self.sverify(command, "--help").stdout, re.M)
                for command in commands}

    def complete(self, *words):
        script = self.sverify("--bash-completion").stdout + (
            'COMP_WORDS=(sverify "$@"); COMP_CWORD=$#; _sverify; echo "${COMPREPLY[@]}"')
        return subprocess.check_output(["bash", "-c", script, "bash", *words], text=True).split()

    def test_version(self):
        version = re.search(r"sverify VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())
        self.assertEqual(self.sverify("--version").stdout, f"sverify {version[1]}\n")

    def test_no_command_is_bad_usage(self):
        self.assertIn("Commands:", self.refused())

    def test_completion_offers_what_the_help_lists(self):
        for command, options in self.options().items():
            self.assertIn(command, self.complete(command[:2]))
            self.assertEqual(self.complete(command, "--"), options)
        self.assertEqual(self.complete("replay", "--format", "j"), ["json"])
        self.assertEqual(self.complete("replay", "--slurm-version", "=", "22"), ["22.05"])
        self.assertEqual(self.complete("replay", "exam"), [])

    @needs("man")
    def test_the_man_page_has_every_option(self):
        page = subprocess.run(["man", "--warnings", "-l", "-"], text=True, capture_output=True,
                              input=self.sverify("--man-page").stdout,
                              env={**os.environ, "LC_ALL": "C.UTF-8"})
        self.assertEqual(page.stderr, "")
        parts = re.split(r"^   sverify (\w+)", page.stdout, flags=re.M)
        sections = dict(zip(parts[1::2], parts[2::2]))
        for command, options in self.options().items():
            for option in options:
                self.assertIn(option, sections[command])


class Mistakes(CommandTest):
    def test_each_names_its_cause(self):
        for words, expected in (
            (["simualte"], "did you mean `simulate`?"),
            (["/etc/slurm"], "give the command first"),
            (["simulate", "--fromat=json"], "did you mean --format?"),
            (["simulate", "--pha", "1"], "has no option --pha"),
            (["simulate", "--format", "xml"], "use text"),
            (["simulate", "--format"], "--format"),
            (["simulate", "-o", "--phase=3"], "--output"),
            (["simulate", "--phase=-1"], "a whole number from 0"),
            (["simulate", "--phase", "1", "--phase", "2"], "more than once"),
            (["simulate", "--slurm-version", "22.07"], "22.05"),
            (["simulate", "a", "b", "c"], "'c' is one word too many"),
            (["\x1b[2Jclear"], r"\x1b[2Jclear"),
        ):
            with self.subTest(words):
                self.assertIn(expected, self.refused(*words))


class Output(CommandTest):
    def setUp(self):
        self.case = self.site(SITE, trace=TRACE)

    def test_to_a_file(self):
        printed = self.sverify("simulate", self.case, "-o", "-").stdout
        self.assertEqual(self.sverify("simulate", self.case, "-o", self.case / "out").stdout, "")
        self.assertEqual((self.case / "out").read_text(), printed)

    def test_a_failed_write_is_status_2(self):
        self.assertIn("no/out", self.refused("simulate", self.case, "-o", self.case / "no" / "out"))
        with open("/dev/full", "w") as full:
            for words in (["--version"], ["simulate", self.case]):
                said = self.sverify(*words, stdout=full, status=2).stderr
                self.assertIn("cannot write standard output", said)


if __name__ == "__main__":
    unittest.main()
