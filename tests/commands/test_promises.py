"""The policy file: each form of promise kept and broken, bad input, and accepted findings."""

import json
import re
import unittest

import jsonschema
import yaml

from support import ROOT, CommandTest

BASE = """\
ClusterName=lab
SlurmctldHost=head
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=1000
PriorityType=priority/multifactor
PriorityWeightAge=1000
EnforcePartLimits=ALL
GresTypes=gpu
NodeName=n[1-4] CPUs=8 RealMemory=16000 Gres=gpu:2
NodeName=c[1-4] CPUs=8 RealMemory=16000
"""
DATABASE = """\
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageEnforce=associations,limits,qos
AccountingStorageTRES=gres/gpu
"""
PLAIN = BASE + "PartitionName=batch Nodes=n[1-4] Default=YES MaxTime=60\n"
CONDO = BASE + """\
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
PartitionName=owner Nodes=n[1-4] PriorityTier=10 MaxTime=600 PreemptMode=OFF
PartitionName=scavenger Nodes=n[1-4] MaxTime=240 GraceTime=120
PartitionName=community Nodes=c[1-4] Default=YES MaxTime=600 PreemptMode=OFF
"""
TIERS = BASE + """\
SchedulerParameters=defer
PartitionName=owner Nodes=n[1-4] PriorityTier=10 MaxTime=600
PartitionName=guest Nodes=n[1-4] Default=YES MaxTime=60
"""
GPU = BASE + DATABASE + """\
PartitionName=gpu Nodes=n[1-4] PriorityTier=2 MaxTime=60 QOS=gpus
PartitionName=cpu Nodes=n[1-4],c[1-4] Default=YES MaxTime=60 MaxCPUsPerNode=6
"""
TEACHING = BASE + DATABASE + """\
PartitionName=class Nodes=c[1-4] PriorityTier=2 MaxTime=30 QOS=class
PartitionName=batch Nodes=n[1-4],c[1-2] Default=YES MaxTime=600
"""
USERS = "add account lab\nadd user ann,bob,cy,dee,eve account=lab\n"
SCHEMA = json.loads((ROOT / "docs/policy.schema.json").read_text())


def policy_of(terms):
    return f"version: 1\npromises:\n  - {{name: p, {terms}}}\n"


class PromiseTest(CommandTest):
    def check(self, conf, terms, sacctmgr=None, status=0, workload=""):
        policy = policy_of(terms) + workload
        jsonschema.validate(yaml.safe_load(policy), SCHEMA)
        site = self.site(conf, sacctmgr, policy=policy)
        return self.json("check", site, "--property", "p", status=status)

    def kept(self, *site, **options):
        result, = self.check(*site, **options)["results"]
        self.assertEqual(result["verdict"], "proved", result)
        return result

    def broken(self, cause, *site, **options):
        report = self.check(*site, status=1, **options)
        self.assertEqual([finding["id"] for finding in report["findings"]], ["p-" + cause])
        finding = report["findings"][0]
        self.assertIn(("sverify.yaml", 3),
                      [(place["file"], place["line"]) for place in finding["locations"]])
        return {**report["results"][0], **finding}


class StartsWithin(PromiseTest):
    OWNERS = "jobs: {partition: owner}, starts_within: "
    AT_ONCE = CONDO.replace(" GraceTime=120", "")

    def test_by_preemption(self):
        result = self.kept(self.AT_ONCE, self.OWNERS + "10m")
        self.assertLessEqual(result["best_bound"], 300)
        self.assertRegex(result["assumptions"][0], "^own-jobs-leave-room")

    def test_by_short_guests_and_the_best_bound_holds(self):
        bound = self.broken("long-jobs", TIERS, self.OWNERS + "30m")["best_bound"]
        self.assertTrue(3600 < bound <= 3900, bound)
        self.kept(TIERS, self.OWNERS + f"{bound}s")

    def test_an_exempt_time(self):
        self.broken("slow-preemption", self.AT_ONCE + "PreemptExemptTime=30:00\n",
                    self.OWNERS + "10m")

    def test_a_node_that_a_guest_owns(self):
        conf = self.AT_ONCE.replace("PriorityTier=10", "PriorityTier=10 ExclusiveUser=YES")
        self.assertNotIn("best_bound", self.broken("failed-preemption", conf, self.OWNERS + "10m"))

    def test_a_queue_of_guests_in_the_same_tier(self):
        self.broken("outranked", TIERS.replace("PriorityTier=10", ""), self.OWNERS + "2h")

    def test_own_jobs_count_where_there_are_no_others(self):
        result = self.broken("long-jobs", PLAIN, "jobs: all, starts_within: 10m")
        self.assertRegex(result["assumptions"][0], "^first-in-queue")
        self.kept(PLAIN, "jobs: all, starts_within: 70m")


