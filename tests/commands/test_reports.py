"""What `check` prints in each format, and its exit statuses."""

import os
import pty
import re
import unittest
import xml.etree.ElementTree as xml

import yaml

from support import ROOT, CommandTest

STARVES = ROOT / "examples/group-limits"
WINDOW = """
    ClusterName=c
    SlurmctldHost=head
    SelectType=select/linear
    PriorityType=priority/basic
    EnforcePartLimits=ALL
    NodeName=n[1-2] CPUs=1
    PartitionName=batch Nodes=ALL Default=YES MaxTime=5-0
    """


class Text(CommandTest):
    def test_a_starvation_has_its_line_table_loop_and_verdict(self):
        text = self.sverify("check", STARVES.relative_to(ROOT), status=1).stdout
        self.assertRegex(" ".join(text.split()),
                         r"\Aread slurm.conf and sacctmgr.txt in .*: 4 nodes, 1 partition Slurm")
        for expected in (r"^Slurm \d+\.\d+, ",
                         r"^error: .*\s+\[starvation-group-limit-lab\]$",
                         r"^  --> sacctmgr.txt:1  add account lab GrpTRES=node=2$",
                         r"^ +time +user +event +account lab  ",
                         r"sbatch .*-N2.* [12]/2 +pends \(AssocGrpNodeLimit\)",
                         r"^ [┌│] .* ends( early)? +1/2 +needs 2, the limit leaves 1$",
                         r"^ └ ", r"repeats\s+every",
                         r"^  why: ", r"it\s+starts\s+at\s+\d",
                         r"^  see: sverify explain group-limit$",
                         r"starvation violated(.|\n)* \d+\.\d s\n\Z"):
            self.assertRegex(text, re.compile(expected, re.M))
        self.assertEqual(text.count("┌"), text.count("repeats"))
        self.assertLessEqual(max(len(line) for line in text.splitlines()
                                 if not line.startswith("note:")), 100)

    def test_an_absent_key_is_named_beside_the_line_it_clashes_with(self):
        text = self.sverify("check", self.site(WINDOW), status=1).stdout
        self.assertRegex(text, r"--> slurm.conf:7  PartitionName=batch .*MaxTime=5-0\s+"
                               r"\(bf_window is not set\)")

    def test_what_was_not_seen_is_said_with_its_export(self):
        site = self.site(WINDOW + "AccountingStorageType=accounting_storage/slurmdbd\n"
                         "    AccountingStorageEnforce=limits\n    JobSubmitPlugins=lua\n")
        text = self.sverify("check", site, status=(0, 1)).stdout
        self.assertIn("not modelled: JobSubmitPlugins (slurm.conf:10)", text)
        self.assertIn("sacctmgr dump c file=accounts.cfg; sacctmgr -P show qos", text)
        for result in self.json("check", site, status=(0, 1))["results"]:
            if result["verdict"] == "proved":
                self.assertIn("JobSubmitPlugins (slurm.conf:10)", " ".join(result["assumptions"]))

    def test_a_long_list_of_options_keeps_the_blamed_one_in_view(self):
        options = ("bf_continue,bf_max_job_test=1000,default_queue_depth=1000,sched_interval=30,"
                   "bf_interval=30,bf_window=2880,bf_resolution=60")
        site = self.site(WINDOW + f"SchedulerParameters={options}\n")
        self.assertRegex(self.sverify("check", site, "--property", "starvation", status=1).stdout,
                         r"--> slurm.conf:8  SchedulerParameters=\.\.\..*bf_window=2880")

    def on_terminal(self, **env):
        reader, terminal = pty.openpty()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, terminal)
        self.sverify("check", STARVES, "--property", "starvation", status=1, stdout=terminal,
                     env={"TERM": "xterm", "NO_COLOR": "", **env})
        return os.read(reader, 4000)

    def test_colour_only_on_a_terminal_that_wants_it(self):
        self.assertIn(b"\x1b[1;31merror:", self.on_terminal())
        self.assertNotIn(b"\x1b", self.on_terminal(NO_COLOR="1"))
        self.assertNotIn("\x1b", self.sverify("check", STARVES, status=1).stdout)


class Status(CommandTest):
    def test_fail_on(self):
        self.sverify("check", STARVES, "--fail-on", "never", status=0)
        self.sverify("check", STARVES, "--fail-on", "warning", status=1)

    def test_a_search_that_is_cut_short_never_passes(self):
        self.sverify("check", STARVES, "--fail-on", "never", "--timeout", "0.000001", status=3)

    def test_bad_options(self):
        for option, value in (("--fail-on", "note"), ("--timeout", "soon"), ("--timeout", "nan"),
                              ("--depth", "-1"), ("--jobs", "0"), ("--property", "starving")):
            self.assertIn(value, self.refused("check", STARVES, f"{option}={value}"))

    def test_a_site_that_its_release_refuses_fails(self):
        site = self.site(WINDOW.replace("select/linear", "select/cons_res").replace("5-0", "60"))
        text = self.sverify("check", site, "--slurm-version", "23.11", status=1).stdout
        self.assertIn("slurmctld 23.11 would not start", text)


