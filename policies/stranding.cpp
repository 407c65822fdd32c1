// stranding: a job waits for GPUs that no running job asked for, because jobs hold more of the node
// than their GPUs' share; or for idle cores, because a default took the memory.
//
// Shares add up: if no job can hold more than its share, what is idle comes with its share of the
// rest, however many jobs run. So the proof is about one job.
#include <fmt/core.h>

#include <algorithm>

#include "encoder/job_limits.h"
#include "model/preemption.h"
#include "policies/properties.h"
#include "policies/stranding/causes.h"
#include "policies/stranding/monitor.h"
#include "policies/stranding/search.h"

namespace sverify {
namespace {

bool is_of_memory(Excess excess) {
  return excess == Excess::NoDefaultMemory || excess == Excess::DefaultMemory;
}

bool may_have_gpus(const Site& site, const Submitter& who) {
  return std::none_of(who.limits.begin(), who.limits.end(), [&](const EffectiveLimit& limit) {
    return limit.value == 0 && limit.kind != LimitKind::MinTresPerJob &&
           tres_name(site, limit) == "gres/gpu";
  });
}

bool preempts_it(const Site& site, const Submitter& who, const Submitter& holder) {
  return may_preempt(site, who.credentials, holder.credentials) != MayPreempt::No;
}

class Prover {
 public:
  Prover(const Inquiry& inquiry, Solver& solver)
      : inquiry_(inquiry),
        site_(inquiry.site),
        solver_(solver),
        kinds_(inquiry.population.kinds()) {
    for (const NodeClass& node : site_.node_classes)
      most_cpus_ = std::max({most_cpus_, *node.cpus, node.usable_cores() * node.cpus_per_core()});
  }

  void prove(Proof& proof) {
    const Profile profile = [&](const Submitter& who) {
      return limits_profile(site_, as_on_one_node(who)) + (who.widest > 1 ? "|wide" : "");
    };
    const NodeProfile node_profile = [&](const Seat& seat) {
      return fmt::format("{} {}", open_cpus(site_, site_.node_classes[seat.node_class]),
                         to_string(severity_of(site_, seat, Excess::CpuJobs)));
    };
    bool can_arise = false;
    for (const Venue& venue : venues(inquiry_, profile, node_profile)) can_arise |= examine(venue);
    if (!can_arise)
      proof.not_applicable = "no node has GPUs, and none is shared with memory tracked";
    for (const Obligation& failure : failures_.found) add_suspects(failure, proof);
  }

 private:
  static int kind_of(Excess excess, bool is_grave) {
    return 2 * static_cast<int>(excess) + (is_grave ? 1 : 0);
  }

  // Without the limits that no one node can reach, in which most accounts differ.
  Submitter as_on_one_node(const Submitter& who) const {
    Submitter within{.credentials = who.credentials, .limits = who.limits};
    std::erase_if(within.limits, [&](const EffectiveLimit& limit) {
      return limit.kind != LimitKind::MinTresPerJob &&
             (limit.tres == kNode ? limit.value >= 1
                                  : limit.tres == kCpu && limit.value >= most_cpus_);
    });
    return within;
  }

  // False if nothing here could be stranded.
  bool examine(const Venue& venue) {
    const Seat& first = venue.front();
    const NodeClass& node = site_.node_classes[first.node_class];
    if (node.gres_count("gpu") == 0) {
      const Demand usual = demand_of(site_, {.partition = first.partition()}, {});
      if (!usual.tracks_memory || usual.takes_all_cpus || node.usable_cores() < 2) return false;
    }
    solver_.reset();
    const FreeJob job(site_, solver_, first.partition(), node, 1);
    const Holder holder(job);
    std::vector<Obligation> excesses;
    for (const Excess excess : kExcesses) {
      const Term is_grave =
          severity_of(site_, first, excess) > Severity::Note && holder.has_plainly(excess);
      excesses.push_back({kind_of(excess, true), is_grave});
      if (!failures_.has_enough(kind_of(excess, true)))
        excesses.push_back({kind_of(excess, false), holder.has(excess) && !is_grave});
    }
    std::erase_if(excesses, [&](const Obligation& excess) {
      return excess.fails.is_false() || failures_.has_enough(excess.kind);
    });
    std::vector<Obligation> obligations;
    for (const Seat& seat : excesses.empty() ? Venue() : venue) {
      const Term runs = may_be_part_of_a_job(job, *seat.who);
      for (const Obligation& excess : excesses)
        obligations.push_back({excess.kind, runs && excess.fails, seat});
    }
    failures_.find(solver_, "over-its-share", std::move(obligations), job.exact);
    return true;
  }