class NotPassedAfter(PromiseTest):
    CONF = PLAIN.replace("=60", "=600") + "SchedulerParameters=defer,bf_min_age_reserve=3600\n"

    def test_an_age_threshold(self):
        self.kept(self.CONF, "jobs: all, not_passed_after: 1h")
        self.broken("age-threshold", self.CONF, "jobs: all, not_passed_after: 30m")

    def test_a_limit_of_one_account_only(self):
        conf = PLAIN + DATABASE + "SchedulerParameters=defer\n"
        accounts = USERS + "add account capped GrpNodes=2\nadd user fay,gus account=capped\n"
        self.kept(conf, "jobs: {account: lab}, not_passed_after: 10m", accounts)
        self.broken("group-limit-capped", conf, "jobs: {account: capped}, not_passed_after: 10m",
                    accounts)


class Outranks(PromiseTest):
    TERMS = "jobs: {partition: owner}, outranks: {partition: guest}"

    def test_by_tier(self):
        self.kept(TIERS, self.TERMS)
        self.broken("outranked", TIERS.replace("PriorityTier=10", ""), self.TERMS)

    def test_by_a_lead_that_age_cannot_make_up(self):
        conf = TIERS.replace("PriorityTier=10", "PriorityJobFactor=2") + "PriorityMaxAge=60\n"
        self.kept(conf + "PriorityWeightPartition=2002\n", self.TERMS)
        self.broken("outranked", conf + "PriorityWeightPartition=1900\n", self.TERMS)


class HoldsAtMost(PromiseTest):
    CONF = PLAIN + DATABASE
    CAPPED = USERS + "modify qos normal set MaxTRESPerUser=gres/gpu=4\n"

    def test_per_user(self):
        self.kept(self.CONF, "jobs: all, per: user, holds_at_most: {gres/gpu: 4}", self.CAPPED)
        self.kept(self.CONF, "jobs: all, per: user, holds_at_most: {gres/gpu: 50%}", self.CAPPED)
        self.broken("no-cap-gpu", self.CONF, "jobs: all, per: user, holds_at_most: {gres/gpu: 3}",
                    self.CAPPED)

    def test_a_limit_for_each_user_does_not_bind_an_account(self):
        self.broken("no-cap-gpu", self.CONF,
                    "jobs: all, per: account, holds_at_most: {gres/gpu: 4}", self.CAPPED)

    def test_a_second_qos_doubles_it(self):
        accounts = self.CAPPED + ("add qos long MaxTRESPerUser=gres/gpu=4\n"
                                  "modify user dee set QOS=normal,long\n")
        terms = "per: user, holds_at_most: {gres/gpu: 4}, jobs: "
        finding = self.broken("no-cap-gpu", self.CONF, terms + "all", accounts)
        self.assertEqual(finding["victim"]["user"], "dee")
        self.kept(self.CONF, terms + "{qos: normal}", accounts)
        self.kept(self.CONF, terms + "all, except: {user: dee}", accounts)

    def test_a_second_account_doubles_it(self):
        accounts = ("add account a,b\nadd user ann,bob,cy,dee account=a GrpTRES=cpu=8\n"
                    "add user eve,fay,gus,dee account=b GrpTRES=cpu=8\n")
        terms = "per: user, holds_at_most: {cpu: 8}, jobs: "
        self.broken("no-cap-cpu", self.CONF, terms + "all", accounts)
        self.kept(self.CONF, terms + "{user: gus}", accounts)

    def test_a_named_user_among_equals(self):
        finding = self.broken("no-cap-node", self.CONF,
                              "jobs: {user: eve}, holds_at_most: {node: 2}", USERS)
        self.assertEqual(finding["victim"]["user"], "eve")

    def test_an_account_with_those_below_it(self):
        accounts = ("add account top GrpTRES=cpu=16\nadd account a,b parent=top\n"
                    "add user ann account=a\nadd user bob account=b\n")
        self.kept(self.CONF, "jobs: {account: top}, holds_at_most: {cpu: 16}", accounts)
        self.broken("no-cap-cpu", self.CONF, "jobs: {account: top}, holds_at_most: {cpu: 15}",
                    accounts)

    def test_counts_memory_and_time(self):
        accounts = USERS + ("modify qos normal set MaxJobsPerUser=2 MaxSubmitJobsPerUser=5 "
                            "MaxTRESPerUser=mem=8G\n")
        terms = "jobs: all, per: user, holds_at_most: "
        self.kept(self.CONF, terms + "{jobs: 2, submitted: 5, mem: 8G, time: 1h}", accounts)
        for resource, less in {"jobs": 1, "submitted": 4, "mem": "7G", "time": "59m"}.items():
            with self.subTest(resource):
                self.broken("no-cap-" + resource, self.CONF, terms + f"{{{resource}: {less}}}",
                            accounts)

    def test_limits_that_are_not_enforced(self):
        self.broken("no-cap-gpu", self.CONF.replace(",limits", ""),
                    "jobs: all, per: user, holds_at_most: {gres/gpu: 4}", self.CAPPED)


