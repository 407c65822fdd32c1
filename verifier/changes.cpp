// What a change does to ordinary requests. They are taken from the edges of both sites: the default
// job, each shape, and the longest and widest job of each kind of user.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "encoder/shapes.h"
#include "formats/trace_file.h"
#include "model/duration.h"
#include "model/preemption.h"
#include "policies/locations.h"
#include "policies/overtakers.h"
#include "scheduler/simulate.h"
#include "verifier/diff.h"

namespace sverify {
namespace {

constexpr std::size_t kMostKinds = 600;
constexpr std::size_t kMostExamples = 3;

// What becomes of a request on the empty cluster.
struct Fate {
  enum Kind { Refused, Stuck, Runs } kind = Refused;
  std::string detail;  // the refusal, the pending reason, or what it gets
  std::vector<Origin> settings;
  std::optional<Credentials> credentials;
  Count priority = 0;
};

Fate fate_of(const Site& site, const TraceJob& job) {
  const Submission submission = submit(site, job.user, job.request);
  if (submission.refusal)
    return {Fate::Refused, submission.refusal->reason, submission.refusal->settings};
  const JobRecord record = simulate(site, {.until = 5 * kMinute, .jobs = {job}}).jobs.front();
  const QueueEntry& entry = submission.entries.front();
  if (!record.accepted) return {Fate::Refused, record.rejection};
  if (record.runs.empty()) {
    const Wait last = record.waits.empty() ? Wait{} : record.waits.back();
    return {Fate::Stuck, last.reason,
            entry.barred ? entry.barred->settings : std::vector{last.limit}};
  }
  const NodeShare& share = record.runs.front().shares.front();
  const std::string time =
      record.time_limit == kUnlimited ? "no time limit" : spoken_time(record.time_limit * kMinute);
  return {Fate::Runs,
          fmt::format("{} CPU{}{} and {} in {}", share.cpus, share.cpus == 1 ? "" : "s",
                      share.memory > 0 ? fmt::format(", {} MB", share.memory) : "", time,
                      site.partitions[record.partition].name),
          {submission.time_limit.origin, entry.demand.memory.origin, entry.demand.cpus_raised_by},
          entry.credentials,
          record.priorities.empty() ? 0 : record.priorities.front().priority};
}

struct Probe {
  TraceJob job;
  bool is_plain = false;
};

void add_probes(const Site& given, const Site& site, const Submitter& who,
                std::vector<Probe>& probes) {
  const PartitionId partition = who.credentials.partition;
  TraceJob job{.name = "example", .user = who.user, .request = who.request};
  // Invented users differ between the two sides, so the flags must say everything.
  if (!given.accounting.associations_known) {
    job.user = "user1";
    if (!site.partitions[partition].allow_accounts->empty())
      job.request.account = site.accounting.associations[who.credentials.association].account;
  }
  if (job.request.partitions.empty()) probes.push_back({job, true});
  job.request.partitions = {site.partitions[partition].name};
  probes.push_back({job, true});

  const auto add = [&](Request request) {
    request.partitions = job.request.partitions;
    request.account = job.request.account;
    probes.push_back({{.name = job.name, .user = job.user, .request = std::move(request)}});
  };
  const std::vector<Shape> shapes = shapes_for(site, who, common_class(site, who, who));
  for (const Shape& shape : shapes) add(shape.request);
  const Request least = shapes.empty() ? who.request : shapes.front().request;
  for (const Count beyond : {0, 1}) {
    Request request = least;
    request.time = std::min(*who.longest, kYear / kMinute) + beyond;
    add(request);
    request = least;
    request.min_nodes = request.max_nodes = who.widest + beyond;
    add(request);
  }
}

std::vector<Probe> probes_of(const Site& before, const Site& after) {
  std::vector<Probe> probes;
  for (const Site* given : {&before, &after}) {
    const Population population = populate(*given, {});
    std::size_t taken = 0;
    for (const Submitter* who : population.kinds()) {
      if (who->widest > 0 && !(who->invented && given->accounting.associations_known) &&
          ++taken <= kMostKinds)
        add_probes(*given, *population.site, *who, probes);
    }
  }
  std::set<std::string> seen;
  std::erase_if(probes, [&](const Probe& probe) {
    return !seen.insert(probe.job.user + " " + to_flags(probe.job.request)).second;
  });
  return probes;
}

// The gravest sorts come first, each with a few examples.
class ChangeList {
 public:
  enum Sort {
    NowStuck,
    NowRefused,
    Preemptable,
    Order,
    Allocation,
    RefusedAtOnce,
    NowRuns,
    Protected
  };

  explicit ChangeList(const Site& after) : names_users_(after.accounting.associations_known) {}

  std::string command(const TraceJob& job) const {
    const std::string flags = to_flags(job.request);
    return fmt::format("`sbatch{}{}`{}", flags.empty() ? "" : " ", flags,
                       names_users_ ? " by " + job.user : "");
  }