  // Someone else who wants what the holder idles. One from a partition meant for it is likeliest.
  const Submitter* waiter_for(const Seat& holder, Excess excess) const {
    const Submitter* best = nullptr;
    Count best_rank = kUnlimited;
    for (const Submitter* who : kinds_) {
      const PartitionId partition = who->credentials.partition;
      if (!site_.in_partition(holder.node_class, partition) ||
          preempts_it(site_, *who, *holder.who) ||
          (!is_of_memory(excess) && !may_have_gpus(site_, *who)))
        continue;
      const bool is_own = partition == holder.partition();
      const bool suits = excess == Excess::CpuJobs ? !is_own : is_own;
      const Count rank =
          ((suits ? 0 : 1) * (site_.node_count() + 1) + site_.node_count(partition)) * 2 +
          (who->request.qos.empty() ? 0 : 1);
      if (rank < best_rank) {
        best = who;
        best_rank = rank;
      }
    }
    return best == nullptr ? nullptr : inquiry_.population.other_than(*best, {holder.who->user});
  }

  // A holder that others may preempt strands only those who are no better off than it is.
  bool is_scavenger(const Seat& holder) const {
    return std::any_of(kinds_.begin(), kinds_.end(), [&](const Submitter* who) {
      return site_.in_partition(holder.node_class, who->credentials.partition) &&
             preempts_it(site_, *who, *holder.who);
    });
  }

  void add_suspects(const Obligation& failure, Proof& proof) const {
    const auto excess = static_cast<Excess>(failure.kind / 2);
    const Submitter* const waiter = waiter_for(failure.seat, excess);
    if (waiter == nullptr) {
      proof.gap = "a job can hold more than its share of a node";
      return;
    }
    Suspect suspect{cause_of(site_, failure.seat, excess),
                    Severity::Note,
                    {waiter, failure.seat.who},
                    failure.seat.node_class,
                    static_cast<int>(excess)};
    const bool is_grave =
        failure.kind % 2 == 1 && !(excess == Excess::CpuJobs && is_scavenger(failure.seat));
    if (!is_grave || excess == Excess::CpuJobs) proof.suspects.push_back(suspect);
    suspect.severity = Severity::Warning;
    if (is_grave) proof.suspects.push_back(suspect);
  }

  const Inquiry& inquiry_;
  const Site& site_;
  Solver& solver_;
  std::vector<const Submitter*> kinds_;
  Count most_cpus_ = 0;
  Failures failures_;
};

bool limits_each_node(const Population& population) {
  return std::any_of(
      population.submitters.begin(), population.submitters.end(), [](const auto& who) {
        return std::any_of(who.limits.begin(), who.limits.end(), [](const auto& limit) {
          return limit.kind == LimitKind::MaxTresPerNode;
        });
      });
}

class Stranding : public Property {
 public:
  std::string id() const override { return "stranding"; }

  Proof prove(const Inquiry& inquiry, Solver& solver) const override {
    Proof proof;
    Prover(inquiry, solver).prove(proof);
    if (!proof.not_applicable.empty()) return proof;
    proof.assumptions = {
        "no-exclusive-flag: A job that says --exclusive has asked for all it holds."};
    if (limits_each_node(inquiry.population)) {
      proof.assumptions.emplace_back(
          "even-jobs: A job under MaxTRESPerNode, which bounds only the average, holds the same on "
          "each of its nodes.");
    }
    return proof;
  }

  void search(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
              const Offer& offer) const override {
    search_stranding(inquiry, suspect, solver, offer);
  }

  std::string bounds(const Inquiry& inquiry) const override {
    return fmt::format("up to {} equal jobs on a node and one that waits",
                       kHoldersPerDepth * inquiry.depth);
  }

  std::unique_ptr<Monitor> monitor(const Site& site, const Trace& trace) const override {
    return stranding_monitor(site, trace);
  }

  // Without its --mem, a job may show a fault of the default memory instead.
  bool convincing(const Evidence& evidence) const override {
    const auto excess = static_cast<Excess>(evidence.suspect.variant);
    if (is_of_memory(excess) || excess == Excess::DefaultMemoryPerGpu) return true;
    for (std::size_t id = 0; id < evidence.trace.jobs.size(); ++id) {
      const TraceJob& job = evidence.trace.jobs[id];
      const std::vector<Run>& runs = evidence.timeline.jobs[id].runs;
      if (runs.empty()) return false;
      const Demand demand = submit(evidence.site, job.user, job.request).entries.front().demand;
      for (const NodeShare& share : runs.front().shares) {
        const bool is_suspect =
            evidence.site.nodes->class_of[share.node] == evidence.suspect.node_class;
        if (is_suspect && default_took_memory(evidence.site, demand, share) &&
            (excess == Excess::CpuJobs || excess == Excess::GpuShare))
          return false;
      }
    }
    return true;
  }

  Wording describe(const Evidence& evidence) const override { return describe_stranding(evidence); }

  std::vector<Remedy> remedies(const Inquiry& inquiry, const Evidence& evidence) const override {
    return stranding_remedies(inquiry, static_cast<Excess>(evidence.suspect.variant));
  }
};

}  // namespace

std::shared_ptr<const Property> stranding() { return std::make_shared<Stranding>(); }

}  // namespace sverify
