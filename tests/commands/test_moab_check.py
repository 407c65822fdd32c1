"""check under Moab's rules: findings, their fixes, and proofs."""

import subprocess
import unittest

from support import SHARED, CommandTest, needs_shared

HEALTHY = "RSVSEARCHALGO WIDE\nNODEAVAILABILITYPOLICY DEDICATED\n"
QUEUE = """
    create queue batch
    set queue batch queue_type = Execution
    set queue batch resources_max.walltime = 24:00:00
    set queue batch enabled = True
    set queue batch started = True
    set server default_queue = batch
"""
PREEMPTION = """
QOSWEIGHT 1
QOSCFG[high] QFLAGS=PREEMPTOR PRIORITY=100
QOSCFG[low] QFLAGS=PREEMPTEE
USERCFG[DEFAULT] QLIST=high,low
"""


def node_list(count, cpus):
    return "".join(f"n{number} np={cpus}\n" for number in range(1, count + 1))


class MoabTest(CommandTest):
    def moab(self, settings, nodes=node_list(8, 16), name="moab.cfg", torque=""):
        return self.folder({name: settings, "nodes": nodes, "qmgr.txt": QUEUE + torque})

    def check(self, site, *words):
        return self.json("check", site, *words, status=(0, 1))

    def result(self, report, name):
        return next(each for each in report["results"] if each["property"] == name)

    def finding(self, report, cause):
        found = [each for each in report["findings"] if each["cause"] == cause]
        self.assertEqual(len(found), 1, [each["id"] for each in report["findings"]])
        return found[0]

    def mended(self, site, finding):
        """The report on the site with the finding's fix applied, which must not have it."""
        subprocess.run(["patch", "-s", "-p1"], input=finding["fixes"][0]["patch"], cwd=site,
                       text=True, check=True)
        report = self.check(site, "--property", finding["property"])
        self.assertNotIn(finding["cause"], [each["cause"] for each in report["findings"]])
        return report

    def starves(self, settings, cause, setting, severity, **site):
        """Starvation is found at that setting, and is proved impossible once the fix is made."""
        folder = self.moab(settings, **site)
        finding = self.finding(self.check(folder, "--property", "starvation"), cause)
        self.assertEqual((finding["property"], finding["severity"]), ("starvation", severity))
        self.assertEqual(finding["locations"][0]["setting"], setting)
        self.assertEqual(finding["fixes"][0]["verdict"], "proved")
        report = self.mended(folder, finding)
        self.assertEqual(self.result(report, "starvation")["verdict"], "proved")
        return finding


class Deferral(MoabTest):
    def defers(self, settings="", **site):
        return self.starves("RSVSEARCHALGO WIDE\n" + settings, "load-deferral",
                            "NODEAVAILABILITYPOLICY", "warning", **site)

    def test_default_availability_defers_and_dedicated_cures_it(self):
        finding = self.defers()
        self.assertIn("+NODEAVAILABILITYPOLICY", finding["fixes"][0]["patch"])
        self.assertIn("DEDICATED", finding["fixes"][0]["summary"])
        self.assertIn("load spike", finding["condition"])
        self.assertIn("JOBRETRYTIME", finding["condition"])

    def test_a_timer_that_is_set_is_no_assumption(self):
        finding = self.defers("JOBRETRYTIME 120\nDEFERSTARTCOUNT 3\n")
        self.assertNotIn("JOBRETRYTIME", finding["condition"])

    def test_short_deferrals_and_a_single_node(self):
        self.defers("DEFERTIME 30\nRMPOLLINTERVAL 10\n")
        self.defers(nodes=node_list(1, 16))

    def test_no_deferral_without_defertime(self):
        report = self.check(self.moab("RSVSEARCHALGO WIDE\nDEFERTIME 0\n"))
        self.assertEqual(self.result(report, "starvation")["verdict"], "proved")


