#include <catch2/catch.hpp>
#include <random>

#include "formats/trace_file.h"

namespace sverify {
namespace {

using Catch::Contains;
using Pair = std::pair<std::string, std::string>;

Trace trace_of(const std::string& text) { return read_trace({"t.yaml", "t.yaml", text}); }

TEST_CASE("every spelling of a flag reads as its usual one") {
  const auto [typed, usual] = GENERATE(values<Pair>({
      {"--nodes 4 --time=1:00:00", "-N4 -t 60"},
      {"-N 2-4 -t1-12", "-N2-4 -t 1-12:00:00"},
      {"-t 0:61", "-t 2"},
      {"-t 0", "-t UNLIMITED"},
      {"--mem 4gb", "--mem=4G"},
      {"--mem-per-cpu=1500k", "--mem-per-cpu=2"},
      {"--part=a,b -A Lab", "-p a,b -A lab"},
      {"--gres gpu --gres=gpu:2080ti,tmp:1k", "--gres=gpu:2080ti:1,tmp:1024"},
      {"--gpus-per-node=a100:2", "--gres=gpu:a100:2"},
      {"-G3 --hint=nomultithread", "--threads-per-core=1 --gpus=3"},
      {"-C \"[a|b]\" -w n1,n2,n1", "-C '[a|b]' -w 'n[1-2]'"},
      {"-L x,y:2,x", "-L x:2,y:2"},
      {"-Hsc2", "-c2 --oversubscribe --hold"},
      {"--nice --begin=now+2hours", "--nice=100 --begin=now+7200"},
      {"-d afterok:1:2,3", "-d afterok:1,afterok:2,afterany:3"},
      {"-a 0-6:2,9,10%3", "--array=0-6:2,9-10%3"},
      {"-J 'my job' -o out --mail-type ALL --wrap='sleep 1' -k --pty", ""},
  }));
  CHECK(to_flags(parse_flags(typed)) == usual);
  CHECK(parse_flags(usual) == parse_flags(typed));
}

TEST_CASE("a flag that is malformed or not modelled is named") {
  const auto [typed, message] = GENERATE(values<Pair>({
      {"--spread-job", "'--spread-job' is not modelled"},
      {"-N1 -O", "'-O' is not modelled"},
      {"--wait", "'--wait' is not modelled"},
      {"--partiton=a", "write --partition"},
      {"--mem=1.5G", "--mem cannot be '1.5G'"},
      {"-N4-2", "smaller count first"},
      {"-n99999999999999999999", "whole number"},
      {"-n2000000000 -c60000", "too large"},
      {"-t", "-t has no value"},
      {"--hold=1", "takes no value"},
      {"-C 'a", "not closed"},
      {"-N1 job.sh", "'job.sh' is not a flag"},
      {"--mem=1 --mem-per-cpu=1", "exclude each other"},
      {"--begin=16:00", "now+600"},
      {"-d aftercorr:1", "are modelled"},
      {"--array=0-4000000,0-4000000", "an array may have"},
  }));
  CHECK_THROWS_WITH(parse_flags(typed, "t.yaml", 7),
                    Contains("t.yaml:7: error") && Contains(message));
}

TEST_CASE("random flags survive writing and reading") {
  const std::vector<std::string> flags = {"-p a,b",
                                          "-A x",
                                          "-q y",
                                          "--reservation=r",
                                          "-t 5",
                                          "-t 2-0",
                                          "--time-min=3",
                                          "-N2",
                                          "-N1-3",
                                          "-n7",
                                          "--ntasks-per-node=2",
                                          "--ntasks-per-core=1",
                                          "--cpus-per-gpu=2",
                                          "--mincpus=3",
                                          "--threads-per-core=1",
                                          "--mem=0",
                                          "--mem=2048",
                                          "--gres=gpu:a:2,b",
                                          "-G t:4",
                                          "--gpus-per-task=1",
                                          "--gres-flags=disable-binding",
                                          "-L l:3",
                                          "-C \"it's&(a|b)\"",
                                          "-w n[08-11]",
                                          "-x m3,m1",
                                          "--exclusive",
                                          "--exclusive=user",
                                          "-s",
                                          "--requeue",
                                          "--no-requeue",
                                          "--nice=-4",
                                          "-H",
                                          "-b now+9",
                                          "-d singleton,after:2",
                                          "-a 1,2,4,6,7%2"};
  std::mt19937 random(4);
  Trace trace{.until = 9,
              .property = "idle",
              .victim = "null",
              .culprits = {"a: \"b\"\n#0"},
              .loop = Loop{1, 2, {"null"}}};
  for (int index = 0; index < 300; ++index) {
    std::string typed;
    for (auto count = random() % 9; count > 0; --count)
      typed += " " + flags[random() % flags.size()];
    trace.jobs.push_back({index == 0 ? "null" : "a: \"b\"\n#" + std::to_string(index - 1), index,
                          "~", 5, index + 3, parse_flags(typed)});
    if (trace.jobs.back().request.array.empty())
      trace.jobs.back().request.command = static_cast<Command>(index % 3);
  }
  const Trace again = trace_of(write_trace(trace));
  REQUIRE(again.jobs.size() == trace.jobs.size());
  for (std::size_t index = 0; index < trace.jobs.size(); ++index) {
    INFO(to_flags(trace.jobs[index].request));
    CHECK(again.jobs[index].request == trace.jobs[index].request);
    CHECK(again.jobs[index].name == trace.jobs[index].name);
  }
  CHECK(write_trace(again) == write_trace(trace));
  CHECK(again.loop.value().period == 2);
}

TEST_CASE("a trace is written with one job a line, in order of submission") {
  const Trace trace = trace_of(
      "\xEF\xBB\xBFjobs:\r\n- {name: b, at: 010, user: u, runtime: ~, srun: &f -N2}\r\n\r\n- name: "
      "a\r\n  at: 0\r\n  user: u\r\n  sbatch: *f\r\nuntil: 60\r\n");
  CHECK(write_trace(trace) ==
        "until: 60\njobs:\n  - {name: a, at: 0, user: u, sbatch: \"-N2\"}\n  - {name: b, at: 10, "
        "user: u, srun: \"-N2\"}\n");
}

TEST_CASE("a bad trace is refused at its line") {
  const std::string top = "until: 9\njobs:\n";
  const std::string job = "- {name: a, at: 1, user: u";
  const auto [text, message] = GENERATE_REF(values<Pair>({
      {"", "holds no trace"},
      {",", "t.yaml"},
      {"jobs: []\n", ":1: error: the trace has no `until`"},
      {"until: 1\nuntil: 2\n", ":2: error: `until` is given twice"},
      {"until: 1h\n", ":1: error: `until` cannot be '1h'"},
      {"until: 1\n---\nuntil: 2\n", "second trace"},
      {"until: 1\nvictim: x\n", ":2: error: there is no job 'x'"},
      {top + job + ", runtme: 4}\n", ":3: error: unknown key 'runtme'; write `runtime`"},
      {top + "- {name: a, user: u}\n", ":3: error: the job has no `at`"},
      {top + job + "}\n" + job + "}\n", ":4: error: the name 'a' is taken by the job on line 3"},
      {top + job + ", cancel: 0}\n", "cancelled before"},
      {top + job + ", sbatch: -N1, srun: -N1}\n", "more than one of"},
      {top + job + ", sbatch: [-N1]}\n", "one quoted string"},
      {top + job + ", sbatch: --switches=1}\n", ":3: error: the flag '--switches'"},
      {top + job + ", sbatch: --array=0-2000000}\n", "more than 1000000 jobs"},
      {top + "- &j {name: a, at: 1, user: u}\n- *j\n", ":4: error: an alias"},
      {top + job + "\n", "each bracket"},
      {top + "- " + std::string(5000, '['), "t.yaml"},
  }));
  CHECK_THROWS_WITH(trace_of(text), Contains(message));
}

const std::string kHistory =
    "JobID|JobName|User|Account|Partition|Submit|Eligible|Start|End|Timelimit|State|ReqTRES|"
    "AllocTRES\n"
    "1|a|b|ann|lab|cpu|2026-01-05T10:00:00|2026-01-05T10:00:00|2026-01-05T10:05:00|2026-01-05T10:"
    "15:00|00:30:00|COMPLETED|cpu=3,mem=6000M,node=3|cpu=96,gres/gpu=3,mem=187.50G,node=3\n"
    "1.batch|batch||lab||2026-01-05T10:05:00|2026-01-05T10:05:00|2026-01-05T10:05:00|2026-01-05T10:"
    "15:00||COMPLETED||cpu=32\n"
    "2|b|bob|lab|gpu|2026-01-05T10:01:00|2026-01-05T10:03:00|2026-01-05T10:03:00|2026-01-05T10:04:"
    "00|1-00:00:00|REQUEUED|cpu=2,gres/gpu=2,mem=1G,node=1|cpu=2,gres/gpu:a100=2,gres/"
    "gpu=2,mem=1G,node=1\n"
    "2|b|bob|lab|gpu|2026-01-05T10:04:00|2026-01-05T10:06:00|2026-01-05T10:10:00|2026-01-05T11:00:"
    "00|1-00:00:00|FAILED|cpu=2,gres/gpu=2,mem=1G,node=1|cpu=2,gres/gpu=2,mem=1G,node=1\n"
    "3|c|bob|lab|cpu|2026-01-05T10:02:00|2026-01-05T10:02:00|None|2026-01-05T10:09:00|Partition_"
    "Limit|CANCELLED by 7|cpu=64,license/x=1,mem=6400M,node=1|\n"
    "4_[2-5%2]|d|bob|lab|cpu|2026-01-05T10:08:00|Unknown|Unknown|Unknown|UNLIMITED|PENDING|cpu=1,"
    "node=1|\n";

TEST_CASE("sacct history becomes a trace, however it was saved") {
  const std::string expected =
      "until: 3600\njobs:\n"
      "  - {name: 1, at: 0, user: ann, runtime: 600, sbatch: \"-p cpu -A lab -N3 -n96 "
      "--mem-per-cpu=2000 -t 30\"}\n"
      "  - {name: 2, at: 60, user: bob, runtime: 3000, sbatch: \"-p gpu -A lab -N1 -n2 --mem=1G "
      "--gres=gpu:2 -t 1-00:00:00 --begin=now+120\"}\n"
      "  - {name: 3, at: 120, user: bob, cancel: 540, sbatch: \"-p cpu -A lab -n64 "
      "--mem-per-cpu=100 -L x:1\"}\n"
      "  - {name: 4, at: 480, user: bob, sbatch: \"-p cpu -A lab -N1 -n1 -t UNLIMITED --hold "
      "--array=2-5%2\"}\n";
  const auto with = [](std::string text, const std::string& from, const std::string& to) {
    for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
      text.replace(at, from.size(), to);
    return text;
  };
  const std::string plain = with(kHistory, "|a|b|", "|a|");
  for (const std::string& text :
       {kHistory, with(kHistory, "\n", "|\r\n\r\n"), with(plain, "|", ";"),
        with(plain, "JobID|", "JOBID|"),
        "\xEF\xBB\xBF$ sacct -P -o JobID,User\n" + plain + "[root@head ~]$ "}) {
    CHECK(write_trace(trace_of(text)) == expected);
  }
}

TEST_CASE("history that cannot be a trace says what to save") {
  CHECK_THROWS_WITH(trace_of("JobID|JobName|AllocCPUS|State\n1|a|8|COMPLETED\n"),
                    Contains("lacks the columns User, Submit") && Contains("sacct -a -X"));
  CHECK_THROWS_WITH(trace_of("JobID      User\n------ -----\n"), Contains("fixed-width"));
  CHECK_THROWS_WITH(trace_of(kHistory + "5|x\n"), Contains("t.yaml:8: error: the row has 2 cells"));
  CHECK_THROWS_WITH(trace_of(kHistory + "5|x|u|a|p|Monday|||||PENDING|cpu=1|\n"),
                    Contains("the submit column cannot be 'Monday'"));
  CHECK_THROWS_WITH(trace_of(kHistory + "5|x|u|a|p|2026-01-05T10:00:00|||||PENDING|cpu=nan|\n"),
                    Contains("the reqtres column"));
}

}  // namespace
}  // namespace sverify
