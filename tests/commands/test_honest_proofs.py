"""Sites on which a trace breaks what a simpler proof would claim: each with its trace.

The starts are those of a real slurmctld 22.05, unless a test names another release.
"""

import re
import unittest

from support import CommandTest

HEAD = "ClusterName=c\nSlurmctldHost=h\nEnforcePartLimits=ALL\n"
LINEAR = HEAD + "SelectType=select/linear\n"
CORES = HEAD + "SelectType=select/cons_tres\nSelectTypeParameters=CR_Core\n"
DATABASE = ("AccountingStorageType=accounting_storage/slurmdbd\n"
            "AccountingStorageEnforce=limits,qos\n")
BY_QOS = DATABASE + "PreemptType=preempt/qos\nPreemptMode=CANCEL\n"
BY_AGE = "PriorityType=priority/multifactor\nPriorityWeightAge=1000\n"
DEFER = "SchedulerParameters=defer\n"
ONE = "PartitionName=a Nodes=ALL Default=YES MaxTime=30\n"
TWO_NODES = "NodeName=n[1-2] CPUs=1\n"


def users(*qos):
    return (f"add account lab QOS={','.join(['normal', *qos])} DefaultQOS=normal\n"
            "add user u1,u2,u3,u4,u5 Account=lab\n")


def stream(flags):
    """One-node jobs that keep two nodes from ever being free together."""
    return [(130 * turn, "u1", 250, flags) for turn in range(8)]


class ProofTest(CommandTest):
    release = "22.05"

    def report(self, name, conf, accounts=None):
        """Of a built-in property, or of the promise with these terms."""
        policy = f"version: 1\npromises: [{{name: p, {name}}}]\n" if ":" in name else None
        return self.json("check", self.site(conf, accounts, policy=policy), "--property",
                         "p" if policy else name, "--slurm-version", self.release, status=(0, 1))

    def verdict(self, *site):
        return self.report(*site)["results"][0]["verdict"]

    def assumptions(self, *site):
        result, = self.report(*site)["results"]
        self.assertEqual(result["verdict"], "proved")
        return [text.split(":")[0] for text in result["assumptions"]]

    def fates(self, conf, accounts, jobs, until=1000):
        """The simulated jobs, in the order given; each is (at, user, runtime, flags)."""
        lines = [f'  - {{name: j{index}, at: {at}, user: {user}, runtime: {runtime}, '
                 f'sbatch: "{flags}"}}\n'
                 for (at, user, runtime, flags), index in sorted(zip(jobs, range(len(jobs))),
                                                                 key=lambda job: job[0][0])]
        case = self.site(conf, accounts, trace=f"until: {until}\njobs:\n" + "".join(lines))
        run = self.json("simulate", case, "--slurm-version", self.release)
        return sorted(run["jobs"], key=lambda job: int(job["name"][1:]))

    def starts(self, *case, **options):
        return [job["start"] for job in self.fates(*case, **options)]