class Formats(CommandTest):
    def report(self, site, form, **options):
        return self.sverify("check", site, "--format", form, status=1, **options).stdout

    def test_json_has_the_jobs_of_the_saved_trace(self):
        folder = self.folder()
        report = self.json("check", STARVES, "--save-traces", folder, status=1)
        self.assertEqual(sorted(path.name for path in folder.iterdir()),
                         sorted(finding["id"] for finding in report["findings"]))
        finding = report["findings"][0]
        saved = yaml.safe_load((folder / finding["id"] / "trace.yaml").read_text())
        self.assertEqual(finding["trace"]["jobs"], saved["jobs"])
        self.assertEqual(finding["victim"]["name"], saved["victim"])
        self.assertEqual([finding["victim"][key] for key in ("account", "partition", "start")],
                         ["lab", "batch", None])
        self.assertGreater(finding["trace"]["loop"]["period"], 0)

    def test_sarif_points_at_the_line_from_the_current_folder(self):
        folder = self.folder({"my site/" + name: (STARVES / name).read_bytes()
                              for name in ("slurm.conf", "sacctmgr.txt")})
        run, = yaml.safe_load(self.report("my site", "sarif", cwd=folder))["runs"]
        result = run["results"][0]
        place = result["locations"][0]["physicalLocation"]
        self.assertEqual(place["artifactLocation"]["uri"], "my%20site/sacctmgr.txt")
        self.assertEqual((place["region"]["startLine"], result["level"]), (1, "error"))
        self.assertIn(result["ruleId"], [rule["id"] for rule in run["tool"]["driver"]["rules"]])

    def test_junit_passes_only_what_is_proved(self):
        suite, = xml.fromstring(self.report(STARVES, "junit"))
        verdicts = {result["property"]: result["verdict"]
                    for result in self.json("check", STARVES, status=1)["results"]}
        self.assertEqual(int(suite.get("tests")), len(verdicts))
        self.assertEqual(int(suite.get("failures")), len(suite.findall("testcase/failure")))
        self.assertIn("sacctmgr.txt:1", suite.find("testcase[@name='starvation']/failure").text)
        for case in suite.iter("testcase"):
            passed = all(child.tag == "system-out" for child in case)
            self.assertEqual(passed, verdicts[case.get("name")] == "proved", case.get("name"))

    def test_names_stay_text(self):
        name = b"<b>&|`\x1b[31m\xff"
        site = self.folder({"it's <a>/slurm.conf": WINDOW.encode().replace(b"batch", name)})
        site /= "it's <a>"
        reports = {}
        for form in ("text", "json", "sarif", "junit", "markdown", "html"):
            self.sverify("check", site, "--format", form, "-o", site / form, "-v", status=1)
            reports[form] = (site / form).read_bytes().decode("utf-8")
            self.assertNotIn("\x1b", reports[form], form)
        shown = "<b>&|`\\x1b[31m\ufffd"
        self.assertIn(shown, reports["text"])
        self.assertIn(shown, xml.fromstring(reports["junit"].encode()).find(".//failure").text)
        self.assertEqual(self.json("check", site, status=1)["findings"][0]["victim"]["partition"],
                         name.decode(errors="replace"))
        prose = re.sub(r"^```.*?^```$|``.*?``", "", reports["markdown"], flags=re.M | re.S)
        self.assertNotRegex(prose, r"(?<!\\)<[ab]>")
        self.assertNotIn("<b>", reports["html"])

    def test_a_failed_write_is_exit_2(self):
        blocked = self.folder({"file": ""}) / "file"
        self.refused("check", STARVES, "-o", blocked / "report")
        self.refused("check", STARVES, "--save-traces", blocked)

    def test_a_report_replaces_no_input(self):
        policy = "version: 1\nworkload: {max_nodes: 2}\n"
        site = self.site(WINDOW, policy=policy)
        for name in ("sverify.yaml", "slurm.conf"):
            saved = (site / name).read_text()
            for words in (["check", "--accept-current", "known"], ["diff", ".", "."]):
                self.assertIn("part of the input", self.refused(*words, "-o", name, cwd=site))
            self.assertEqual((site / name).read_text(), saved)

    def test_a_report_keeps_its_mode_and_a_log_its_start(self):
        path = self.folder({"out": "so far\n"}) / "out"
        words = ["check", STARVES, "--property", "limits", "-o"]
        path.chmod(0o600)
        with path.open("a") as log:
            self.sverify(*words, "/dev/stdout", stdout=log)
        self.assertRegex(path.read_text(), r"\Aso far\nread ")
        self.sverify(*words, path)
        self.assertEqual((path.stat().st_mode & 0o777, path.read_text()[:5]), (0o600, "read "))


if __name__ == "__main__":
    unittest.main()