class Starvation(MoabTest):
    def test_no_reservations(self):
        self.starves(HEALTHY + "RESERVATIONPOLICY NEVER\n", "never-reserves", "RESERVATIONPOLICY",
                     "error")
        self.starves(HEALTHY + "RESERVATIONDEPTH 0\n", "reservation-depth", "RESERVATIONDEPTH",
                     "error")

    def test_shared_limits(self):
        for entry, key, value in [("GROUPCFG[lab]", "MAXPROC", 64), ("GROUPCFG[lab]", "MAXNODE", 4),
                                  ("GROUPCFG[DEFAULT]", "MAXPROC", 12),
                                  ("ACCOUNTCFG[lab]", "MAXJOB", 2),
                                  ("CLASSCFG[batch]", "MAXNODE", 6)]:
            with self.subTest(entry=entry, key=key):
                self.starves(f"{HEALTHY}{entry} {key}={value}\n", "shared-throttle", key, "error")

    def test_one_large_node_hides_nothing(self):
        self.starves(HEALTHY + "GROUPCFG[lab] MAXPROC=128\n", "shared-throttle", "MAXPROC", "error",
                     nodes=node_list(20, 16) + "fat np=64\n")

    def test_gaps_that_are_always_open_together(self):
        self.starves(HEALTHY + "RESERVATIONPOLICY NEVER\nRESERVATIONDEPTH 0\n", "never-reserves",
                     "RESERVATIONPOLICY", "error")
        self.starves(HEALTHY + "RESERVATIONDEPTH 0\nCLASSCFG[batch] MAXNODE=2\n", "shared-throttle",
                     "MAXNODE", "error", nodes=node_list(2, 1))

    def test_two_limits_that_hold_the_same_jobs(self):
        site = self.moab(HEALTHY + "GROUPCFG[lab] MAXPROC=4 MAXNODE=4\n", nodes=node_list(8, 1))
        findings = self.check(site, "--property", "starvation")["findings"]
        self.assertEqual({each["locations"][0]["setting"] for each in findings},
                         {"MAXPROC", "MAXNODE"})
        self.assertEqual(self.mended(site, findings[0])["findings"], [])

    def test_a_qos_that_is_granted_user_by_user(self):
        self.starves(HEALTHY + "QOSCFG[big] MAXNODE=4\nUSERCFG[ann] QLIST=big\n"
                     "USERCFG[ben] QLIST=big\n", "shared-throttle", "MAXNODE", "error")

    def test_a_job_beyond_a_soft_limit(self):
        self.starves(HEALTHY + "USERCFG[DEFAULT] MAXPROC=64,128\n", "soft-throttle", "MAXPROC",
                     "warning")

    def test_qos_flags(self):
        for flag, cause in [("NORESERVATION", "qos-no-reservation"),
                            ("RESERVEALWAYS", "reserve-always")]:
            with self.subTest(flag):
                finding = self.starves(
                    f"{HEALTHY}QOSCFG[odd] QFLAGS=PREEMPTEE:{flag}\nUSERCFG[DEFAULT] QLIST=odd\n",
                    cause, "QFLAGS", "warning")
                self.assertRegex(finding["fixes"][0]["patch"], r"\n\+QOSCFG.*QFLAGS=PREEMPTEE\n")

    def test_healthy_sites_are_proved(self):
        for more in ["", "USERCFG[DEFAULT] MAXJOB=4 MAXPROC=64\n", "RESERVATIONPOLICY HIGHEST\n",
                     "BACKFILLPOLICY BESTFIT\nPROCWEIGHT 10\n", "GROUPCFG[lab] MAXPROC=256\n"]:
            with self.subTest(more):
                report = self.check(self.moab(HEALTHY + more), "--property", "starvation")
                self.assertEqual(self.result(report, "starvation")["verdict"], "proved")
                self.assertEqual(report["findings"], [])
                self.assertIn("maui-rules", str(self.result(report, "starvation")["assumptions"]))

    def test_the_search_algorithm_is_a_warning_and_an_assumption(self):
        settings = "NODEAVAILABILITYPOLICY DEDICATED\n"
        report = self.check(self.moab(settings), "--property", "starvation")
        finding = self.finding(report, "reservation-search")
        self.assertEqual(finding["severity"], "warning")
        self.assertIn("widersvsearchalgo", finding["why"])
        self.assertEqual(self.result(report, "starvation")["verdict"], "proved")
        self.assertIn("RSVSEARCHALGO WIDE", str(self.result(report, "starvation")["assumptions"]))
        maui = self.check(self.moab(settings, name="maui.cfg"), "--property", "starvation")
        self.assertEqual(maui["findings"], [])

    def test_a_limit_that_is_not_modelled_leaves_it_unknown(self):
        for settings, torque in [("GROUPCFG[lab] MAXPS=100000", ""), ("GROUPCFG[lab] MAXPE=64", ""),
                                 ("QOSCFG[a] OMAXJOB=9", ""), ("QOSCFG[a] QFLAGS=IGNUSER", ""),
                                 ("", "set server max_running = 4"),
                                 ("", "set queue batch max_group_run = 4")]:
            with self.subTest(settings + torque):
                report = self.check(self.moab(HEALTHY + settings, torque=torque), "--no-fixes")
                for name in ("starvation", "limits", "never-runs"):
                    self.assertEqual(self.result(report, name)["verdict"], "unknown")