class QueueOrder(ProofTest):
    LISTS = "add qos low\nadd qos high Preempt=low\n" + users("high", "low")
    APART = LINEAR + BY_QOS + DEFER + BY_AGE + TWO_NODES + (
        "PriorityMaxAge=60\nPartitionName=a Nodes=n1 AllowQos=low,high MaxTime=30\n"
        "PartitionName=b Nodes=n2 Default=YES AllowQos=normal MaxTime=30\n")
    CLAIMS = ("preemption", "jobs: {qos: high}, starts_within: 6m",
              "jobs: {qos: high}, outranks: {qos: low}")

    def test_a_job_on_other_nodes_puts_a_preemptable_one_before_its_preemptor(self):
        jobs = [(0, "u1", 900, "-p a -q low -t 15"), (0, "u5", 1500, "-t 30"),
                (70, "u2", 100, "-p a -q low"), (80, "u3", 100, "-t 10"),
                (90, "u4", 100, "-p a -q high -t 20")]
        self.assertEqual(self.starts(self.APART, self.LISTS, jobs)[-1], 900)
        for claim in self.CLAIMS:
            with self.subTest(claim):
                self.assertEqual(self.verdict(claim, self.APART, self.LISTS), "bounded")

    def test_priorities_that_agree_with_the_lists_prevent_that(self):
        accounts = self.LISTS + "modify qos high set Priority=10\n"
        for claim in self.CLAIMS:
            with self.subTest(claim):
                self.assertEqual(
                    self.verdict(claim, self.APART + "PriorityWeightQOS=2000\n", accounts),
                    "proved")

    def test_builtin_with_basic_priority_goes_by_submission(self):
        conf = CORES + BY_QOS + DEFER + "SchedulerType=sched/builtin\nNodeName=n1 CPUs=2\n" + ONE
        accounts = "add qos high Preempt=normal\n" + users("high")
        jobs = [(0, "u1", 1100, "-c2"), (10, "u2", 100, "-c2"), (60, "u3", 100, "-q high")]
        self.assertEqual(self.starts(conf, accounts, jobs), [0, None, None])
        terms = "jobs: {qos: high}, "
        self.assertEqual(self.verdict(terms + "starts_within: 6m", conf, accounts), "bounded")
        self.assertEqual(self.verdict(terms + "outranks: {qos: normal}", conf, accounts),
                         "violated")

    def test_a_pass_that_ends_early(self):
        conf = self.APART.replace("defer", "defer,sched_max_job_start=1")
        accounts = self.LISTS + "modify qos high set Priority=10\n"
        for claim in self.CLAIMS[:2]:
            self.assertIn("within-reach",
                          self.assumptions(claim, conf + "PriorityWeightQOS=2000\n", accounts))


