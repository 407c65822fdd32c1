"""`fit`: what is free, and what becomes of a new job."""

import shutil
import unittest

from support import ROOT, SHARED, CommandTest, needs_shared, needs_slurm

SAMPLES = [ROOT / "tests/samples" / release for release in ("22.05", "26.05")]


def node(name, cpus=0, memory=0, gpus=0, state="MIXED", more="Partitions=main"):
    """As `scontrol show node` prints one with 16 CPUs, 64000M and 4 GPUs."""
    return (f"NodeName={name} CoresPerSocket=8\n   CPUAlloc={cpus} CPUTot=16\n   Gres=gpu:t4:4\n"
            f"   RealMemory=64000 AllocMem={memory} Sockets=2 Boards=1\n"
            f"   State={state} ThreadsPerCore=1\n"
            "   CfgTRES=cpu=16,mem=64000M,gres/gpu=4\n"
            f"   AllocTRES=cpu={cpus},mem={memory}M,gres/gpu={gpus}\n   {more}\n\n")


def by_name(report):
    return {entry["name"]: entry for entry in report["nodes"]}


def fitting(report):
    return [entry["name"] for entry in report["nodes"] if entry["fits"]]


class Samples(CommandTest):
    def fit(self, user, flags, sample=SAMPLES[0]):
        return self.json("fit", sample, "--user", user, "--", *flags.split())

    def test_what_is_free(self):
        for sample in SAMPLES:
            report = self.json("fit", sample)
            nodes = by_name(report)
            self.assertEqual(nodes["ga1"]["free"], {"cpus": 20, "memory_mb": 488000, "gpus": 1})
            self.assertEqual([nodes["c06"][key]["cpus"] for key in ("free", "usable")], [32, 0])
            self.assertIn("bad disk", nodes["c06"]["obstacle"])
            self.assertEqual(nodes["c04"]["planned_for"], 15)
            self.assertEqual(report["held_by_no_job"], [])

    def test_the_same_job_for_two_users(self):
        for sample in SAMPLES:
            report = self.fit("bob", "-p gpu --gres=gpu:a100:1 -t 60", sample)
            self.assertEqual((report["starts"], report["start"]["nodes"]), ("now", ["ga1"]))
            self.assertEqual(fitting(report), ["ga1"])
            report = self.fit("erin", "-c2 -t 30", sample)
            self.assertEqual(report["starts"], "now")
            report = self.fit("carol", "-c2 -t 30", sample)
            self.assertEqual((report["starts"], report["cause"]), ("later", "limit"))

    def test_a_suggestion_starts_now(self):
        report = self.fit("erin", "-c31 -t 60")
        self.assertEqual(report["starts"], "later")
        self.assertTrue(report["suggestions"])
        for suggestion in report["suggestions"]:
            self.assertEqual(self.fit("erin", suggestion["sbatch"])["starts"], "now", suggestion)

    def test_a_job_that_is_refused(self):
        report = self.fit("erin", "-p gpu --gres=gpu:9")
        self.assertEqual((report["starts"], report["cause"], fitting(report)),
                         ("never", "refused", []))

    def test_bad_usage(self):
        self.assertIn("write erin", self.refused("fit", SAMPLES[0], "--user", "erim"))
        self.assertIn("--frob", self.refused("fit", SAMPLES[0], "--", "--frob"))

    def test_what_no_job_holds_is_named_and_not_given_away(self):
        folder = self.folder()
        for name in ("config", "node", "partition", "job.details", "assoc_mgr"):
            shutil.copy(SAMPLES[0] / f"scontrol-show-{name}.txt", folder)
        jobs = folder / "scontrol-show-job.details.txt"
        jobs.write_text("JobId=".join(record for record in jobs.read_text().split("JobId=")
                                      if not record.startswith("7 ")))
        self.assertEqual(self.json("fit", folder)["held_by_no_job"],
                         [{"name": "ga1", "cpus": 12, "memory_mb": 24000, "gpus": 3}])
        self.assertEqual(self.fit("bob", "-p gpu --gres=gpu:2 -t 5", folder)["starts"], "later")


class PastedNodes(CommandTest):
    def pasted(self, *nodes):
        return self.folder({"nodes.txt": "".join(nodes)}) / "nodes.txt"

    def test_free_usable_and_stranded(self):
        nodes = self.pasted(node("a", 16, 1000, 1), node("b", 2, 64000, 2), node("c", 4, 8000, 1),
                            node("d", state="IDLE+DRAIN"), node("e", state="IDLE+RESERVED"))
        report = self.json("fit", nodes)
        self.assertEqual([entry["free"]["gpus"] for entry in report["nodes"]], [3, 2, 3, 4, 4])
        self.assertEqual([entry["usable"]["gpus"] for entry in report["nodes"]], [0, 0, 3, 0, 0])
        self.assertEqual(report["stranded"]["gpus"], 5)
        self.assertEqual(report["held_by_no_job"], [])
        self.assertTrue(report["not_seen"])
        report = self.json("fit", nodes, "--", "--gres=gpu:2", "-c4")
        self.assertEqual((report["starts"], fitting(report)), ("now", ["c"]))
        report = self.json("fit", nodes, "--", "--gres=gpu:4", "--mem=8G")
        self.assertEqual((report["starts"], report["earliest_start"]), ("later", None))

    def test_nodes_that_name_no_partition(self):
        report = self.json("fit", self.pasted(node("a", 12, more=""), node("b", 4, more="")),
                           "--", "-c8")
        self.assertEqual(fitting(report), ["b"])

    def test_many_nodes_fit_one_screen_and_a_reason_stays_text(self):
        nodes = self.pasted(*(node(f"n{index}", index % 16, index * 100) for index in range(400)),
                            node("x", state="DOWN", more="Reason=\x1b[2Jgone"))
        self.assertLess(len(self.sverify("fit", nodes).stdout.splitlines()), 70)
        text = self.sverify("fit", nodes, "--all").stdout
        self.assertIn("n399", text)
        self.assertIn(r"\x1b[2Jgone", text)
        self.assertNotIn("\x1b", text)

    @needs_shared
    def test_a_real_dump_of_an_old_release(self):
        report = self.json("fit", SHARED / "sites/mila-dump", "--", "-c4", "--mem=16G")
        self.assertEqual(report["nodes"][0]["free"], {"cpus": 46, "memory_mb": 189643, "gpus": 0})
        self.assertEqual(report["starts"], "now")
        self.assertRegex(" ".join(report["not_seen"]), "jobs")


@needs_slurm
class RealSlurm(CommandTest):
    def test_slurm_does_what_fit_says_on_the_live_cluster(self):
        case = self.site("""
            ClusterName=lab
            SlurmctldHost=head
            NodeName=n[1-2] CPUs=1
            PartitionName=main Nodes=ALL Default=YES
            """, trace="""
            until: 200
            jobs:
              - {name: first, at: 0, user: ann, sbatch: "-t 60"}
              - {name: wide, at: 5, user: ann, sbatch: "-N2 -t 60"}
              - {name: long, at: 101, user: bob, sbatch: "-t 90"}
              - {name: short, at: 101, user: bob, sbatch: "-t 30"}
            """)
        out, run = self.in_lab(
            case, (100, "bob", "sverify fit -- -t 90 > long; sverify fit -- -t 30 > short"))
        self.assertRegex((out / "long").read_text(), r"(?s)would wait.*planned.*job\s+2")
        self.assertIn("would start now on n2", (out / "short").read_text())
        self.assertIsNone(run["jobs"][2]["start"])
        self.assertLessEqual(run["jobs"][3]["start"], 131)


if __name__ == "__main__":
    unittest.main()
