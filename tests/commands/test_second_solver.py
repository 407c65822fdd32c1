"""--emit-smt writes standard SMT-LIB, and cvc5 gives the answers that Z3 gave."""

import re
import subprocess
import unittest

from support import ROOT, CommandTest, needs

SITES = ["examples/grpnodes", "examples/preemption", "examples/stranded-gpus",
         "examples/never-runs", "tests/cases/r12-typed-gpu-limit-bypassed",
         "tests/cases/p07-suspend-keeps-memory", "tests/cases/p15-bystander-killed",
         "tests/cases/r16-qos-priority-has-no-weight"]


class SecondSolver(CommandTest):
    @needs("cvc5")
    def test_cvc5_gives_the_same_answers_for_every_property(self):
        queries = {}
        for site in SITES:
            folder = self.folder()
            report = self.json("check", ROOT / site, "--no-fixes", "--emit-smt", folder,
                               status=(0, 1))
            queries |= {path.read_text(): path for path in folder.iterdir()}

        answers = set()
        for text, path in queries.items():
            status = re.search(r"\(set-info :status (\w+)\)", text)[1]
            if status == "unknown":
                continue
            run = subprocess.run(["cvc5", "--strict-parsing", path], capture_output=True, text=True)
            self.assertEqual(run.stdout + run.stderr, status + "\n", path.name)
            answers.add(status)
        self.assertEqual(answers, {"sat", "unsat"})
        for result in report["results"]:
            proofs = [path for path in queries.values()
                      if re.match(rf"prove-\d+-{result['property']}\.", path.name)]
            self.assertTrue(proofs, result["property"])


if __name__ == "__main__":
    unittest.main()