class PreemptedOnlyBy(PromiseTest):
    GUESTS = "jobs: {partition: scavenger}, preempted_only_by: "

    def test_who(self):
        self.kept(CONDO, self.GUESTS + "{partition: owner}")
        self.kept(CONDO, "jobs: {partition: community}, preempted_only_by: nobody")
        self.broken("other-preemptor", CONDO, self.GUESTS + "nobody")
        self.broken("other-preemptor", CONDO, self.GUESTS + "{partition: owner, nodes: {max: 2}}")

    def test_after(self):
        terms = self.GUESTS + "all, after: 15m"
        self.kept(CONDO + "PreemptExemptTime=15:00\n", terms)
        self.broken("preempted-too-soon", CONDO + "PreemptExemptTime=5:00\n", terms)

    def test_notice_and_mode(self):
        self.kept(CONDO, self.GUESTS + "all, notice: 2m, mode: requeue")
        self.broken("short-notice", CONDO, self.GUESTS + "all, notice: 5m")
        self.broken("other-mode", CONDO + "JobRequeue=0\n", self.GUESTS + "all, mode: requeue")


class KeepsFree(PromiseTest):
    def test_by_nodes_of_their_own(self):
        terms = "jobs: {partition: class}, keeps_free: "
        accounts = USERS + "add qos class\n"
        self.kept(TEACHING, terms + "{node: 2}", accounts)
        self.broken("no-cap-node", TEACHING, terms + "{node: 3}", accounts)

    def test_by_a_cap_on_each_node(self):
        terms = "jobs: {partition: gpu}, keeps_free: "
        accounts = USERS + "add qos gpus\n"
        self.kept(GPU, terms + "{cpu: 8}", accounts)
        self.broken("no-cap-cpu", GPU, terms + "{cpu: 9}", accounts)


class CanRun(PromiseTest):
    def test_partition_limits(self):
        self.kept(PLAIN, "jobs: all, can_run: true")
        self.broken("partition-limit", PLAIN.replace("=ALL", "=NO"), "jobs: all, can_run: true")

    def test_one_account_of_two(self):
        accounts = USERS + "add account small MaxWall=10\nadd user fay account=small\n"
        conf = PLAIN.replace("MaxTime", "DefaultTime=5 MaxTime") + DATABASE
        self.kept(conf, "jobs: {account: lab}, can_run: true", accounts)
        self.broken("accounting-limit", conf, "jobs: {account: small}, can_run: true", accounts)
        self.kept(conf, "jobs: {account: small, time: {max: 10m}}, can_run: true", accounts)