class Overtaking(ProofTest):
    WIDE = [(140, "u2", 60, "-N2 -t 5")]

    def test_a_limit_that_the_larger_nodes_break(self):
        nodes = DATABASE + DEFER + "NodeName=n[1-2] CPUs=2\nNodeName=b1 CPUs=8 Weight=5\n" + ONE
        accounts = "modify qos normal set MaxTRESPerJob=cpu=4 Flags=DenyOnLimit\n" + users()
        self.assertIsNone(self.starts(LINEAR + nodes, accounts, stream("-t 5") + self.WIDE)[-1])
        for claim in ("starvation", "inversion", "jobs: all, starts_within: 40m",
                      "jobs: all, not_passed_after: 1m"):
            with self.subTest(claim):
                self.assertEqual(self.verdict(claim, LINEAR + nodes, accounts), "bounded")
        self.assertIn("same-charge", self.assumptions("starvation", CORES + nodes, accounts))
        self.assertNotIn("same-charge", self.assumptions("starvation", LINEAR + nodes,
                                                         accounts.replace("cpu=4", "cpu=12")))

    def test_a_limit_that_a_job_breaks_once_it_is_spread(self):
        nodes = DATABASE + DEFER + "DefMemPerCPU=1000\nNodeName=n[1-2] CPUs=4 RealMemory=16000\n"
        conf = CORES.replace("CR_Core", "CR_Core_Memory") + nodes + ONE
        accounts = "modify qos normal set MaxTRESPerJob=mem=8000 Flags=DenyOnLimit\n" + users()
        rivals = [(130 * turn, "u1", 380, f"-t 7 -w n{turn % 2 + 1}") for turn in range(8)]
        spread = [(140, "u2", 60, "-n4 --mem=6000 -t 5")]
        self.assertEqual(self.starts(conf, accounts, spread), [140])
        self.assertIsNone(self.starts(conf, accounts, rivals + spread)[-1])
        self.assertIn("same-charge", self.assumptions("starvation", conf, accounts))
        for fixed in ("MaxNodes=1", "OverSubscribe=EXCLUSIVE"):
            self.assertNotIn("same-charge", self.assumptions(
                "starvation", conf.replace("Default=", fixed + " Default="), accounts))

    def test_a_job_that_only_its_time_min_gets_under_max_time(self):
        conf = LINEAR + DEFER + TWO_NODES + ONE
        lax = conf.replace("Limits=ALL", "Limits=NO")
        wide = [(140, "u2", 60, "-N2 -t 60 --time-min 5")]
        self.assertIsNotNone(self.starts(lax, None, wide)[0])
        self.assertIsNone(self.starts(lax, None, stream("-t 5") + wide)[-1])
        self.assertIn("within-max-time", self.assumptions("starvation", lax))
        self.assertNotIn("within-max-time", self.assumptions("starvation", conf))

    def test_a_higher_job_that_is_lowered_by_hand(self):
        conf = (LINEAR + DATABASE + BY_AGE + TWO_NODES + ONE
                + "PriorityWeightQOS=10000\nSchedulerParameters=defer,bf_window=10\n")
        accounts = ("modify qos normal set MaxWall=5\nadd qos long Priority=10 MaxTRES=node=1\n"
                    + users("long"))
        jobs = stream("-q long --nice=10000 -t 30") + self.WIDE
        self.assertIsNone(self.starts(conf, accounts, jobs)[-1])
        self.assertIn("no-nice", self.assumptions("starvation", conf, accounts))

    def test_an_salloc_with_the_priority_of_another_partition(self):
        conf = LINEAR + BY_AGE + TWO_NODES + (
            "PriorityWeightPartition=100000\nPartitionName=a Nodes=n[1-2] Default=YES MaxTime=30\n"
            "NodeName=m CPUs=1\nPartitionName=b Nodes=m PriorityJobFactor=10 MaxTime=30\n")
        self.assertIn("one-partition", self.assumptions("starvation", conf))
        self.assertNotIn("one-partition", self.assumptions("starvation", conf + DEFER))

    OTHER = "NodeName=m[1-2] CPUs=1\nPartitionName=b Nodes=m[1-2] MaxTime=30"
    APART = TWO_NODES + ONE.replace("ALL", "n[1-2]") + OTHER

    def test_a_job_with_one_reservation_for_two_partitions(self):
        conf = LINEAR + self.APART + "\nSchedulerParameters=defer,bf_one_resv_per_job\n"
        jobs = [(0, "u1", 1700, "-N2 -t 30"), (0, "u1", 290, "-p b -t 5"),
                (10, "u2", 60, "-p a,b -N2 -t 5"), (70, "u3", 1100, "-p b -t 20")]
        self.assertGreater(self.starts(conf, None, jobs, until=1500)[2], 1100)
        self.assertIn("one-partition", self.assumptions("inversion", conf))
        self.assertNotIn("one-partition", self.assumptions("starvation", conf))

    def test_an_salloc_passes_a_job_that_another_partition_holds_on_a_limit(self):
        conf = LINEAR + DATABASE + BY_AGE + self.APART + " QOS=small\n"
        accounts = "add qos small MaxTRESPerJob=cpu=1\n" + users()
        self.assertIn("one-partition", self.assumptions("starvation", conf, accounts))
        self.assertNotIn("one-partition", self.assumptions("starvation", conf + DEFER, accounts))

    def test_a_job_that_counts_features(self):
        conf = CORES + DEFER + ONE + "NodeName=n[1-4] CPUs=4"
        self.assertIn("no-feature-counts", self.assumptions("starvation", conf + " Feature=a\n"))
        self.assertNotIn("no-feature-counts", self.assumptions("starvation", conf + "\n"))

    def test_a_weight_that_keeps_a_job_below_the_threshold(self):
        conf = (LINEAR + BY_AGE + TWO_NODES + ONE + "PriorityMaxAge=2\nPriorityCalcPeriod=1\n"
                "SchedulerParameters=defer,bf_min_prio_reserve=100\n")
        self.assertEqual(self.verdict("jobs: all, not_passed_after: 5m", conf), "proved")
        conf += "PriorityWeightTRES=CPU=-1000\n"
        self.assertIsNone(self.starts(conf, None, stream("-t 5") + self.WIDE)[-1])
        self.assertNotEqual(self.verdict("jobs: all, not_passed_after: 5m", conf), "proved")

    def test_an_age_that_never_accrues(self):
        conf = (LINEAR + DATABASE + BY_AGE + TWO_NODES + ONE + "PriorityMaxAge=5\n"
                "PriorityCalcPeriod=1\nSchedulerParameters=defer,bf_min_prio_reserve=100\n")
        accounts = "modify qos normal set MaxJobsAccruePerUser=0\n" + users()
        self.assertIsNone(self.starts(conf, accounts, stream("-t 5") + self.WIDE)[-1])
        self.assertNotEqual(self.verdict("starvation", conf, accounts), "proved")
        self.assertEqual(self.verdict("starvation", conf, accounts.replace("=0", "=1")), "proved")

    def test_jobs_that_their_priority_exempts_from_preemption(self):
        self.release = "24.11"
        conf = LINEAR + TWO_NODES + (
            "PreemptType=preempt/partition_prio\nPreemptMode=CANCEL\nPriorityType=priority/basic\n"
            "SchedulerParameters=defer,bf_window=10\nPartitionName=b Nodes=ALL PriorityTier=2 "
            "MaxTime=5\nPartitionName=a Nodes=ALL Default=YES MaxTime=60 MaxNodes=1\n")
        self.assertEqual(self.verdict("starvation", conf), "proved")
        conf += "PreemptParameters=min_exempt_priority=1\n"
        jobs = stream("-t 60") + [(140, "u2", 60, "-p b -N2 -t 5")]
        self.assertIsNone(self.starts(conf, None, jobs)[-1])
        for claim in ("starvation", "inversion"):
            self.assertNotEqual(self.verdict(claim, conf), "proved")


