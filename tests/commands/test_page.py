"""--format html, in a real browser."""

import json
import unittest

from browser import Browser
from support import ROOT, CommandTest, needs

HOSTILE = "</script><img src=x>"


@needs("chromium")
class Page(CommandTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def open(self, *words, status=0, **look):
        self.page = self.folder() / "page.html"
        self.sverify(*words, "--format", "html", "-o", self.page, status=status)
        self.browser.open(self.page, **look)

    def tearDown(self):
        self.assertEqual(self.browser.complaints(), [])
        self.assertEqual([url for url in self.browser.requests() if not url.startswith("data:")],
                         [self.page.as_uri()])

    def now(self):
        hours, minutes, seconds = map(int, self.browser.texts("output")[0].split(":"))
        return (hours * 60 + minutes) * 60 + seconds

    def queue(self):
        cells = ".panel:first-child .queue tr:not(.under) td:nth-child({})"
        return list(zip(*(self.browser.texts(cells.format(column)) for column in (1, 4))))

    def test_each_step_shows_the_queue_of_the_timeline(self):
        case = ROOT / "examples/backfill"
        jobs = self.json("simulate", case)["jobs"]
        self.open("simulate", case)
        times, longest = [], 0
        while not times or self.now() != times[-1]:
            times.append(now := self.now())
            pending = [(job["name"], ([""] + [why for at, why in job["reasons"] if at <= now])[-1])
                       for job in jobs if job["submit"] <= now < job["start"]]
            shown = self.queue()
            self.assertEqual([name for name, _ in shown], [name for name, _ in pending], now)
            for (_, reason), (_, recorded) in zip(shown, pending):
                self.assertEqual(reason.replace("None", ""), recorded.replace("None", ""), now)
            longest = max(longest, len(shown))
            self.browser.press("ArrowRight")
        self.assertGreaterEqual(longest, 2)
        self.assertLessEqual({job[key] for job in jobs for key in ("submit", "start")}, set(times))
        self.browser.press("ArrowLeft")
        self.assertEqual(self.now(), times[-2])
        self.browser.evaluate("""{
            const slider = document.querySelector("input");
            slider.value = 2;
            slider.dispatchEvent(new Event("input"));
        }""")
        self.assertEqual(self.now(), times[2])

    def test_a_waiting_job_has_its_scheduler_rule_and_plan(self):
        self.open("simulate", ROOT / "examples/backfill")
        while self.now() < 600:
            self.browser.press("ArrowRight")
        state, obstacle = self.browser.texts(".queue tbody tr")[:2]
        self.assertRegex(state, r"wide.*Resources.*3 nodes at 1:00")
        self.assertRegex(obstacle, r"Stopped (at submission|by .*): .*[A-Z]+-\d+")
        self.assertIn("planned for wide", self.browser.texts("rect.plan"))

    def test_names_stay_text(self):
        jobs = [{"name": name, "at": 0, "user": "ana", "runtime": 600, "sbatch": "-N2 -t 10"}
                for name in ("first", HOSTILE, "<!--<script>")]
        case = self.site((ROOT / "examples/fifo/slurm.conf").read_text(),
                         trace=json.dumps({"until": 3600, "jobs": jobs}))
        self.open("simulate", case)
        self.assertIn(HOSTILE, [name for name, _ in self.queue()])
        self.assertEqual(self.browser.evaluate("[document.images.length, document.scripts.length]"),
                         [0, 2])

    def test_a_finding_is_beside_its_run_without_the_culprits(self):
        self.open("check", ROOT / "examples/group-limits", status=1)
        self.assertEqual(self.browser.texts(".panel h3"), ["What happens", "Without the culprits"])
        harmed, spared = self.browser.texts(".panel > svg")
        self.assertIn("waits, and does not start (AssocGrpNodeLimit)", harmed)
        self.assertIn("repeats every", harmed)
        self.assertRegex(harmed, r"account lab: \d/2")
        self.assertNotIn("does not start", spared)

    def test_a_wait_has_the_reason_that_lasts_longest(self):
        self.open("simulate", ROOT / "examples/backfill")
        self.assertIn("waits 80 minutes (Priority)", self.browser.texts("svg text"))

    def test_a_change_of_setting_is_beside_the_run_without_it(self):
        self.open("simulate", ROOT / "examples/fifo", "--set", "SchedulerType=sched/backfill")
        self.assertEqual(self.browser.texts(".panel h3"),
                         ["With SchedulerType=sched/backfill", "As the files have it"])
        self.assertEqual(["(Priority)" in text for text in self.browser.texts(".panel > svg")],
                         [False, True])

    def test_zooming_follows_the_cursor(self):
        self.open("simulate", ROOT / "examples/backfill")
        for key, name, shown in (("+", "first", True), ("+", "long", False), ("End", "long", True),
                                 ("End", "first", False), ("Home", "first", True)):
            self.browser.press(key)
            self.assertEqual(name in self.browser.texts("text.name"), shown, key)

    def test_a_victim_is_listed_however_far_back(self):
        jobs = [{"name": f"job{n}", "at": 0, "user": "ana", "sbatch": "-N2 -t 60"}
                for n in range(51)]
        case = self.site((ROOT / "examples/fifo/slurm.conf").read_text(),
                         trace=json.dumps({"until": 600, "victim": "job50", "jobs": jobs}))
        self.open("simulate", case)
        self.assertEqual(self.queue()[-1][0], "job50, number 50")

    def test_a_preempted_victim_is_said_to_be_and_a_note_is_not_red(self):
        self.open("check", ROOT / "tests/cases/p15-bystander-killed", "--property", "protection")
        self.assertRegex(self.browser.texts(".panel > svg")[0], "is cancelled after")
        self.assertEqual(self.browser.texts("p > .badge.note"), ["protection violated (note)"])

    def test_nothing_is_cut_off_on_a_phone(self):
        self.open("check", ROOT / "examples/grpnodes", "--property", "starvation", status=1,
                  width=360)
        self.assertEqual(self.browser.evaluate("""
            [...document.querySelectorAll("svg text, td, select")].filter((each) => {
                const { left, right } = each.getBoundingClientRect();
                return left < 0 || right > document.documentElement.clientWidth;
            }).map((each) => each.textContent)"""), [])
        self.assertNotIn("ua2", self.browser.texts("text.name"))
        self.assertIn("It needs 60, the limit leaves 20.", self.browser.texts("tr.under")[0])

    def test_ten_thousand_nodes_fit_a_phone_in_the_dark(self):
        jobs = [{"name": f"job{n}", "at": n, "user": f"u{n % 2}", "runtime": 3000,
                 "sbatch": "-N40 -t 60"} for n in range(300)]
        case = self.site("""
            ClusterName=big
            SlurmctldHost=head
            SelectType=select/linear
            NodeName=n[1-10000] CPUs=1
            PartitionName=all Nodes=ALL Default=YES MaxTime=60
            """, trace=json.dumps({"until": 7200, "jobs": jobs}))
        self.open("simulate", case, width=360, dark=True)
        width, height, shapes, paper = self.browser.evaluate("""[
            document.documentElement.scrollWidth,
            document.querySelector(".panel > svg").clientHeight,
            document.querySelectorAll("rect").length,
            getComputedStyle(document.body).backgroundColor]""")
        self.assertLessEqual(width, 360)
        self.assertLess(height, 800)
        self.assertLess(shapes, 500)
        self.assertNotEqual(paper, "rgb(255, 255, 255)")


if __name__ == "__main__":
    unittest.main()
