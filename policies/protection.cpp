// `protection`: a job is preempted needlessly, or despite a configured OFF, exempt time or grace
// time.
#include <fmt/core.h>

#include <algorithm>

#include "policies/properties.h"
#include "policies/protection/parts.h"

namespace sverify {
namespace {

using namespace preemption;

const std::vector<NodeShare>& shares_of(const ClusterView& cluster, JobId job) {
  return cluster.record(job).runs.back().shares;
}

const NodeShare* share_on_node(const std::vector<NodeShare>& shares, NodeId node) {
  const auto found = std::partition_point(
      shares.begin(), shares.end(), [&](const NodeShare& share) { return share.node < node; });
  return found != shares.end() && found->node == node ? &*found : nullptr;
}

// The node could hold `extra` beside all that runs there.
bool has_room(const ClusterView& cluster, const std::vector<JobId>& running,
              const NodeShare& extra) {
  const NodeClass& node = cluster.site().class_of(extra.node);
  NodeShare total = extra;
  for (const JobId job : running) {
    const NodeShare* share = share_on_node(shares_of(cluster, job), extra.node);
    if (share == nullptr) continue;
    total.cpus += ceil_div(share->cpus, node.cpus_per_core()) * node.cpus_per_core();
    total.memory += share->memory;
    for (GresRequest& own : total.gres) {
      for (const GresRequest& theirs : share->gres)
        own.count += theirs.name == own.name && theirs.type == own.type ? theirs.count : 0;
    }
  }
  return total.cpus <= node.usable_cpus() && total.memory <= node.usable_memory() &&
         std::all_of(total.gres.begin(), total.gres.end(), [&](const GresRequest& gres) {
           return gres.count <= node.gres_count(gres.name, gres.type);
         });
}

class LossMonitor : public Monitor {
 public:
  LossMonitor(const Site& site, const Trace& trace) : site_(site), trace_(trace) {}

  void before_preemption(const ClusterView& cluster, JobId preemptor,
                         const std::vector<JobId>& victims) override {
    const std::vector<JobId> queue = cluster.pending();
    const bool judged = !queue.empty() && queue.front() == preemptor && !cluster.fits(preemptor);
    for (const JobId victim : victims) {
      const JobRecord& record = cluster.record(victim);
      if (record.user == cluster.record(preemptor).user ||
          (!trace_.victim.empty() && record.name != trace_.victim))
        continue;
      const Credentials& credentials = cluster.entry(victim).credentials;
      const Seconds now = cluster.now();
      if (promised_off(site_, credentials) ||
          now - record.runs.back().start < *exempt_time(site_, credentials))
        report(victim, preemptor, now);

      Loss loss{victim, preemptor, now, record.runs.size(), credentials};
      loss.awaited = judged && kills(*preempt_mode(site_, credentials));
      if (loss.awaited) {
        loss.shares = shares_of(cluster, victim);
        loss.with = victims;
        std::erase(loss.with, victim);
        loss.spare = cluster.fits(preemptor, {.gone = loss.with});
      }
      losses_.push_back(std::move(loss));
    }
  }

  void after_start(const ClusterView& cluster, JobId job, Pass) override {
    for (Loss& loss : losses_) {
      if (!loss.awaited) continue;
      if (job == loss.preemptor ? was_needless(cluster, loss) : takes_its_place(cluster, loss, job))
        report(loss.victim, loss.preemptor, loss.at);
      if (job == loss.preemptor) loss.awaited = false;
    }
  }

  std::optional<Harm> harm(const Timeline& timeline) const override {
    if (harm_) return harm_;
    for (const Loss& loss : losses_) {
      if (lost_its_grace(timeline, loss)) return Harm{loss.victim, {loss.preemptor}, loss.at};
    }
    return std::nullopt;
  }

 private:
  struct Loss {
    JobId victim = kNone;
    JobId preemptor = kNone;
    Seconds at = 0;
    std::size_t runs = 0;  // the victim's, so far
    Credentials credentials;
    bool awaited = false;  // its preemptor headed the queue, and has yet to start
    bool spare = false;    // the other victims were enough
    std::vector<NodeShare> shares;
    std::vector<JobId> with;
  };