class UnknownWeights(MoabTest):
    def condition(self, settings, cause, **site):
        report = self.check(self.moab(HEALTHY + settings, **site), "--no-fixes")
        return self.finding(report, cause)["condition"] or ""

    def test_a_trace_that_needs_a_weight_of_0_says_so(self):
        settings = "USERCFG[ann] PRIORITY=-5 MAXPROC=32,128\n"
        self.assertIn("takes USERWEIGHT as 0", self.condition(settings, "soft-throttle"))
        self.assertEqual(self.condition(settings + "USERWEIGHT 0\n", "soft-throttle"), "")
        self.assertEqual(self.condition(settings, "soft-throttle", name="maui.cfg"), "")
        self.assertIn("takes QOSWEIGHT as 0",
                      self.condition(PREEMPTION.replace("QOSWEIGHT 1", ""), "preemptee-outranks"))

    def test_a_trace_that_holds_for_any_weight_has_no_condition(self):
        self.assertEqual(
            self.condition("USERCFG[ann] PRIORITY=5 MAXPROC=32,128\n", "soft-throttle"), "")

    def test_a_proof_holds_for_any_weight(self):
        settings = HEALTHY + PREEMPTION + "QUEUETIMECAP 10\nUSERCFG[ann] PRIORITY=1\n"
        for weight, holds in [("", False), ("USERWEIGHT 1", True), ("USERWEIGHT 1000", False)]:
            with self.subTest(weight):
                report = self.check(self.moab(settings + weight), "--property", "preemption")
                self.assertEqual(self.result(report, "preemption")["verdict"] == "proved", holds)


class Idle(MoabTest):
    def idle(self, settings):
        return self.check(self.moab(HEALTHY + settings), "--property", "idle")

    def test_a_reservation_takes_a_node_that_it_could_do_without(self):
        finding = self.finding(self.idle(""), "reserved-nodes")
        self.assertEqual(finding["severity"], "note")
        self.assertIn("NODEALLOCATIONPOLICY", finding["condition"])

    def test_strict_order_idles_where_short_jobs_rise_faster(self):
        self.finding(self.idle("BACKFILLPOLICY NONE\nXFACTORWEIGHT 10\n"), "backfill-none")

    def test_it_is_proved_only_where_backfill_is_unhindered(self):
        never = "RESERVATIONPOLICY NEVER\n"
        qos = "USERCFG[DEFAULT] QLIST=a\nQOSCFG[a] QFLAGS="
        for settings, verdict in [(never, "proved"), ("RESERVATIONDEPTH 0\n", "proved"),
                                  (never + "BACKFILLDEPTH 2\n", "unknown"),
                                  (never + "USERCFG[DEFAULT] MAXNODE=2\n", "unknown"),
                                  (never + "USERCFG[DEFAULT] MAXJOB=2\n", "proved"),
                                  (never + qos + "NOBF\n", "unknown"),
                                  (never + qos + "RESERVEALWAYS\n", "unknown")]:
            with self.subTest(settings):
                self.assertEqual(self.result(self.idle(settings), "idle")["verdict"], verdict)


