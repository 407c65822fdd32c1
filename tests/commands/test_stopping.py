"""`check` and `diff` answer the same on any number of threads, and never pass when cut short."""

import json
import os
import signal
import subprocess
import unittest

from support import ROOT, SVERIFY, CommandTest

EXAMPLE = ROOT / "examples/grpnodes"
OTHER = ROOT / "examples/tiers"


def without_timings(report):
    for entry in [report, *report["results"]]:
        entry.pop("seconds", None)
    return report


class Repeating(CommandTest):
    def test_output_is_the_same_for_any_number_of_threads(self):
        for site in (EXAMPLE, ROOT / "examples/stranded-gpus"):
            reports = [without_timings(self.json("check", site, "--jobs", jobs, status=(0, 1)))
                       for jobs in (1, 2, 8)]
            self.assertTrue(reports[0]["findings"])
            self.assertEqual(reports[1:], reports[:1] * 2, site.name)


class Stopping(CommandTest):
    def start(self, *words):
        process = self.enterContext(subprocess.Popen(
            [SVERIFY, *words, "--format", "json", "--fail-on", "never"], text=True,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        self.addCleanup(process.kill)
        return process

    def pipe(self, name):
        os.mkfifo(path := self.folder() / name)
        return path

    def test_a_time_out_before_the_first_proof_leaves_every_verdict_unknown(self):
        report = self.json("check", EXAMPLE, "--timeout", "0.000001", status=3)
        self.assertTrue(report["interrupted"])
        self.assertEqual({result["verdict"] for result in report["results"]}, {"unknown"})
        self.assertTrue(self.json("diff", EXAMPLE, OTHER, "--timeout", "0.000001",
                                  status=3)["interrupted"])

    def test_a_time_out_while_promises_are_matched_leaves_them_unknown(self):
        promise = "{name: p, jobs: all, can_run: true}"
        policy = self.folder({"p.yaml": f"version: 1\npromises: [{promise}]"})
        report = self.json("check", EXAMPLE, "--policy", policy / "p.yaml", "--property", "p",
                           "--timeout", "0.000001", status=3)
        self.assertEqual([(result["property"], result["verdict"]) for result in report["results"]],
                         [("p", "unknown")])

    def test_ctrl_c_at_each_stage_prints_only_what_a_full_run_says(self):
        queries = self.folder()
        words = ["check", EXAMPLE, "--jobs", "1", "--emit-smt"]
        full = self.json(*words, queries, status=1)
        verdicts = {result["property"]: result["verdict"] for result in full["results"]}
        for stage, has_findings in (("prove", False), ("search", None), ("fix", True)):
            with self.subTest(stage):
                # Two queries in a row go to pipes, so the run is between them at the signal.
                first, second = sorted(queries.glob(stage + "-*"))[:2]
                query = self.pipe(first.name)
                os.mkfifo(gate := query.with_name(second.name))
                process = self.start(*words, query.parent)
                query.read_text()
                process.send_signal(signal.SIGINT)
                drain = subprocess.Popen(["cat", gate], stdout=subprocess.DEVNULL)
                self.addCleanup(self.enterContext(drain).kill)
                output, errors = process.communicate(timeout=120)
                self.assertEqual(process.returncode, 3, errors)
                report = json.loads(output)
                self.assertTrue(report["interrupted"])
                for result in report["results"]:
                    self.assertIn(result["verdict"], ("unknown", verdicts[result["property"]]))
                found = {finding["id"] for finding in report["findings"]}
                self.assertLessEqual(found, {finding["id"] for finding in full["findings"]})
                self.assertIn(has_findings, (None, bool(found)))

    def test_input_that_never_comes_does_not_hold_up_a_stop(self):
        for command in (["check", EXAMPLE], ["diff", EXAMPLE, OTHER]):
            for timeout in ([], ["--timeout", "0.01"]):
                with self.subTest(command[0], timeout=timeout):
                    accounts = self.pipe("sacctmgr.txt")
                    process = self.start(*command, *timeout, "--accounting", accounts)
                    if not timeout:
                        self.enterContext(open(accounts, "w"))  # returns once it is being read
                        process.send_signal(signal.SIGINT)
                    output, errors = process.communicate(timeout=120)
                    self.assertEqual((process.returncode, output), (3, ""))
                    self.assertIn("nothing was checked", errors)


if __name__ == "__main__":
    unittest.main()