class OneNode(ProofTest):
    def test_a_stuck_job_that_names_its_node_keeps_it_idle(self):
        conf = LINEAR + DATABASE + "SchedulerType=sched/builtin\nNodeName=n1 CPUs=4\n" + ONE
        accounts = "add qos small MaxTRESPerNode=cpu=1\n" + users("small")
        jobs = [(0, "u1", 60, "-q small -w n1"), (10, "u2", 60, "-t 5")]
        self.assertEqual(self.starts(conf, accounts, jobs), [None, None])
        self.assertNotEqual(self.verdict("idle", conf, accounts), "proved")

    def test_an_owner_starts_on_its_own_job_where_a_higher_one_cannot(self):
        conf = (CORES + BY_QOS.replace("CANCEL", "REQUEUE,GANG") + DEFER + "NodeName=n1 CPUs=1\n"
                + ONE + "PartitionName=b Nodes=ALL ExclusiveUser=YES MaxTime=30\n")
        accounts = "add qos high Preempt=normal\n" + users("high")
        jobs = [(0, "u1", 1700, "-p b -t 30"), (70, "u2", 60, "-p b -q high -t 5"),
                (80, "u1", 900, "-q high --exclusive -t 20")]
        self.assertEqual(self.starts(conf, accounts, jobs, until=300), [0, None, 100])
        self.assertNotEqual(self.verdict("inversion", conf, accounts), "proved")


class StartsWithin(ProofTest):
    def test_a_start_at_the_end_of_the_window_slips(self):
        conf = (LINEAR + TWO_NODES + ONE
                + "SchedulerParameters=defer,bf_window=30,bf_resolution=600\n")
        jobs = [(0, "u1", 1790, "-t 30"), (60, "u2", 60, "-N2 -t 5"), (500, "u3", 1790, "-t 30")]
        self.assertEqual(self.starts(conf, None, jobs, until=2600), [0, 2300, 510])
        terms = "jobs: all, starts_within: 34m"
        result, = self.report(terms, conf)["results"]
        self.assertEqual((result["verdict"], result["best_bound"]), ("bounded", 43 * 60))
        self.assertEqual(self.verdict(terms, conf.replace("window=30", "window=40")), "proved")