class OtherProperties(MoabTest):
    def test_inversion_behind_depth_one(self):
        site = self.moab(HEALTHY + "RESERVATIONDEPTH 1\n")
        finding = self.finding(self.check(site), "reservation-depth")
        self.assertEqual((finding["property"], finding["severity"]), ("inversion", "warning"))
        self.assertEqual(finding["locations"][0]["line"], 3)
        self.assertEqual(self.finding(self.mended(site, finding), "deep-queue")["severity"], "note")

    def test_strict_order_has_no_inversion_and_idles(self):
        report = self.check(self.moab(HEALTHY + "BACKFILLPOLICY NONE\n"))
        self.assertEqual(self.result(report, "inversion")["verdict"], "proved")
        self.assertEqual(self.finding(report, "backfill-none")["property"], "idle")

    def test_a_preemptee_that_waited_outranks_its_preemptor(self):
        site = self.moab(HEALTHY + PREEMPTION)
        report = self.check(site)
        self.assertEqual(self.result(report, "protection")["verdict"], "unknown")
        mended = self.mended(site, self.finding(report, "preemptee-outranks"))
        self.assertEqual(self.result(mended, "preemption")["verdict"], "proved")

    def test_a_flag_from_one_credential_and_a_qos_from_another(self):
        settings = (HEALTHY + "QUEUETIMEWEIGHT 0\nQOSWEIGHT 1\nQOSCFG[big] PRIORITY=1000\n"
                    "QOSCFG[high] QFLAGS=PREEMPTOR PRIORITY=100\nUSERCFG[DEFAULT] QLIST=high\n")
        for flagged, grantor in [("GROUPCFG[guest]", "CLASSCFG[batch]"),
                                 ("GROUPCFG[guest]", "ACCOUNTCFG[paid]"),
                                 ("USERCFG[ann]", "GROUPCFG[lab]"),
                                 ("ACCOUNTCFG[free]", "USERCFG[ann]")]:
            with self.subTest(flagged=flagged, grantor=grantor):
                site = self.moab(f"{settings}{flagged} JOBFLAGS=PREEMPTEE\n{grantor} QLIST=big\n")
                self.finding(self.check(site, "--property", "preemption"), "preemptee-outranks")

    def test_an_entrys_flags_replace_those_of_default(self):
        site = self.moab(HEALTHY + "QOSCFG[DEFAULT] QFLAGS=PREEMPTOR\n"
                         "QOSCFG[low] QFLAGS=PREEMPTEE\nUSERCFG[DEFAULT] QLIST=low\n")
        self.finding(self.check(site, "--property", "preemption"), "preemptee-outranks")

    def test_a_stopped_queue_is_an_assumption(self):
        site = self.moab(HEALTHY, torque="create queue off\nset queue off enabled = True\n")
        report = self.check(site, "--property", "never-runs")
        self.assertIn("classes that are out of service",
                      str(self.result(report, "never-runs")["assumptions"]))

    def test_a_throttled_preemptor(self):
        site = self.moab(HEALTHY + PREEMPTION + "CLASSCFG[batch] MAXJOB=2\n")
        report = self.check(site, "--property", "preemption")
        self.mended(site, self.finding(report, "shared-throttle"))

    def test_torques_limit_holds_beside_a_wider_one(self):
        site = self.moab(HEALTHY + PREEMPTION + "CLASSCFG[batch] MAXJOB=1000\n",
                         torque="set queue batch max_running = 2\n")
        finding = self.finding(self.check(site, "--property", "preemption"), "shared-throttle")
        self.assertEqual(finding["locations"][0]["setting"], "max_running")

    def test_jobs_that_never_run(self):
        report = self.check(self.moab(
            HEALTHY + "BACKFILLPOLICY NONE\nUSERCFG[DEFAULT] MAXPROC=32,64\n"))
        self.assertEqual(self.finding(report, "soft-throttle-no-backfill")["severity"], "warning")
        self.assertEqual(self.finding(report, "over-throttle")["severity"], "note")
        self.assertEqual(self.result(report, "limits")["verdict"], "proved")
        site = self.moab(HEALTHY + "CLASSCFG[batch] DEFAULT.WCLIMIT=48:00:00\n")
        mended = self.mended(site, self.finding(self.check(site), "default-walltime"))
        self.assertEqual(self.result(mended, "never-runs")["verdict"], "proved")

    def test_a_job_of_negative_priority_may_never_run(self):
        settings = HEALTHY + "ENABLENEGJOBPRIORITY TRUE\nCLASSCFG[batch] PRIORITY=-100\n"
        for more, verdict in [("CLASSWEIGHT 1", "unknown"), ("", "unknown"),
                              ("CLASSWEIGHT 0", "proved"), ("REJECTNEGPRIOJOBS FALSE", "proved")]:
            with self.subTest(more):
                report = self.check(self.moab(settings + more), "--property", "never-runs")
                self.assertEqual(self.result(report, "never-runs")["verdict"], verdict)

    def test_a_promise_is_unknown(self):
        site = self.moab(HEALTHY)
        (site / "sverify.yaml").write_text(
            "version: 1\npromises:\n  - {name: soon, jobs: {}, starts_within: 1h}\n")
        self.assertEqual(self.result(self.check(site), "soon")["verdict"], "unknown")

    @needs_shared
    def test_real_maui_files(self):
        files = sorted(SHARED.glob("sites/*/maui.cfg"))
        self.assertTrue(files)
        for file in files:
            with self.subTest(file.parent.name):
                report = self.check(self.folder(
                    {"maui.cfg": file.read_bytes(), "nodes": node_list(1008, 24)}))
                self.assertIn(self.result(report, "starvation")["verdict"], ("violated", "proved"))
                self.assertEqual(self.result(report, "inversion")["verdict"], "violated")


if __name__ == "__main__":
    unittest.main()
