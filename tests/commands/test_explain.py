"""`explain`, `example` and the lessons."""

import json
import re
import unittest

import yaml

from support import ROOT, CommandTest

LESSONS = sorted(path.parent for path in ROOT.glob("examples/*/README.md"))


def sources(*folders):
    return "\n".join(path.read_text() for folder in folders
                     for path in (ROOT / folder).rglob("*") if path.suffix in (".cpp", ".h"))


class Explain(CommandTest):
    def heading(self, *words):
        return self.sverify("explain", *words).stdout.splitlines()[0]

    def test_every_property(self):
        for result in self.json("check", "examples/fifo", "--fail-on", "never")["results"]:
            self.assertRegex(self.heading(result["property"]), r"\(property\)$")
            self.assertRegex(self.heading(result["verdict"]), r"\(term\)$")

    def test_every_cause(self):
        # A cause is named in an `id`, in a table of ids, or in a constant.
        statements = re.findall(r'\bid = [^,;]*"|kIds\[\] = \{.*?\}|constexpr const char\* k\w+ = "'
                                r'[a-z]+-[a-z-]+"|(?:blame|_cause)\((?:site, )?"[a-z-]+"',
                                sources("policies"), re.S)
        causes = set(re.findall(r'"([a-z-]+)"', " ".join(statements)))
        self.assertIn("group-limit", causes)
        for cause in causes:
            with self.subTest(cause):
                self.assertRegex(self.heading(cause), rf"\b{cause}\b.*\((cause|property)\)$")

    def test_every_rule_that_the_scheduler_or_a_finding_cites(self):
        rules = set(re.findall(r'"([A-Z]{2,4}-\d+)"', sources("scheduler", "policies")))
        self.assertIn("BF-7", rules)
        for rule in rules:
            with self.subTest(rule):
                self.assertRegex(self.heading(rule), rf"^{rule}: .*\(rule\)$")

    def test_every_reason_that_real_slurm_gave(self):
        reasons = {reason for path in ROOT.glob("tests/cases/*/observed*.json")
                   for job in json.loads(path.read_text())["jobs"] for _, reason in job["reasons"]}
        self.assertIn("AssocGrpNodeLimit", reasons)
        for reason in reasons:
            with self.subTest(reason):
                self.assertRegex(self.heading(reason), r"\(pending reason\)$")

    def test_a_reason_gets_the_section_for_its_kind_of_limit(self):
        for reason, words in {"AssocGrpCPURunMinutesLimit": "future time",
                              "QOSGrpCPUMinutesLimit": "budget", "(qosgrpgres)": "shares",
                              "QOSMaxGRESPerUser": "own jobs", "MaxNodePerAccount": "account's",
                              "QOSMaxWallDurationPerJobLimit": "own size or time"}.items():
            self.assertIn(words, self.heading(reason))

    def test_a_finding_id_gives_its_cause(self):
        self.assertEqual(self.heading("[starvation-group-limit-ga]"), self.heading("group-limit"))

    def test_a_misspelt_id_gets_the_nearest(self):
        self.assertIn("`starvation`", self.refused("explain", "starvaton"))

    def test_the_example_of_an_entry_runs_from_any_folder(self):
        text = self.sverify("explain", "group-limit").stdout
        name, command = re.search(r"sverify example (\S+) && cd \1 && sverify (.*)", text).groups()
        folder = self.folder()
        self.sverify("example", name, cwd=folder)
        self.assertIn("AssocGrpNodeLimit", self.sverify(*command.split(), cwd=folder / name).stdout)


class Lessons(CommandTest):
    def test_each_is_listed_small_and_copied_whole(self):
        listing = self.sverify("example").stdout
        self.assertGreaterEqual(len(LESSONS), 10)
        for lesson in LESSONS:
            with self.subTest(lesson.name):
                self.assertRegex(listing, rf"(?m)^  {lesson.name} +\w")
                copy = self.folder() / "my lesson"
                self.assertIn("Predict:", self.sverify("example", lesson.name, copy).stdout)
                self.assertEqual({path.name: path.read_bytes() for path in copy.iterdir()},
                                 {path.name: path.read_bytes() for path in lesson.iterdir()})
                self.assertLessEqual(self.json("show", copy)["nodes"], 4)
                trace = yaml.safe_load((copy / "trace.yaml").read_text())
                self.assertLessEqual(len(trace["jobs"]), 8)

    def test_their_topics_can_be_explained(self):
        for lesson in LESSONS:
            topics = (lesson / "README.md").read_text().partition("\nTopics:")[2]
            for topic in re.findall(r"`(.+?)`", topics):
                self.assertIn("sverify example", self.sverify("explain", topic).stdout)

    def test_nothing_is_overwritten(self):
        folder = self.folder({"slurm.conf": "ClusterName=mine\n"})
        self.assertIn("slurm.conf: error: exists already", self.refused("example", "fifo", folder))
        self.assertEqual([path.read_text() for path in folder.iterdir()], ["ClusterName=mine\n"])

    def test_a_misspelt_name_gets_the_nearest(self):
        self.assertIn("`backfill`", self.refused("example", "backfil", cwd=self.folder()))


if __name__ == "__main__":
    unittest.main()