class Holding(ProofTest):
    def test_linear_does_not_count_the_gres_of_running_jobs(self):
        conf = (LINEAR + DATABASE + "GresTypes=gpu\nAccountingStorageTRES=gres/gpu\n"
                "NodeName=n[1-4] CPUs=2 Gres=gpu:1\n" + ONE)
        accounts = "modify qos normal set MaxTRESPerUser=gres/gpu=1\n" + users()
        self.assertEqual(self.starts(conf, accounts, [(0, "u1", 200, "--gres=gpu:1")] * 3), [0] * 3)
        terms = "jobs: all, holds_at_most: {gres/gpu: 1}, per: "
        self.assertEqual(self.verdict(terms + "user", conf, accounts), "violated")
        self.assertEqual(self.verdict(terms + "job", conf, accounts), "proved")
        finding, = self.report("limits", conf, accounts)["findings"]
        self.assertEqual((finding["cause"], finding["severity"]), ("uncounted-gres", "warning"))
        self.assertEqual(self.verdict("limits", conf, accounts.replace("PerUser", "PerJob")),
                         "proved")

    def test_a_whole_node_brings_the_gpu_that_a_minimum_demands(self):
        conf = (LINEAR + DATABASE + "GresTypes=gpu\nAccountingStorageTRES=gres/gpu\n"
                "NodeName=n1 CPUs=2 Gres=gpu:1\n" + ONE)
        accounts = "modify qos normal set MinTRESPerJob=gres/gpu=1\n" + users()
        self.assertEqual(self.starts(conf, accounts, [(0, "u1", 60, "-t 5")]), [0])
        self.assertEqual(self.verdict("limits", conf, accounts), "proved")

    def test_the_cap_on_cpus_counts_only_the_threads_in_use(self):
        conf = CORES + ("NodeName=n1 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2\n"
                        "PartitionName=a Nodes=ALL Default=YES MaxTime=60 MaxCPUsPerNode=6\n"
                        "PartitionName=b Nodes=ALL MaxTime=60 PriorityTier=2\n")
        jobs = [(0, "u1", 200, "-c6 --threads-per-core=1"), (30, "u2", 200, "-p b -c10")]
        self.assertEqual(self.starts(conf, None, jobs, until=100), [0, None])
        terms = "jobs: {partition: b}, keeps_free: "
        self.assertEqual(self.verdict(terms + "{cpu: 10}", conf), "violated")
        self.assertEqual(self.verdict(terms + "{cpu: 4}", conf), "proved")

    def test_cpus_that_are_added_after_the_cap_was_tested(self):
        conf = CORES + ("NodeName=n1 CPUs=8 RealMemory=80000\nPartitionName=b Nodes=ALL\n"
                        "PartitionName=a Nodes=ALL Default=YES MaxCPUsPerNode=2\n")
        terms = "jobs: {partition: b}, keeps_free: {cpu: 6}"
        self.assertIn("no-mincpus", self.assumptions(terms, conf))
        self.assertEqual(self.verdict(terms, conf + "MaxMemPerCPU=2000\n"), "bounded")

    def test_jobs_that_their_partition_bars_are_submitted_too(self):
        conf = (CORES.replace("=ALL", "=NO") + DATABASE + TWO_NODES + ONE
                + "PartitionName=debug Nodes=ALL AllowQos=debug MaxTime=5\n")
        accounts = "add qos debug MaxSubmitJobsPerUser=1\n" + users("debug")
        fates = self.fates(conf, accounts, [(0, "u1", 50, "-p debug")] * 2)
        self.assertEqual([job["accepted"] for job in fates], [True, True])
        terms = "jobs: {partition: debug}, per: user, holds_at_most: {submitted: 1}"
        self.assertIn("able-to-run", self.assumptions(terms, conf, accounts))

    def test_nodes_that_are_down_may_come_back(self):
        conf = LINEAR + TWO_NODES + "NodeName=d1 CPUs=1 State=DOWN\n" + ONE
        terms = "jobs: all, holds_at_most: {node: 2}"
        self.assertIn("as-it-stands", self.assumptions(terms, conf))
        self.assertEqual(self.verdict(terms, conf.replace(" State=DOWN", "")), "violated")