  void report(JobId victim, JobId preemptor, Seconds at) {
    if (!harm_) harm_ = Harm{victim, {preemptor}, at};
  }

  // The preemptor has started while the victim still ran, or has left room for it.
  static bool was_needless(const ClusterView& cluster, const Loss& loss) {
    const std::vector<JobId> running = cluster.running();
    const JobRecord& victim = cluster.record(loss.victim);
    const bool lingers = victim.runs.size() == loss.runs && cluster.now() > loss.at &&
                         std::find(running.begin(), running.end(), loss.victim) != running.end();
    if (lingers) return *grace_time(cluster.site(), loss.credentials) > 0;
    const std::vector<NodeShare>& taken = shares_of(cluster, loss.preemptor);
    return loss.spare &&
           std::all_of(loss.shares.begin(), loss.shares.end(), [&](const auto& share) {
             return share_on_node(taken, share.node) == nullptr ||
                    has_room(cluster, running, share);
           });
  }

  // A job that could not have preempted the victim gets its nodes, and the preemptor no longer
  // fits.
  bool takes_its_place(const ClusterView& cluster, const Loss& loss, JobId job) const {
    if (*grace_time(site_, loss.credentials) == 0 ||
        always_preempts(site_, cluster.entry(job).credentials, loss.credentials))
      return false;
    const std::vector<JobId> queue = cluster.pending();
    const std::vector<NodeShare>& taken = shares_of(cluster, job);
    const auto overlaps = [&](const NodeShare& share) {
      return share_on_node(taken, share.node) != nullptr;
    };
    WhatIf freed{.gone = loss.with};
    freed.gone.push_back(loss.victim);
    return std::find(queue.begin(), queue.end(), loss.preemptor) != queue.end() &&
           cluster.outranks(job, loss.preemptor) &&
           std::any_of(loss.shares.begin(), loss.shares.end(), overlaps) &&
           !cluster.fits(loss.preemptor, freed);
  }

  // It stopped before its grace time was over, and not by itself.
  bool lost_its_grace(const Timeline& timeline, const Loss& loss) const {
    const JobRecord& record = timeline.jobs[loss.victim];
    const Run& run = record.runs[loss.runs - 1];
    Seconds due = std::min(loss.at + *promised_grace(site_, loss.credentials),
                           run.start + record.time_limit * kMinute);
    if (static_cast<std::size_t>(loss.victim) < trace_.jobs.size()) {
      const TraceJob& job = trace_.jobs[loss.victim];
      due = std::min({due, run.start + job.runtime.value_or(kNever), job.cancel.value_or(kNever)});
    } else {
      due = std::min(due, loss.at + 1);  // an array task, whose run time is not at hand
    }
    return run.end < due;
  }

  const Site& site_;
  const Trace& trace_;
  std::vector<Loss> losses_;
  std::optional<Harm> harm_;
};

class ProtectionProperty : public Property {
 public:
  std::string id() const override { return "protection"; }

  Proof prove(const Inquiry& inquiry, Solver& solver) const override {
    return protection::prove(inquiry, solver);
  }

  void search(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
              const Offer& offer) const override {
    protection::search(inquiry, suspect, solver, offer);
  }

  std::string bounds(const Inquiry& inquiry) const override {
    return fmt::format("a preemptor and 2 other kinds of job, in {} choices of demand",
                       inquiry.depth);
  }

  std::unique_ptr<Monitor> monitor(const Site& site, const Trace& trace) const override {
    return std::make_unique<LossMonitor>(site, trace);
  }

  Wording describe(const Evidence& evidence) const override {
    return protection::describe(evidence);
  }

  std::vector<Remedy> remedies(const Inquiry& inquiry, const Evidence& evidence) const override {
    return protection::remedies(inquiry, evidence);
  }
};

}  // namespace

std::shared_ptr<const Property> protection_property() {
  return std::make_shared<ProtectionProperty>();
}

}  // namespace sverify
