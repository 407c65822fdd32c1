"""The reference scheduler under Moab's rules, one small case for each."""

import unittest

from support import CommandTest


def job(name, at, nodes, minutes, user="ann", flags=""):
    return (f"  - {{name: {name}, at: {at}, user: {user}, runtime: {minutes * 60}, "
            f'qsub: "-l nodes={nodes},walltime={minutes * 60}{flags}"}}\n')


class Rules(CommandTest):
    def starts(self, settings, *jobs, spikes="", name="moab.cfg"):
        """The minute in which each job first starts, on six nodes of one processor."""
        case = self.folder({
            name: settings + "\n", "nodes": "".join(f"n{i} np=1\n" for i in range(6)),
            "trace.yaml": f"until: 36000\nspikes: [{spikes}]\njobs:\n" + "".join(jobs)})
        return [None if each["start"] is None else each["start"] // 60
                for each in self.json("simulate", case)["jobs"]]

    def test_backfill_orders(self):
        # The second wide job can neither start nor reserve, which leaves the rest to backfill.
        queue = [job("runs", 0, 1, 60), job("wide", 30, 6, 10), job("next", 30, 6, 10)]
        for policy, offered, sizes in [("FIRSTFIT", [1, 2, 4], [1, 2]), ("NONE", [1, 2, 4], []),
                                       ("BESTFIT", [1, 2, 4], [1, 4]), ("BESTFIT", [4, 2, 3], [4]),
                                       ("GREEDY", [4, 2, 3], [2, 3])]:
            with self.subTest(policy, offered=offered):
                times = self.starts(f"BACKFILLPOLICY {policy}", *queue,
                                    *(job(f"j{size}", 120, size, 50) for size in offered))
                self.assertEqual([size for size, time in zip(offered, times[3:]) if time == 2],
                                 sizes)

    def test_backfill_depth_bounds_the_jobs_that_are_compared(self):
        queue = [job("runs", 0, 1, 60), job("wide", 30, 6, 10), job("next", 30, 6, 10),
                 job("small", 120, 2, 50), job("best", 120, 5, 50)]
        for depth, first in ((0, "best"), (1, "small")):
            times = self.starts(f"BACKFILLPOLICY BESTFIT\nBACKFILLDEPTH {depth}", *queue)
            self.assertEqual(["small", "best"][times[3:].index(2)], first)

    def test_highest_keeps_the_reservation_of_an_overtaken_job(self):
        jobs = [job("runs", 0, 6, 10), job("early", 60, 6, 10), job("late", 180, 6, 10, "boss")]
        settings = "USERWEIGHT 1\nUSERCFG[boss] PRIORITY=1000\nRESERVATIONPOLICY "
        self.assertEqual(self.starts(settings + "CURRENTHIGHEST", *jobs), [0, 20, 10])
        self.assertEqual(self.starts(settings + "HIGHEST", *jobs), [0, 10, 20])

    def test_soft_limits_yield_to_others_and_hard_ones_hold(self):
        jobs = [job(f"a{i}", 0, 2, 10) for i in range(3)]
        self.assertEqual(self.starts("USERCFG[DEFAULT] MAXJOB=1,2", *jobs), [0, 0, 10])
        self.assertEqual(self.starts("USERCFG[DEFAULT] MAXJOB=1,2", *jobs,
                                     job("b", 0, 4, 10, "ben")), [0, 10, 10, 0])

    def test_jobs_beyond_an_idle_limit_gain_no_queue_time(self):
        jobs = [job("runs", 0, 6, 10), job("a1", 60, 6, 10), job("a2", 60, 6, 10),
                job("b", 300, 6, 10, "ben")]
        self.assertEqual(self.starts("", *jobs), [0, 10, 20, 30])
        self.assertEqual(self.starts("USERCFG[DEFAULT] MAXIJOB=1", *jobs), [0, 10, 30, 20])

    def test_priority_factors(self):
        jobs = [job("runs", 0, 6, 10), job("long", 60, 5, 100), job("short", 120, 6, 10, "ben")]
        self.assertEqual(self.starts("", *jobs), [0, 10, 110])
        for settings in ["XFACTORWEIGHT 100", "PROCWEIGHT 10",
                         "FSPOLICY DEDICATEDPS\nFSUSERWEIGHT 1\nUSERCFG[DEFAULT] FSTARGET=50"]:
            with self.subTest(settings):
                self.assertEqual(self.starts(settings, *jobs), [0, 20, 10])

    def test_deferral(self):
        def start(settings, name="moab.cfg"):
            return self.starts(settings, job("runs", 0, 1, 10), job("wide", 60, 6, 10), name=name,
                               spikes="{node: n3, at: 590, duration: 100}")[1]

        self.assertEqual(start(""), 70)
        self.assertEqual(start("DEFERTIME 0:05:00"), 15)
        self.assertEqual(start("NODEAVAILABILITYPOLICY DEDICATED"), 10)
        for settings in ["DEFERTIME 0", "DEFERSTARTCOUNT 3", "RESERVATIONRETRYTIME 120"]:
            self.assertEqual(start(settings), 12, settings)
        self.assertEqual(start("DEFERSTARTCOUNT 3", "maui.cfg"), 70)
        self.assertEqual(start("DEFERTIME 1\nDEFERCOUNT 2"), 12)

    def test_one_deferral_too_many_is_a_batch_hold(self):
        jobs = [job("runs", 0, 1, 10), job("wide", 60, 6, 10)]
        spikes = "{node: n3, at: 590, duration: 200}"
        self.assertEqual(self.starts("DEFERTIME 1\nDEFERCOUNT 2", *jobs, spikes=spikes), [0, 14])
        self.assertEqual(self.starts("DEFERTIME 1\nDEFERCOUNT 1", *jobs, spikes=spikes), [0, None])

    def test_preemption_needs_both_flags(self):
        settings = ("QOSWEIGHT 1\nUSERCFG[DEFAULT] QLIST=high,low\n"
                    "QOSCFG[high] PRIORITY=100 QFLAGS=PREEMPTOR\nQOSCFG[low] ")
        jobs = [job("low", 0, 6, 30, flags=",qos=low"), job("high", 300, 2, 10, "ben", ",qos=high")]
        self.assertEqual(self.starts(settings + "QFLAGS=PREEMPTEE", *jobs), [0, 5])
        self.assertEqual(self.starts(settings + "PRIORITY=1", *jobs), [0, 30])


if __name__ == "__main__":
    unittest.main()