class TypedGpus(ProofTest):
    CONF = (CORES + DATABASE + "GresTypes=gpu\nAccountingStorageTRES=gres/gpu,gres/gpu:a100\n"
            "NodeName=n[1-4] CPUs=8 Gres=gpu:a100:4\n" + ONE)

    def finding(self, conf, accounts):
        finding, = self.report("limits", conf, accounts)["findings"]
        return (finding["cause"], finding["severity"],
                len({job["user"] for job in finding["trace"]["jobs"]}))

    def test_a_job_that_names_no_type_is_billed_only_once_it_runs(self):
        conf = self.CONF.replace("Default=", "TRESBillingWeights=CPU=1,GRES/gpu:a100=30 Default=")
        accounts = "modify qos normal set MaxTRESPerUser=billing=70\n" + users()
        jobs = [(0, "u1", 200, "--gres=gpu:4"), (0, "u2", 200, "--gres=gpu:a100:4"),
                (20, "u1", 60, "-t 5")]
        self.assertEqual(self.starts(conf, accounts, jobs), [0, None, 200])
        for limit in ("MaxTRESPerUser=billing=70", "MaxTRESPerJob=billing=70",
                      "GrpTRES=billing=200 MaxTRESPerJob=node=1"):
            with self.subTest(limit):
                self.assertEqual(self.finding(conf, f"modify qos normal set {limit}\n" + users()),
                                 ("untyped-billing", "error", 1))
        self.assertEqual(self.verdict("limits", conf.replace("gpu:a100=", "gpu="), accounts),
                         "proved")

    def test_it_takes_several_users_to_get_past_a_shared_limit(self):
        accounts = ("modify qos normal set GrpTRES=gres/gpu:a100=8 MaxTRESPerUser=gres/gpu=4\n"
                    + users())
        self.assertEqual(self.finding(self.CONF, accounts), ("untyped-request", "error", 3))

    def test_the_qos_in_which_one_user_is_enough_comes_first(self):
        capped = [f"q{number}" for number in range(1, 6)]
        accounts = ("modify qos normal set MaxTRESPerUser=gres/gpu=1\nadd qos wide\n"
                    + "".join(f"add qos {name} MaxTRESPerUser=gres/gpu=2 MaxWall={name[1]}0\n"
                              for name in capped)
                    + users(*capped, "wide") + "modify account lab set GrpTRES=gres/gpu:a100=12\n")
        self.assertEqual(self.finding(self.CONF, accounts), ("untyped-request", "error", 1))


class PreemptedOnlyBy(ProofTest):
    def test_the_row_of_a_suspending_job_overlaps_any_other(self):
        conf = (CORES + BY_QOS.replace("CANCEL", "SUSPEND,GANG") + "NodeName=n1 CPUs=4\n"
                + ONE.replace("MaxTime", "OverSubscribe=FORCE:1 MaxTime"))
        jobs = [(0, "u1", 400, "-c3"), (10, "u2", 400, "-q low"), (60, "u3", 200, "-q high -c4")]
        self.assertEqual(self.fates(conf, QueueOrder.LISTS, jobs)[0]["preempted"], 7)
        terms = "jobs: {qos: normal}, preempted_only_by: nobody"
        self.assertEqual(self.verdict(terms, conf, QueueOrder.LISTS), "bounded")
        self.assertEqual(
            self.verdict(terms, conf.replace("SUSPEND,GANG", "CANCEL"), QueueOrder.LISTS), "proved")

    def test_a_job_may_ask_to_be_requeued(self):
        conf = CORES + ("PreemptType=preempt/partition_prio\nPreemptMode=REQUEUE\nJobRequeue=0\n"
                        "NodeName=n1 CPUs=1\nPartitionName=b Nodes=ALL PriorityTier=2\n") + ONE
        jobs = [(0, "u1", 400, "--requeue"), (30, "u2", 400, "-p b")]
        self.assertEqual(self.fates(conf, None, jobs, until=100)[0]["state"], "PENDING")
        terms = "jobs: {partition: a}, preempted_only_by: all, mode: cancel"
        self.assertIn("no-requeue-flag", self.assumptions(terms, conf))


