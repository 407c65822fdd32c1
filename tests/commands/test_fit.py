"""`fit`: what is free, and what becomes of a new job."""

import json
import re
import shutil
import textwrap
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


def own_partitions(names, shape):
    """Lines of slurm.conf for nodes that each have a partition of their own name."""
    return "".join(f"NodeName={name} {shape}\nPartitionName={name} Nodes={name}\n"
                   for name in names.split())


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

    def test_without_the_nodes_their_jobs_still_hold_gpus(self):
        for jobs in ("job", "job.details"):
            names = (f"scontrol-show-{jobs}.txt", "scontrol-show-partition.txt")
            folder = self.folder({name: (SAMPLES[0] / name).read_bytes() for name in names})
            self.assertEqual(by_name(self.json("fit", folder))["ga2"]["free"]["gpus"], 0)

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

    def test_text_as_people_paste_it(self):
        def broken(text, width):
            return "".join(line[at:at + width] + "\n" for line in text.splitlines()
                           for at in range(0, len(line), width))

        def figures(text):
            return [(entry["name"], entry["free"], entry["usable"])
                    for entry in self.json("fit", self.pasted(text))["nodes"]]

        text = (SAMPLES[0] / "scontrol-show-node.txt").read_text()
        lines = (SAMPLES[0] / "scontrol-show-node.oneliner.txt").read_text()
        forms = {
            "mail": re.sub("(?m)^", "> > ", text),
            "web page": text.replace(" ", "\xa0"),
            "chat": " ".join(text.split()),
            "narrow terminal": broken(text, 60),
            "terminal, with -o": broken(lines, 80),
            "wrapped": "\n".join(textwrap.fill(line, 72, break_long_words=False,
                                               break_on_hyphens=False)
                                 for line in lines.splitlines()),
            "wrapped in OS": text.replace("OS=Linux", "OS=Linux 6.1 #1 SMP Wed\nApr 22"),
            "colours": re.sub("NodeName|AllocTRES", "\x1b[01;31m\x1b[K\\g<0>\x1b[m\x1b[K", text),
            "grep": "\n".join(re.findall(".*(?:NodeName|State=|TRES).*", text)),
        }
        clean = figures(text)
        self.assertEqual(len(clean), 9)
        for name, form in forms.items():
            self.assertEqual(figures(form), clean, name)
        nodes = self.pasted("\n".join(re.findall(".*(?:NodeName|TRES).*", text)))
        report = self.json("fit", nodes, "--", "--gres=gpu:v100:1")
        self.assertEqual(fitting(report), ["gv1"])
        self.assertIn("which nodes are down", " ".join(report["not_seen"]))

    def test_shared_gpus_as_releases_since_23_11_show_them(self):
        text = node("a", 2, 2000).replace(
            "Gres=gpu:t4:4", "Gres=gpu:t4:4,shard:t4:16 "
                             "GresUsed=gpu:t4:0(IDX:N/A),shard:t4:5(0/4,4/4,0/4,1/4)")
        self.assertEqual(self.json("fit", self.pasted(text))["nodes"][0]["free"]["gpus"], 2)

    def test_a_record_that_is_cut_short(self):
        last = node("b", 4, 8000, 4)
        nodes = self.pasted(node("a", 16), last[:last.index("RealMemory")])
        self.assertRegex(self.refused("fit", nodes), r"nodes.txt:10: .*node b has no RealMemory")

    def test_gpus_whose_use_is_not_shown_are_not_promised(self):
        busy = node("a", 4, 8000, 4)
        for text in (busy[:busy.index("AllocTRES")], re.sub(r",gres/gpu=\d", "", busy)):
            report = self.json("fit", self.pasted(text), "--", "--gres=gpu:1")
            self.assertEqual((report["starts"], fitting(report)), ("later", []))
            self.assertIn("count as taken", " ".join(report["assumed"]))

    def test_what_nodes_cannot_show_is_no_ground_for_refusal(self):
        report = self.json("fit", self.pasted(node("a")), "--", "-L", "mat", "--reservation=talk")
        self.assertEqual(report["starts"], "now")
        self.assertRegex(" ".join(report["assumed"]), "licences.*reservation talk")

    def test_nodes_that_take_no_job_now(self):
        nodes = self.pasted(node("a", state="IDLE+RESERVED", more="ReservationName=talk"),
                            node("b", state="IDLE+CLOUD+POWERING_DOWN", more=""),
                            node("c", state="IDLE+COMPLETING", more=""))
        self.assertEqual(fitting(self.json("fit", nodes, "--", "-c1")), ["c"])
        self.assertIn("completing", self.sverify("fit", nodes, "--", "-c1").stdout)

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

    def agrees(self, slurm_conf, scontrol, running, probes, visits=(), files=None):
        """Slurm starts each of `probes` or not, as given, and as `fit` said. Gives the snapshot.

        None stands for a job that never starts.
        """
        jobs = [(1, "ann", flags) for flags in running] + [(101, "bob", flags) for flags in probes]
        case = self.folder({
            **(files or {}),
            "slurm.conf": "ClusterName=lab\nSlurmctldHost=head\nSelectType=select/cons_tres\n"
                          "SelectTypeParameters=CR_Core_Memory\nDefMemPerCPU=1000\n"
                          + textwrap.dedent(slurm_conf),
            "scontrol.txt": "".join(f"create reservation {line}\n" for line in scontrol),
            "trace.yaml": "until: 140\njobs:\n" + "".join(
                f"  - {{name: j{index}, at: {at}, user: {user}, sbatch: '{flags}'}}\n"
                for index, (at, user, flags) in enumerate(jobs))})
        out, run = self.in_lab(case, *visits, (100, "root", "sverify snapshot snap"))
        for (flags, starts), job in zip(probes.items(), run["jobs"][len(running):]):
            said = self.json("fit", out / "snap", "--user", "bob", "--", *flags.split())["starts"]
            expected = "now" if starts else "later" if starts is False else "never"
            self.assertEqual((job["start"] is not None, said), (bool(starts), expected), flags)
        return out / "snap"

    def test_reservations_of_every_kind(self):
        now, soon = "StartTime=now Duration=600", "StartTime=now+3600 Duration=60"
        snapshot = self.agrees("""
            Licenses=mat:2,abq:2
            NodeName=n1,cores,magnet,daily,floating CPUs=4 RealMemory=8000
            PartitionName=main Nodes=n1 Default=YES
            PartitionName=cores Nodes=cores
            PartitionName=magnet Nodes=magnet
            PartitionName=daily Nodes=daily
            PartitionName=floating Nodes=floating
            """, [
            f"ReservationName=own {now} Users=bob Flags=LICENSE_ONLY Licenses=abq:2",
            f"ReservationName=lic {soon} Users=root Flags=LICENSE_ONLY Licenses=mat:2",
            f"ReservationName=half {now} Users=ann Nodes=cores CoreCnt=2",
            f"ReservationName=mag {now} Users=bob Flags=MAGNETIC Nodes=magnet",
            f"ReservationName=day {soon} Users=root Flags=DAILY Nodes=daily",
            f"ReservationName=float {soon} Users=root Flags=TIME_FLOAT Nodes=floating",
        ], ["-p cores --reservation=half -c2 -t 60"] * 2, {
            "-L abq:1 -t 30": False, "-L abq:1 --reservation=own -t 30": True,
            "-L mat:1 -t 120": False, "-L mat:1 -t 30": True, "-p magnet -t 10": True,
            "-p daily -t 2-0": False, "-p floating -t 120": False})

        def fit(flags, user="bob"):
            return self.json("fit", snapshot, "--user", user, "--", *flags.split())

        self.assertIn("kept for reservation lic", fit("-L mat:1 -t 120")["message"])
        self.assertEqual(fit("-p magnet -t 10", "ann")["cause"], "reservation")
        self.assertRegex(fit("-p daily -t 120")["earliest_start"], "T02:0")
        self.assertIsNone(fit("-p daily -t 2-0")["earliest_start"])
        self.assertIsNone(fit("-p floating -t 120")["earliest_start"])
        self.assertEqual(fit("-p cores --reservation=half -t 5")["cause"], "refused")
        second = self.json("why", 2, snapshot)
        self.assertEqual((second["cause"], second["blockers"]), ("busy", [1]))
        self.assertRegex(second["earliest_start"], "T01:00")

        # A snapshot that does not name the nodes of the cores.
        saved = snapshot / "scontrol-show-reservation.txt"
        saved.write_text(saved.read_text().replace("NodeName=cores ", ""))
        second = self.json("why", 2, snapshot)
        self.assertEqual((second["starts"], second["cause"]), ("later", "unexplained"))
        self.assertIn("cores of reservation half", " ".join(second["not_seen"]))

    def test_reservations_of_cores_and_for_groups(self):
        now, soon = "StartTime=now Duration=600", "StartTime=now+3600 Duration=60"
        ask = "sverify fit --format json --user {0} -- {1} > {0}{2}".format
        snapshot = self.agrees(own_partitions("a b c d e f", "CPUs=8 RealMemory=16000") + """
            NodeName=g CPUs=8 RealMemory=16000
            PartitionName=g Nodes=g AllowGroups=lab Default=YES
            """, [
            *(f"ReservationName={node} {when} Users={user} PartitionName={node} Nodes={node} "
              "CoreCnt=2" for node, when, user in (("a", now, "ann"), ("b", now, "ann"),
                                                   ("c", now, "bob"), ("d", soon, "ann"),
                                                   ("e", soon, "ann"))),
            f"ReservationName=f {now} Groups=lab Nodes=f",
        ], ["-p b --reservation=b -c2 -t 60", "-p b -c4 -t 60"], {
            "-p a -c6 -t 10": True, "-p b -c2 -t 10": True, "-p c --reservation=c -c2 -t 10": True,
            "-p d -c6 -t 200": True, "-p e -c7 -t 200": False, "-p f --reservation=f -t 10": True,
            "-p c --reservation=c -c3 -t 10": None},
            [(90, "bob", ask(user, flags, index)) for user in ("ann", "bob")
             for index, flags in enumerate(("-p f --reservation=f", "-p g"))],
            {"groups.txt": "lab bob\n"})
        self.assertEqual([json.loads((snapshot.parent / name).read_text())["cause"]
                          for name in ("ann0", "ann1", "bob0", "bob1")],
                         ["refused", "refused", "none", "none"])
        self.assertEqual([entry["usable"]["cpus"] for entry in self.json("fit", snapshot)["nodes"]],
                         [6, 2, 6, 8, 8, 0, 8])

        def fit(flags):
            return self.json("fit", snapshot, "--user", "bob", "--", *flags.split())

        self.assertIn("only for group lab", fit("-p f --reservation=f")["assumed"][0])
        wide = fit("-p a -c7 -t 10")
        self.assertEqual((wide["cause"], wide["earliest_start"][11:16]), ("reservation", "10:00"))
        third = fit("-p b -c3 -t 10")
        self.assertEqual((third["cause"], third["blockers"]), ("busy", [2]))

    def test_gpus_that_are_shared(self):
        cpus = "CPUs=8 RealMemory=16000"
        snapshot = self.agrees(
            "GresTypes=gpu,shard,mps\n" + own_partitions("a b c d", f"{cpus} Gres=gpu:t4:2,shard:8")
            + own_partitions("m", f"{cpus} Gres=gpu:t4:2,mps:200")
            + own_partitions("untyped", f"{cpus} Gres=gpu:2,shard:8"), [],
            ["-p a --gres=shard:1 -t 20", "-p a --gres=shard:1 -t 40",
             *["-p b --gres=shard:1 -t 20", "-p c --gres=shard:3 -t 20"] * 2,
             "-p d --gres=shard:1 -t 20", "-p d --gres=gpu:1 -t 20", "-p m --gres=mps:30 -t 20",
             "-p untyped --gres=shard:1 -t 20"], {
                "-p a --gres=gpu:2 -t 10": False, "-p b --gres=gpu:1 -t 10": True,
                "-p c --gres=shard:2 -t 10": False, "-p d --gres=shard:3 -t 10": True,
                "-p m --gres=gpu:2 -t 10": False, "-p untyped --gres=gpu:2 -t 10": True,
                "-p a --gres=shard:5 -t 10": None},
            files={"gres.conf": """
                NodeName=a,b,c,d,m Name=gpu Type=t4 File=/dev/nvidia[0-1]
                NodeName=untyped Name=gpu File=/dev/nvidia[0-1]
                NodeName=a,b,c,d,untyped Name=shard Count=8
                NodeName=m Name=mps Count=200
                """})
        nodes = self.folder({"nodes": (snapshot / "scontrol-show-node.txt").read_bytes()})
        for site in (snapshot, nodes):
            report = self.json("fit", site)
            self.assertEqual([entry["free"]["gpus"] for entry in report["nodes"]],
                             [1, 1, 0, 0, 1, 2])
            self.assertEqual(report["held_by_no_job"], [])
        both = self.json("fit", snapshot, "--", "-p", "a", "--gres=gpu:2")
        self.assertRegex(both["earliest_start"], "T00:40")

    def test_only_cores_that_a_node_names_are_withheld(self):
        shape = "CPUs=8 RealMemory=16000 Gres=gpu:2"
        snapshot = self.agrees(
            "GresTypes=gpu\n" + own_partitions("counted full", f"{shape} CoreSpecCount=1")
            + own_partitions("named", f"{shape} CpuSpecList=0"), [],
            ["-p counted -c7 -t 60", "-p named -c7 -t 60", *["-p full -c4 -t 60"] * 2],
            {f"-p {name} --gres=gpu:1 -t 10": name == "counted"
             for name in ("counted", "full", "named")})
        self.assertEqual([entry["stranded_gpus"] for entry in self.json("fit", snapshot)["nodes"]],
                         [0, 2, 2])

    def test_a_new_job_goes_before_one_that_an_operator_put_last(self):
        self.agrees("""
            NodeName=n[1-2] CPUs=1 RealMemory=8000
            PartitionName=main Nodes=ALL Default=YES
            """, [], ["-t 30", "-N2 -t 10"], {"-t 60": True},
            [(50, "root", "scontrol update JobId=2 Priority=5")])

    def test_what_looks_taken_or_free_and_is_not(self):
        snapshot = self.agrees("""
            GresTypes=gpu,shard
            NodeName=paused CPUs=4 RealMemory=8000
            NodeName=shared,tight CPUs=4 RealMemory=8000 Gres=gpu:2
            NodeName=shards CPUs=4 RealMemory=8000 Gres=gpu:2,shard:4
            PartitionName=paused Nodes=paused Default=YES
            PartitionName=shared Nodes=shared OverSubscribe=FORCE:2
            PartitionName=tight Nodes=tight
            PartitionName=shards Nodes=shards
            """, [], ["-c4 -t 60", "-p shared -c4 -t 60", "-p tight --mem=7200 -t 60",
                      "-p shards --gres=gpu:2 -t 60"], {
            "-c2 -t 10": True, "-p shared --gres=gpu:1 -t 10": True,
            "-p tight --gres=gpu:1 --mem=500 -t 10": True},
            [(50, "root", "scontrol suspend 1")])
        self.assertEqual(self.json("fit", snapshot)["stranded"], {"gpus": 0, "jobs": []})
        self.assertEqual(
            self.json("fit", snapshot, "--", "-p", "shards", "--gres=shard:1")["starts"], "later")


if __name__ == "__main__":
    unittest.main()
