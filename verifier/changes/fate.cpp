#include "verifier/changes/fate.h"

#include <fmt/core.h>

#include <numeric>

#include "model/duration.h"
#include "model/product_words.h"
#include "model/submission.h"
#include "scheduler/simulate.h"

namespace sverify::changes {
namespace {

constexpr Seconds kLongEnoughToStart = 5 * kMinute;

std::string counted(Count count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::vector<Setting<std::string>> allocation(const Site& site, const Submission& submission,
                                             const JobRecord& record) {
  const QueueEntry& entry = submission.entries.front();
  const Partition& partition = site.partitions[record.partition];
  const NodeShare& share = record.runs.front().shares.front();
  Count gpus = 0;
  for (const GresRequest& gres : share.gres) gpus += gres.name == "gpu" ? gres.count : 0;
  const Origin by_node = site.class_of(share.node).origin;
  const auto or_node = [&](const Origin& origin) { return origin ? origin : by_node; };
  return {
      {fmt::format("{} {}", words_of(site).partition, partition.name), partition.origin},
      {record.qos.empty() ? "" : "QOS " + record.qos,
       default_qos(site, entry.credentials.association).origin},
      {counted(std::ssize(record.runs.front().shares), "node"), partition.min_nodes.origin},
      {counted(share.cpus, "CPU"), or_node(entry.demand.cpus_raised_by)},
      {share.memory > 0 ? fmt::format("{} MB", share.memory) : "no memory of its own",
       or_node(entry.demand.memory.origin)},
      {counted(gpus, "GPU"), by_node},
      {record.time_limit == kUnlimited ? "no time limit"
                                       : "a limit of " + spoken_time(record.time_limit * kMinute),
       submission.time_limit.origin}};
}

// "Batch job submission failed: " says nothing.
std::string without_preamble(std::string reason) {
  constexpr std::string_view kPreamble = "Batch job submission failed: ";
  const std::size_t at = reason.find(kPreamble);
  return at == std::string::npos ? reason : reason.erase(at, kPreamble.size());
}

}  // namespace

Fate fate_of(const Site& site, const TraceJob& job) {
  const Submission submission = submit(site, job.user, job.request);
  if (const auto& refusal = submission.refusal)
    return {Fate::Refused, without_preamble(refusal->reason), refusal->settings};
  const JobRecord record =
      simulate(site, {.until = kLongEnoughToStart, .jobs = {job}}).jobs.front();
  if (!record.accepted) return {Fate::Refused, without_preamble(record.rejection)};
  if (!record.runs.empty())
    return {.kind = Fate::Runs, .gets = allocation(site, submission, record)};
  const Wait last = record.waits.empty() ? Wait{} : record.waits.back();
  const auto& barred = submission.entries.front().barred;
  return {Fate::Stuck, last.reason, barred ? barred->settings : std::vector{last.limit}};
}

bool goes_ahead(Site site, const TraceJob& later, const TraceJob& earlier, Seconds interval) {
  Reservation everything{.name = "closed", .end = interval + kDay, .users = {"root"}};
  everything.nodes.resize(site.node_count());
  std::iota(everything.nodes.begin(), everything.nodes.end(), 0);
  site.reservations = {everything};
  Trace trace{.until = interval + kMinute, .jobs = {earlier, later}};
  trace.jobs[1].name = "later";
  trace.jobs[1].at = interval;
  const std::vector<QueueOrder> queues = simulate(site, trace).queues;
  return !queues.empty() && queues.back().jobs == std::vector<JobId>{1, 0};
}

}  // namespace sverify::changes