class ReadyFiles(CommandTest):
    def test_each_passes_the_schema_and_is_proved_on_its_kind_of_site(self):
        sites = {"condo": (CONDO, None),
                 "gpu": (GPU, USERS + "add qos gpus MaxTRESPerUser=gres/gpu=4\n"),
                 "teaching": (TEACHING,
                              USERS + "add qos class MaxJobsPerUser=2 MaxSubmitJobsPerUser=5\n")}
        for path in sorted(ROOT.glob("examples/policies/*.yaml")):
            with self.subTest(path.stem):
                policy = yaml.safe_load(path.read_text())
                jsonschema.validate(policy, SCHEMA)
                only = [f"--property={promise['name']}" for promise in policy["promises"]]
                report = self.json("check", self.site(*sites.pop(path.stem)), "--policy", path,
                                   *only)
                self.assertEqual([result["verdict"] for result in report["results"]],
                                 ["proved"] * len(only), report["results"])
        self.assertEqual(sites, {})

    def test_the_manual_s_promises_pass_the_schema(self):
        stated = re.findall(r"`(jobs: [^`]*, \w+: [^`]*)`", (ROOT / "docs/policy.md").read_text())
        self.assertGreaterEqual(len(stated), 16)
        for terms in stated:
            with self.subTest(terms):
                jsonschema.validate(yaml.safe_load(policy_of(terms)), SCHEMA)


class Diff(CommandTest):
    def test_a_change_that_breaks_a_promise_is_added(self):
        policy = (policy_of(Outranks.TERMS)
                  + "  - {name: q, jobs: {partition: new}, can_run: true}\n")
        conf = TIERS.replace("PriorityTier=10", "") + "PartitionName=new Nodes=c1 MaxTime=60\n"
        report = self.json("diff", self.site(TIERS), self.site(conf, policy=policy), status=1)
        self.assertIn("p-outranked", [finding["id"] for finding in report["added"]])


class BadInput(CommandTest):
    def complaint(self, policy):
        return self.refused("check", self.site(PLAIN + DATABASE, USERS, policy=policy))

    def test_typos_fail_here_and_in_an_editor(self):
        for terms, words in {
                "jobs: all, starts_withn: 1h": "write `starts_within`",
                "jobs: {partiton: batch}, can_run: true": "write `partition`",
                "jobs: all, starts_within: soon": "`starts_within` cannot be",
                "jobs: all": "promises nothing",
                "can_run: true": "`jobs` is missing",
                "jobs: null, can_run: true": "`jobs` cannot be empty",
                "jobs: {user: []}, can_run: true": "name at least one",
                "jobs: all, can_run: false": "true",
                "jobs: all, can_run: true, per: user": "`per` does not go with",
                "jobs: all, can_run: true, starts_within: 1h": "does not go with",
                "jobs: all, holds_at_most: {cpus: 4}": "write `cpu`",
                "jobs: all, holds_at_most: {cpu: 120%}": "percentage"}.items():
            with self.subTest(terms):
                self.assertRegex(self.complaint(policy_of(terms)),
                                 r"sverify.yaml:3: error: .*" + re.escape(words))
                with self.assertRaises(jsonschema.ValidationError):
                    jsonschema.validate(yaml.safe_load(policy_of(terms)), SCHEMA)

    def test_a_promise_about_nothing(self):
        for terms, words in {
                "jobs: {partition: bacth}, can_run: true": "write `batch`",
                "jobs: {qos: gold}, can_run: true": "no QOS",
                "jobs: {account: nobody}, can_run: true": "no account",
                "jobs: all, except: {user: zed}, can_run: true": "no user",
                "jobs: {nodes: {min: 5}}, starts_within: 1h": "selects no job",
                "jobs: {user: ann}, except: {account: lab}, can_run: true": "selects no job",
                "jobs: all, outranks: {user: ann}": "among the promise's own",
                "jobs: all, holds_at_most: {gres/gpus: 1}": "have no",
                "jobs: {user: ann}, keeps_free: {node: 5}": "cannot be kept free"}.items():
            with self.subTest(terms):
                self.assertRegex(self.complaint(policy_of(terms)),
                                 r"sverify.yaml:3: error: .*" + re.escape(words))

    def test_the_file_as_a_whole(self):
        bomb = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}x]\n"
                                            for n in range(12))
        promise = "  - {name: p, jobs: all, can_run: true}\n"
        for policy, words in {
                "": "not a policy", "version: 2\n": "version 1", "promises: []\n": "`version`",
                "version: 1\nversion: 1\n": ":2: .*twice", "version: 1\naccept: [\n": "valid YAML",
                "version: 1\n---\nversion: 1\n": "second", bomb: "expands too far",
                "version: 1\npromises:\n" + promise * 2: ":4: .*earlier promise",
                "version: 1\npromises:\n" + promise.replace(": p", ": idle"): "built-in",
                "version: 1\naccept:\n  - {id: x}\n": ":3: .*`reason`",
                "version: 1\naccept: [{id: x, reason: y, until: 2027-02-30}]\n": "date"}.items():
            with self.subTest(policy[:60]):
                self.assertRegex(self.complaint(policy), words)

    def test_a_file_saved_on_windows(self):
        text = "\ufeff" + policy_of("jobs: all, can_run: true").replace("\n", "\r\n")
        report = self.json("check", self.site(PLAIN, policy=text.encode()), "--property", "p")
        self.assertEqual(report["results"][0]["verdict"], "proved")


