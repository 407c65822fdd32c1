#include "formats/cluster_reader.h"

#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <map>
#include <random>

#include "formats/trace_file.h"

namespace sverify {
namespace {

using Catch::Contains;
using Topic = Unseen::Topic;
using Files = std::vector<TextFile>;

constexpr const char* kConfig = "scontrol-show-config.txt";
constexpr const char* kNodes = "scontrol-show-node.txt";
constexpr const char* kPartitions = "scontrol-show-partition.txt";
constexpr const char* kJobs = "scontrol-show-job.details.txt";

// Under names that say nothing of their content.
Files sample(const std::string& release, std::initializer_list<const char*> names) {
  Files files;
  for (const char* name : names) {
    files.push_back(read_text_file(fmt::format("tests/samples/{}/{}", release, name)));
    files.back().name = fmt::format("pasted-{}", files.size());
  }
  return files;
}

Cluster with_jobs(const std::string& release, const char* jobs) {
  return read_cluster(sample(release, {kConfig, kNodes, kPartitions, jobs}));
}

const LiveJob& job_of(const Cluster& cluster, const std::string& id) {
  const int index = cluster.state.find_job(id);
  REQUIRE(index != kNone);
  return cluster.state.jobs[index];
}

std::string held(const std::vector<GresRequest>& gres) {
  std::string text;
  for (const GresRequest& each : gres)
    text += fmt::format(" {}:{}:{}", each.name, each.type, each.count);
  return text;
}

std::string shares(const Cluster& cluster, const LiveJob& job) {
  std::string text;
  for (const NodeShare& share : job.shares) {
    text += fmt::format("{} {} {}{};", cluster.site.nodes->names[share.node], share.cpus,
                        share.memory, held(share.gres));
  }
  return text;
}

std::map<std::string, std::string> queue(const Cluster& cluster) {
  std::map<std::string, std::string> jobs;
  for (const LiveJob& job : cluster.state.jobs) {
    jobs[job.label] = fmt::format("{} {} {} {} {} {} {} {} {}", job.user, job.state, job.reason,
                                  job.priority.value_or(-1), job.submit, job.start, job.end,
                                  to_flags(job.request), shares(cluster, job));
  }
  return jobs;
}

std::vector<std::string> loads(const Cluster& cluster) {
  std::vector<std::string> nodes;
  for (const LiveNode& node : cluster.state.nodes) {
    nodes.push_back(fmt::format("{} {} {} {}{}", node.state, node.reason, node.cpus, node.memory,
                                held(node.gres)));
  }
  return nodes;
}

void replace(std::string& text, const std::string& old, const std::string& with) {
  REQUIRE_THAT(text, Contains(old));
  for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += with.size())
    text.replace(at, old.size(), with);
}

TEST_CASE("a whole snapshot gives the state that Slurm showed") {
  const std::string release = GENERATE("22.05", "26.05");
  const Cluster cluster = read_cluster("tests/samples/" + release);
  const auto& [site, state] = cluster;
  CHECK(state.taken == 1'767'574'801);
  CHECK(state.unseen.empty());
  CHECK(state.jobs.size() == 15);
  CHECK(site.reservations.at(1).start == 8 * kHour - 1);
  CHECK(loads(cluster).at(5) == "IDLE+DRAIN bad disk 0 0");
  CHECK(loads(cluster).at(6) == "MIXED  12 24000 gpu:a100:3");
  CHECK(state.licenses.at(0).used == 2);
  CHECK(state.fair_shares.size() == 7);

  CHECK(shares(cluster, job_of(cluster, "9")) == "gv1 4 8000 gpu:v100:1;");
  CHECK(job_of(cluster, "4").end == 7 * kHour + 699);
  CHECK(job_of(cluster, "10_3").id == 19);
  CHECK(job_of(cluster, "10_7").label == "10_[5-8]");
  CHECK(job_of(cluster, "18").request.hold);
  CHECK(state.find_job("10_9") == kNone);
  const LiveJob& wide = job_of(cluster, "15");
  CHECK(wide.request == parse_flags("-p cpu -A ml -q normal -N4 --exclusive -t 120 --requeue"));
  CHECK(wide.planned == std::vector<NodeId>{0, 1, 2, 3});
  CHECK(wide.terms.at(0).partition_factor == 5000);
  CHECK(job_of(cluster, "8").request ==
        parse_flags("-p gpu -A ml -q normal --gres=gpu:a100:4 -c16 -t 720 --requeue"));

  const auto used = [&](const std::string& qos, const std::string& user, LimitKind kind) {
    for (const LimitUse& use : cluster.state.limit_uses) {
      if (use.qos == qos && use.user == user && use.kind == kind) return use.used;
    }
    return Count{-1};
  };
  CHECK(used("gpupart", "dave", LimitKind::MaxTresPerUser) == 4);
  CHECK(used("", "carol", LimitKind::MaxJobsPerUser) == 2);
}

TEST_CASE("every form of the queue gives the same jobs") {
  const auto [release, form] = GENERATE(table<std::string, const char*>({
      {"22.05", "scontrol-show-job.txt"},
      {"22.05", "scontrol-show-job.oneliner.txt"},
      {"26.05", "scontrol-show-job.txt"},
      {"26.05", "scontrol-show-job.oneliner.txt"},
      {"26.05", "scontrol-show-job.json"},
  }));
  CAPTURE(release, form);
  CHECK(queue(with_jobs(release, form)) == queue(with_jobs(release, kJobs)));
}

TEST_CASE("squeue gives what it shows, and says what it does not") {
  const std::string release = GENERATE("22.05", "26.05");
  const Cluster full = with_jobs(release, kJobs);
  const Cluster wide = with_jobs(release, "squeue-all-fields.txt");
  const Cluster plain = read_cluster(
      sample(release, {kNodes, kPartitions, "squeue.txt", "squeue-l.txt", "squeue-start.txt"}));
  CHECK(plain.state.taken == full.state.taken);
  CHECK(plain.state.lacks(Topic::Demand));
  for (const Cluster* cluster : {&wide, &plain}) {
    CHECK(cluster->state.jobs.size() == full.state.jobs.size());
    for (const LiveJob& job : full.state.jobs) {
      const LiveJob& other = job_of(*cluster, job.label);
      CHECK(std::tie(other.user, other.reason, other.start, other.end, other.planned) ==
            std::tie(job.user, job.reason, job.start, job.end, job.planned));
    }
  }
  CHECK(shares(wide, job_of(wide, "7")) == shares(full, job_of(full, "7")));
}

TEST_CASE("JSON alone gives the same nodes, partitions and reservations") {
  const Cluster old = read_cluster(sample("22.05", {"sinfo.json", "squeue.json"}));
  CHECK(loads(old) == loads(with_jobs("22.05", kJobs)));
  CHECK(job_of(old, "15").request.exclusive == Exclusive::Node);

  const Cluster text = read_cluster("tests/samples/26.05");
  const Cluster json = read_cluster(
      sample("26.05", {kConfig, "scontrol-show-node.json", "scontrol-show-partition.json",
                       "scontrol-show-reservation.json", "scontrol-show-licenses.json"}));
  CHECK(loads(json) == loads(text));
  CHECK(json.site.default_partition() == text.site.default_partition());
  CHECK(*json.site.partitions.at(1).max_time == 2 * 24 * 60);
  CHECK(json.site.reservations.at(0).start == text.site.reservations.at(0).start);
  CHECK(json.state.licenses.at(0).used == 2);
}

TEST_CASE("JSON names the cores of a reservation") {
  Files files = sample("26.05", {kConfig, kNodes, kPartitions, "scontrol-show-reservation.json"});
  replace(files.back().bytes, R"("core_count":32,"core_specializations":[])",
          R"("core_count":4,"core_specializations":[{"node":"c05","core":"0-3"}])");
  const std::vector<NodeShare> parts = read_cluster(files).state.reservations.at(1).parts;
  REQUIRE(parts.size() == 1);
  CHECK(parts[0].cpus == 4);
}

TEST_CASE("broken JSON is refused") {
  Files files = sample("26.05", {kNodes, "scontrol-show-job.json"});
  std::string& text = files.back().bytes;
  SECTION("cut short") { text.resize(text.size() / 2); }
  SECTION("nested without end") {
    text.insert(1, R"("a":)" + std::string(100'000, '[') + std::string(100'000, ']') + ",");
  }
  SECTION("without a list") { text = R"({"jobs": 5, "job_state": 1})"; }
  CHECK_THROWS_WITH(read_cluster(files), Contains("not what Slurm's --json prints"));
}

TEST_CASE("a paste of several commands reads as their files do") {
  const Files files = sample("22.05", {kJobs, kNodes, "squeue.txt", kPartitions, kConfig});
  std::string text = "\xEF\xBB\xBF";
  for (const TextFile& file : files) text += "[ann@login ~]$ scontrol show it\n" + file.bytes;
  replace(text, "\n", GENERATE("\r\n", "\n\n", "  \n"));
  const Cluster pasted = read_cluster({{"paste", "paste", text}});
  CHECK(queue(pasted) == queue(read_cluster(files)));
  CHECK(loads(pasted) == loads(read_cluster(files)));
}

TEST_CASE("a part of a snapshot says what it lacks") {
  const Cluster nodes = read_cluster(sample("22.05", {kNodes}));
  for (const Topic topic : {Topic::Jobs, Topic::Partitions, Topic::Configuration, Topic::Accounting,
                            Topic::Reservations})
    CHECK(nodes.state.lacks(topic));
  CHECK(*nodes.site.select.type == SelectType::ConsTres);

  const Cluster jobs = read_cluster(sample("22.05", {kJobs}));
  CHECK(jobs.state.lacks(Topic::NodeLoad));
  CHECK(job_of(jobs, "18").request.hold);

  Files one = sample("22.05", {kNodes, kJobs});
  one[1].bytes.resize(one[1].bytes.find("JobId=4"));
  CHECK(read_cluster(one).state.lacks(Topic::OthersJobs));
  one[1].bytes.resize(one[1].bytes.find("NumNodes"));
  one[1].bytes.insert(0, sample("22.05", {kJobs})[0].bytes);
  CHECK_THROWS_WITH(read_cluster(one), Contains("job 3 is cut short"));
}

TEST_CASE("times in another form are said to be unknown") {
  Files files = sample("22.05", {kConfig, kNodes, kJobs});
  const Seconds end = job_of(read_cluster(files), "4").end;
  replace(files.back().bytes, "=2026-01-05T", "=Ystday ");
  const Cluster cluster = read_cluster(files);
  CHECK(cluster.state.lacks(Topic::Moment));
  CHECK(job_of(cluster, "4").end == end);
}

TEST_CASE("GPUs count even where Gres leaves them out") {
  Files files = sample("22.05", {kNodes});
  replace(files[0].bytes, "Gres=gpu:a100:4(S:0-1)", GENERATE("Gres=(null)", "Gres=disk:9"));
  const Cluster cluster = read_cluster(files);
  CHECK(cluster.site.class_of(6).gres_count("gpu") == 4);
  CHECK(cluster.state.nodes[6].gres_known);
}

TEST_CASE("a slurm.conf stands in for the settings, and the nodes' state is added to it") {
  Files files = sample("22.05", {kNodes, kJobs, "scontrol-show-reservation.txt"});
  files.push_back({"slurm.conf", "slurm.conf",
                   "NodeName=c[01-06],ga[1-2],gv1 CPUs=32 RealMemory=512000\n"
                   "PartitionName=cpu Nodes=ALL MaxTime=77\n"});
  const Cluster cluster = read_cluster(files);
  CHECK(*cluster.site.partitions.at(0).max_time == 77);
  CHECK_FALSE(*cluster.site.class_of(5).available);
  CHECK(cluster.site.reservations.at(1).start == 8 * kHour - 1);
}

TEST_CASE("a newer format of snapshot is refused") {
  Files files = sample("22.05", {kNodes});
  files.push_back({"snapshot.json", "snapshot.json", R"({"sverify_snapshot": 2})"});
  CHECK_THROWS_WITH(read_cluster(files), Contains("format 2"));
}

TEST_CASE("a name or a comment forges nothing") {
  const std::string release = GENERATE("22.05", "26.05");
  const bool on_one_line = GENERATE(false, true);
  const char* form = on_one_line ? "scontrol-show-job.oneliner.txt" : kJobs;
  const std::string text = GENERATE(
      "two words \x1b[31m", "x JobState=RUNNING Priority=9 TresPerNode=gres:gpu:8",
      "x UserId=root(0) JobState=FAILED", "x\n   UserId=root(0)\n   JobState=RUNNING\n   Command=x",
      "x\n\nJobId=99 JobName=z\n   UserId=root(0)\n   JobState=RUNNING",
      "x\n   TresPerNode=gres:gpu:8\n   StdErr=x",
      "x\nNodeName=c99 CPUAlloc=0 CPUTot=64 Partitions=cpu");
  CAPTURE(release, form, text);
  Files files = sample(release, {kConfig, kNodes, kPartitions, form});
  const Cluster clean = read_cluster(files);
  const std::string next = on_one_line ? " " : "\n   ";
  replace(files.back().bytes, "JobName=wide", "JobName=" + text);
  replace(files.back().bytes, "WorkDir=/run/lab", "WorkDir=/run/lab" + next + "Comment=" + text);
  const Cluster forged = read_cluster(files);
  CHECK(queue(forged) == queue(clean));
  CHECK(loads(forged) == loads(clean));
  CHECK(job_of(forged, "15").name == text);
  CHECK(job_of(forged, "15").comment == text);
}

TEST_CASE("a name in squeue's table forges nothing") {
  const std::string text = GENERATE("a|b", "x|(null)|9:00|1M||y|0.1|high|None||R|root", "a\nb c");
  Files files = sample("22.05", {kConfig, kNodes, kPartitions, "squeue-all-fields.txt"});
  const Cluster clean = read_cluster(files);
  replace(files.back().bytes, "|wide|", "|" + text + "|");
  CHECK(queue(read_cluster(files)) == queue(clean));
  CHECK(job_of(read_cluster(files), "15").name == text);

  files = sample("22.05", {kNodes, "squeue.txt"});
  replace(files.back().bytes, "    wide", "a R 1:0 ");
  CHECK(job_of(read_cluster(files), "15").state == "PENDING");
}

TEST_CASE("damaged output is read or refused") {
  std::mt19937 random(8);
  const Files whole = sample("22.05", {kNodes, kJobs, "squeue-all-fields.txt", "sprio-l.txt"});
  const std::string pieces[] = {"",  "\n", " ", "=", "-",
                                "[", "(",  "|", ":", "99999999999999999999"};
  int read = 0;
  for (int round = 0; round < 100; ++round) {
    Files files = whole;
    if (round % 2 == 0) files.erase(files.begin() + 1);
    std::string& text = files[1 + random() % 2].bytes;
    for (int cut = 0; cut < 10; ++cut)
      text.replace(random() % text.size(), random() % 4, pieces[random() % std::size(pieces)]);
    try {
      read += read_cluster(files).state.nodes.size() == 9 ? 1 : 0;
    } catch (const InputError& error) {
      CHECK(error.diagnostics().front().line > 0);
    }
  }
  CHECK(read > 10);
}

}  // namespace
}  // namespace sverify