  // Examples with the same `gist` would only repeat each other.
  void add(Sort sort, const std::string& gist, const TraceJob& job, const std::string& what,
           const std::vector<Origin>& settings) {
    if (!gists_.insert({sort, gist}).second) return;
    Change change{command(job) + " " + what, {}, job};
    add_written(change.locations, settings);
    changes_[sort].push_back(std::move(change));
  }

  std::vector<Change> all() {
    std::vector<Change> result;
    for (auto& [sort, changes] : changes_) {
      if (changes.size() > kMostExamples) {
        changes[kMostExamples - 1].message +=
            fmt::format(" (and {} more like it)", changes.size() - kMostExamples);
        changes.resize(kMostExamples);
      }
      result.insert(result.end(), changes.begin(), changes.end());
    }
    return result;
  }

 private:
  bool names_users_;
  std::set<std::pair<Sort, std::string>> gists_;
  std::map<Sort, std::vector<Change>> changes_;
};

struct Both {
  const TraceJob* job;
  Fate before;
  Fate after;
};

void compare_alone(const Probe& probe, const Fate& then, const Fate& now, ChangeList& list) {
  const std::string where =
      probe.job.request.partitions.empty() ? "" : probe.job.request.partitions.front();
  if (then.kind == Fate::Runs && now.kind == Fate::Refused) {
    list.add(ChangeList::NowRefused, where + now.detail, probe.job,
             "ran, and is now refused: " + now.detail, now.settings);
  } else if (then.kind != Fate::Stuck && now.kind == Fate::Stuck) {
    // A request for a partition that is new was never anybody's.
    if (then.kind == Fate::Runs)
      list.add(ChangeList::NowStuck, where + now.detail, probe.job,
               "ran, and now pends for ever (" + now.detail + ")", now.settings);
  } else if (then.kind == Fate::Stuck && now.kind == Fate::Refused) {
    list.add(ChangeList::RefusedAtOnce, now.detail, probe.job,
             "pended for ever, and is now refused: " + now.detail, now.settings);
  } else if (then.kind != Fate::Runs && now.kind == Fate::Runs) {
    list.add(
        ChangeList::NowRuns, where, probe.job,
        then.kind == Fate::Refused ? "was refused, and now runs" : "pended for ever, and now runs",
        {});
  } else if (now.kind == Fate::Runs && then.detail != now.detail &&
             (probe.is_plain || !probe.job.request.gres.empty())) {
    list.add(ChangeList::Allocation, then.detail + now.detail, probe.job,
             fmt::format("got {}, and now gets {}", then.detail, now.detail), now.settings);
  }
}

bool takes(const Site& site, const Fate& first, const Fate& second) {
  return site.overlap(first.credentials->partition, second.credentials->partition) &&
         may_preempt(site, *first.credentials, *second.credentials) != MayPreempt::No &&
         *preempt_mode(site, *second.credentials) != PreemptMode::Off;
}

// ORD-3, ORD-4, for two jobs that are submitted together.
bool goes_first(const Site& site, const Fate& first, const Fate& second) {
  const auto rank = [&](const Fate& fate) {
    return std::pair(*site.partitions[fate.credentials->partition].priority_tier, fate.priority);
  };
  return rank(first) > rank(second);
}

void compare_pair(const Site& before, const Site& after, const Both& first, const Both& second,
                  ChangeList& list) {
  const Credentials& own = *first.after.credentials;
  const Credentials& other = *second.after.credentials;
  if (!after.overlap(own.partition, other.partition)) return;
  const bool both_old = first.before.kind == Fate::Runs && second.before.kind == Fate::Runs;
  const std::string gist =
      fmt::format("{} {} {} {}", own.partition, own.qos, other.partition, other.qos);
  const bool took = both_old && takes(before, first.before, second.before);
  if (second.before.kind == Fate::Runs && took != takes(after, first.after, second.after)) {
    list.add(took ? ChangeList::Protected : ChangeList::Preemptable, gist, *second.job,
             (took ? "can no longer be preempted by " : "can now be preempted by ") +
                 list.command(*first.job),
             {preempt_mode(after, other).origin});
  } else if (second.before.kind == Fate::Runs && goes_first(after, first.after, second.after) &&
             !(both_old && goes_first(before, first.before, second.before))) {
    list.add(ChangeList::Order, gist, *first.job, "now goes before " + list.command(*second.job),
             {after.partitions[own.partition].priority_tier.origin});
  }
}

}  // namespace

std::vector<Change> changes_for_users(Site before, Site after) {
  before.reservations = after.reservations = {};  // a job that waits for one to pass is not stuck
  const std::vector<Probe> probes = probes_of(before, after);
  ChangeList list(after);
  std::vector<Both> plain;
  for (const Probe& probe : probes) {
    Both fates{&probe.job, fate_of(before, probe.job), fate_of(after, probe.job)};
    compare_alone(probe, fates.before, fates.after, list);
    if (probe.is_plain && !probe.job.request.partitions.empty() && fates.after.kind == Fate::Runs)
      plain.push_back(std::move(fates));
  }
  for (const Both& first : plain) {
    for (const Both& second : plain) compare_pair(before, after, first, second, list);
  }
  return list.all();
}

}  // namespace sverify