class Workload(CommandTest):
    def starvation(self, conf, workload, status=0):
        site = self.site(conf, policy=f"version: 1\nworkload: {workload}\n")
        return self.json("check", site, "--property", "starvation", status=status)["results"][0]

    def test_it_narrows_the_proof_and_is_listed(self):
        conf = PLAIN.replace("MaxTime=60", "MaxTime=5-0")
        self.assertEqual(self.starvation(conf, "{}", status=1)["verdict"], "violated")
        result = self.starvation(conf, "{max_time: 12h}")
        self.assertEqual(result["verdict"], "proved")
        self.assertIn("max-time: no job has a time limit above 12 hours", result["assumptions"])

    def test_a_default_assumption_can_be_lifted(self):
        self.assertIn("no-owner-flags", str(self.starvation(PLAIN, "{}")["assumptions"]))
        result = self.starvation(PLAIN, "{lift: no-owner-flags}", status=(0, 1))
        self.assertNotIn("no-owner-flags", str(result["assumptions"]))


class Accept(CommandTest):
    SITE = ROOT / "examples/grpnodes"

    def check(self, entries, *words, status=0):
        policy = self.folder({"policy.yaml": "version: 1\n" + entries}) / "policy.yaml"
        return self.sverify("check", self.SITE, "--policy", policy, "--format", "json", *words,
                            status=status)

    def test_the_printed_entries_accept_today_s_findings(self):
        reason = 'see "ticket": #7 & [more]'
        entries = self.sverify("check", self.SITE, "--accept-current", reason).stdout
        result = self.check(entries, "--fail-on", "warning")
        self.assertEqual(result.stderr, "")
        self.assertEqual(json.loads(result.stdout)["findings"][0]["accepted"], reason)

    def test_an_entry_ends(self):
        entry = "accept:\n  - {id: starvation-group-limit-ga, reason: known, until: %s}\n"
        self.check(entry % "2999-01-01")
        self.assertRegex(self.check(entry % "2020-01-01", status=1).stderr,
                         "policy.yaml:3: warning: .*ended on 2020-01-01")

    def test_an_entry_is_stale_only_if_everything_was_checked(self):
        entry = "accept:\n  - {id: idle-gone, reason: known}\n"
        self.assertRegex(self.check(entry, status=1).stderr, ":3: warning: there is no finding")
        self.assertEqual(self.check(entry, "--property", "limits").stderr, "")


if __name__ == "__main__":
    unittest.main()
