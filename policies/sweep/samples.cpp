#include "policies/sweep/samples.h"

#include <algorithm>
#include <tuple>

#include "encoder/script.h"
#include "policies/loop_monitor.h"

namespace sverify {
namespace {

constexpr Seconds kQueueRuns = 80 * kMinute;
constexpr Seconds kBetweenJobs = 70;  // so that both schedulers see each job before the next
constexpr Minutes kLongestLimit = 2 * 24 * 60;
constexpr int kMostDraws = 20;

}  // namespace

Samples::Samples(const Inquiry& inquiry)
    : inquiry_(inquiry),
      site_(inquiry.site),
      kinds_(inquiry.population.kinds()),
      kinds_on_(site_.node_classes.size()) {
  for (const Submitter& who : inquiry.population.barred) kinds_.push_back(&who);
  std::erase_if(kinds_, [&](const Submitter* who) {
    return site_.partitions[who->credentials.partition].classes->empty();
  });
  // Neither names nor the order of lines should change the samples.
  std::ranges::stable_sort(kinds_, {}, [&](const Submitter* who) {
    const PartitionId id = who->credentials.partition;
    const Partition& partition = site_.partitions[id];
    return std::tuple(who->request.partitions.empty(), site_.node_count(id), *who->longest,
                      *partition.priority_tier, who->fixed_priority, who->limits.size(),
                      *partition.classes);
  });
  for (const Submitter* who : kinds_) {
    for (const NodeClassId id : *site_.partitions[who->credentials.partition].classes)
      kinds_on_[id].push_back(who);
  }
}

// The standard's distributions differ between libraries, and its engines do not.
Count Samples::between(Count least, Count most) {
  return least + static_cast<Count>(dice_() % (std::max(least, most) - least + 1));
}

// Harm tends to need a job that takes all of something, or as little as it can.
Count Samples::amount(Count most) {
  return pick<Count>({most, most, 1, between(1, most), between(1, most)});
}

NodeClassId Samples::stage() {
  return pick(*site_.partitions[pick(kinds_)->credentials.partition].classes);
}

Request Samples::request(const Submitter& who, NodeClassId stage) {
  Request request = who.request;
  const PartitionId partition = who.credentials.partition;
  const std::vector<NodeClassId>& classes = *site_.partitions[partition].classes;
  const bool is_on_stage = std::ranges::count(classes, stage) > 0 && !one_in(4);
  const NodeClass& node = site_.node_classes[is_on_stage ? stage : pick(classes)];

  const Minutes longest = std::min(*who.longest, kLongestLimit);
  if (inquiry_.workload.max_time < kUnlimited || !one_in(10))
    request.time = std::min(longest, pick<Minutes>({longest, longest, 2, between(1, 60)}));
  if (one_in(10)) return request;

  const Count nodes = std::min(site_.node_count(partition), inquiry_.workload.max_nodes);
  const auto width = pick<Count>({1, 1, nodes, between(1, nodes), std::min(nodes, node.size())});
  if (width > 1) request.min_nodes = request.max_nodes = width;
  if (!one_in(3)) request.tasks_per_node = amount(node.usable_cpus());
  if (!node.gres.empty() && !one_in(3)) {
    const Gres gres = pick(node.gres);
    request.gres = {{gres.name, one_in(3) ? gres.type : "", amount(gres.count)}};
  }
  if (request.command == Command::Qsub) {
    if (request.tasks_per_node || !request.gres.empty())
      request.min_nodes = request.max_nodes = width;
  } else {
    add_sbatch_flags(request, node);
  }
  return request;
}

void Samples::add_sbatch_flags(Request& request, const NodeClass& node) {
  if (!one_in(4)) std::swap(request.tasks_per_node, request.cpus_per_task);
  if (!request.min_nodes && one_in(4)) request.nodelist = {site_.nodes->names[pick(node.nodes)]};
  const Megabytes memory = std::max<Megabytes>(1, node.usable_memory() * amount(16) / 16);
  if (one_in(4)) {
    request.mem = memory;
  } else if (one_in(8)) {
    request.mem_per_cpu = ceil_div(memory, between(1, node.usable_cpus()));
  } else if (!request.gres.empty() && request.gres.front().name == "gpu" && one_in(8)) {
    request.mem_per_gpu = memory;
  }
  if (!site_.licenses.empty() && one_in(2)) {
    const License license = pick(site_.licenses);
    request.licenses = {{license.name, amount(license.count)}};
  }
  if (one_in(8)) {
    request.exclusive =
        !inquiry_.workload.no_owner_flags && one_in(3) ? Exclusive::User : Exclusive::Node;
  } else {
    request.oversubscribe = one_in(10);
  }
  if (inquiry_.workload.interactive && one_in(8)) request.command = Command::Salloc;
}

// A job that is refused shows little, so it is drawn again: at first for the same submitter, or one
// with narrow limits would hardly appear.
Samples::Draft Samples::draft(NodeClassId stage) {
  Draft draft;
  for (int draw = 0; draw < kMostDraws; ++draw) {
    if (draw % (kMostDraws / 2) == 0) draft.who = pick(one_in(4) ? kinds_ : kinds_on_[stage]);
    draft.job.request = request(*draft.who, stage);
    const Submission submission = submit(site_, draft.who->user, draft.job.request);
    if (submission.refusal) continue;
    const Seconds limit = std::min(*submission.time_limit, kQueueRuns / kMinute) * kMinute;
    if (!one_in(4)) draft.job.runtime = one_in(3) ? between(1, limit / kMinute) * kMinute : limit;
    break;
  }
  return draft;
}

// Gives the job to a user of its kind who is not among `users`, if there is one.
TraceJob Samples::cast(const Draft& draft, NameList& users) const {
  const Submitter* other = inquiry_.population.other_than(*draft.who, users);
  const bool is_alike = other != nullptr && other->request == draft.who->request;
  TraceJob job = draft.job;
  job.user = users.emplace_back((is_alike ? other : draft.who)->user);
  return job;
}

Trace Samples::queue() {
  Trace trace{.until = kQueueRuns};
  if (kinds_.empty()) return trace;
  const NodeClassId on = stage();
  std::vector<Draft> drafts;
  NameList users;
  for (Count turn = 0, turns = between(2, 5); turn < turns; ++turn) {
    drafts.push_back(turn > 0 && one_in(4) ? pick(drafts) : draft(on));
    if (users.size() == 3) users.erase(users.begin());
    TraceJob job = cast(drafts.back(), users);
    job.at = turn * kBetweenJobs;
    for (Count copies = turn == 0 && one_in(4) ? 3 : 1; copies > 0; --copies) {
      job.name = "job-" + std::to_string(trace.jobs.size() + 1);
      trace.jobs.push_back(job);
    }
  }
  return trace;
}

// Each job of a stream ends a little before the next one comes.
Trace Samples::loop() {
  const Seconds stagger = between(2, 4) * kMinute;
  const Seconds period = 2 * stagger;
  Trace trace{.until = (2 + kLoopTurns) * period, .victim = "victim"};
  trace.loop = {.start = 2 * period, .period = period};
  if (kinds_.empty()) return trace;
  const NodeClassId on = stage();
  NameList users;
  TraceJob victim = cast(draft(on), users);
  const Draft first = draft(on);
  const TraceJob streams[] = {cast(first, users), cast(one_in(2) ? first : draft(on), users)};
  for (Count serial = 0; serial * stagger < trace.until; ++serial) {
    TraceJob job = streams[serial % 2];
    job.name = "rival-" + std::to_string(serial + 1);
    job.at = serial * stagger;
    job.runtime = period - 45;
    add_jobs(trace, {job}, job.at >= period);
  }
  victim.name = trace.victim;
  victim.at = stagger + 30;
  add_jobs(trace, {victim});
  return trace;
}

}  // namespace sverify