class GangAlone(ProofTest):
    TIERS = (CORES + "PreemptMode=GANG\nNodeName=n1 CPUs=2\n" + ONE
             + "PartitionName=b Nodes=ALL PriorityTier=2 MaxTime=30\n")

    def test_a_higher_tier_suspends_a_lower_one(self):
        jobs = [(0, "u1", 200, "-c2"), (30, "u2", 100, "-p b -c2")]
        low, high = self.fates(self.TIERS, None, jobs)
        self.assertEqual((low["preempted"], low["end"], high["start"]), (1, 300, 30))
        terms = "jobs: {partition: a}, preempted_only_by: "
        for claim, verdict in {terms + "nobody": "violated", "starvation": "bounded",
                               terms + "all, mode: suspend": "proved", "protection": "proved",
                               "preemption": "not-applicable"}.items():
            with self.subTest(claim):
                self.assertEqual(self.verdict(claim, self.TIERS), verdict)

    def test_off_does_not_protect(self):
        conf = self.TIERS.replace("Default=YES", "Default=YES PreemptMode=OFF")
        self.assertEqual(self.verdict("protection", conf), "violated")

    def test_a_job_without_reservations_is_planned_as_one_minute(self):
        conf = LINEAR + DATABASE + DEFER + "PreemptMode=GANG\n" + TWO_NODES + ONE
        accounts = "add qos low Flags=NoReserve MaxTRES=node=1\n" + users("low")
        jobs = [(0, "u1", 290, "-t 5"), (10, "u2", 100, "-N2 -t 5"),
                (100, "u3", 600, "-q low -t 20")]
        self.assertEqual(self.starts(conf, accounts, jobs), [0, 720, 120])
        for claim in ("inversion", "jobs: {qos: normal}, not_passed_after: 1m"):
            self.assertEqual(self.verdict(claim, conf, accounts), "violated")


class SingleJobs(ProofTest):
    def test_without_a_scheduler_nothing_runs(self):
        conf = (CORES + TWO_NODES + ONE
                + "SchedulerType=sched/builtin\nSchedulerParameters=sched_interval=-1\n")
        self.assertEqual(self.starts(conf, None, [(0, "u1", 50, "-t 5")]), [None])
        for claim in ("never-runs", "jobs: all, can_run: true"):
            self.assertEqual(self.verdict(claim, conf), "bounded")

    def test_shards_come_from_one_gpu(self):
        conf = CORES + "GresTypes=gpu,shard\nNodeName=n1 CPUs=8 Gres=gpu:2,shard:8\n" + ONE
        self.assertIn("one-gpu-shares", self.assumptions("never-runs", conf))
        finding, = self.report("jobs: all, holds_at_most: {gres/shard: 4}", conf)["findings"]
        asked = [int(re.search(r"shard:?(\d*)", job["sbatch"])[1] or 1)
                 for job in finding["trace"]["jobs"]]
        self.assertTrue(max(asked) <= 4 < sum(asked), asked)

    def test_tasks_and_features_that_need_more_nodes_than_the_job_may_have(self):
        conf = CORES + DATABASE + ("NodeName=n[1-4] CPUs=16 Feature=a\n" + ONE
                                   + "PartitionName=b Nodes=ALL MaxNodes=2\n")
        accounts = "add qos two MaxTRESPerJob=node=2\n" + users("two")
        for need in ("-n12 --ntasks-per-node=4", "-C a*3"):
            jobs = [(0, "u1", 10, f"{need} {bound}")
                    for bound in ("-N2", "-N1-2", "-p b", "-q two", "-N2-3", "")]
            with self.subTest(need):
                self.assertEqual([job["accepted"] for job in self.fates(conf, accounts, jobs)],
                                 [False] * 4 + [True] * 2)

    def test_usage_factor_scales_only_running_jobs(self):
        conf = CORES + DATABASE + "NodeName=n1 CPUs=16\n" + ONE.replace("30", "600")
        accounts = ("modify qos normal set GrpTRESRunMins=cpu=100 UsageFactor=2\n"
                    "add qos half GrpTRESRunMins=cpu=100 UsageFactor=0.5\n" + users("half"))
        jobs = [(0, "u1", 200, "-t 30")] * 3 + [(0, "u1", 200, "-q half -t 150")]
        self.assertEqual(self.starts(conf, accounts, jobs, until=70), [0, 0, None, None])

    def test_time_min_does_not_get_a_job_under_max_wall(self):
        conf = CORES + DATABASE + TWO_NODES + ONE
        accounts = "modify qos normal set MaxWall=4\n" + users()
        self.assertEqual(self.starts(conf, accounts, [(0, "u1", 50, "-t 20 --time-min 2")]), [None])


if __name__ == "__main__":
    unittest.main()
