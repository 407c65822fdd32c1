// A job is removed by node selection or by the gang scheduler. It is protected if both keep to its
// OFF, exempt time and grace time, if it is among the victims only when needed, and if what it
// frees goes to its preemptor.
#include <fmt/core.h>

#include <algorithm>

#include "policies/protection/parts.h"

namespace sverify::protection {
namespace {

using namespace preemption;

class Prover {
 public:
  Prover(const Inquiry& inquiry, Solver& solver)
      : contests_(inquiry), site_(inquiry.site), solver_(solver), suspects_(proof_) {}

  Proof run() {
    contests_.open(proof_);
    bool any = false;
    for (const Contest& contest : contests_.all) {
      if (!contest.allowed() && !contest.rules.overlapped) continue;
      any = true;
      const bool kept = keeps_promises(contest);
      if (!kept || !contest.allowed() || !kills(contest.rules.mode)) continue;
      check_grace_time(contest);
      check_victims(contest);
    }
    if (any) {
      proof_.not_applicable.clear();  // GANG suspends jobs that none is meant to preempt
      assume();
    } else if (proof_.missing.empty() && proof_.not_applicable.empty()) {
      proof_.not_applicable = "no job can preempt another";
    }
    return proof_;
  }

 private:
  void suspect(Fault fault, Severity severity, const Contest& contest, NodeClassId node_class,
               const Submitter* third = nullptr) {
    if (!suspects_.wanted(cause_id(fault), severity, static_cast<int>(fault))) return;
    std::vector<const Submitter*> kinds = {&contest.holder->who(), &contest.preemptor->who()};
    if (third != nullptr) kinds.push_back(third);
    const std::vector<const Submitter*> parties = contests_.cast(kinds);
    suspects_.add(
        {cause_of(site_, fault, parties), severity, parties, node_class, static_cast<int>(fault)});
  }

  // PRE-4, PRE-6, PRE-8, PRE-11. False if node selection itself breaks a promise.
  bool keeps_promises(const Contest& contest) {
    const Credentials& holder = contest.holder->credentials();
    const Seconds exempt = std::min(*exempt_time(site_, holder), kYear);
    const Seconds promised = *promised_grace(site_, holder);
    const bool off = promised_off(site_, holder).has_value();
    if (!off && exempt == 0 && promised == 0) return true;

    const std::vector<NodeClassId>& classes = *contest.classes;
    const auto shared = std::find_if(classes.begin(), classes.end(), [&](NodeClassId id) {
      return contest.rules.overlapped && contests_.meet(solver_, contest, id).overlaps;
    });
    solver_.reset();
    const Term elapsed = solver_.integer("elapsed", 0, kYear);
    const Term selected = contest.allowed() && elapsed >= exempt;
    const Term by_gang =
        shared != classes.end() && implies(contest.rules.overlap_waits, elapsed >= exempt);

    if (possible(solver_, "off", {off, selected || by_gang})) {
      suspect(Fault::OffIgnored, Severity::Error, contest, classes.front());
      return false;
    }
    if (possible(solver_, "gang", {by_gang, elapsed < exempt || promised > 0}))
      suspect(Fault::GangBypass, kills(contest.rules.mode) ? Severity::Error : Severity::Warning,
              contest, *shared);
    // PRE-12: one candidate opens an extra row over all jobs of the partition.
    const Pairing& rules = contest.rules;
    const bool by_row = contest.allowed() && rules.by_qos && rules.gang && !rules.linear &&
                        rules.same_partition && rules.mode == PreemptMode::Suspend &&
                        contest.preemptor->habits.oversubscribed == Sharing::Shared;
    if (possible(solver_, "row", {by_row && !rules.overlap_waits, elapsed < exempt}))
      suspect(Fault::RowBypass, Severity::Warning, contest, classes.front());
    if (!possible(solver_, "grace", {selected, *grace_time(site_, holder) < promised})) return true;
    suspect(Fault::GraceIgnored, Severity::Error, contest, classes.front());
    return false;
  }

  // PRE-8, PRE-10: a signal cannot be called off, and gives the preemptor no claim.
  void check_grace_time(const Contest& contest) {
    const Credentials& holder = contest.holder->credentials();
    if (*grace_time(site_, holder) == 0) return;
    suspect(Fault::StartedElsewhere, Severity::Note, contest, contest.classes->front());
    for (const Group& rival : contests_.groups) {
      constexpr Fault kFault = Fault::NodeTaken;
      if (!suspects_.wanted(cause_id(kFault), Severity::Warning, static_cast<int>(kFault))) return;
      if (always_preempts(site_, rival.credentials(), holder)) continue;
      const std::vector<NodeClassId>& classes = *contest.classes;
      const auto home = std::find_if(classes.begin(), classes.end(), [&](NodeClassId id) {
        return site_.in_partition(id, rival.credentials().partition);
      });
      if (home != classes.end() && contests_.may_outrank(solver_, rival, *contest.preemptor))
        suspect(kFault, Severity::Warning, contest, *home, rival.strongest);
    }
  }

  // The most jobs that can run on the nodes of one preemptor.
  Count most_victims(const Contest& contest) const {
    Count most = 0;
    for (const NodeClassId id :
         *site_.partitions[contest.preemptor->credentials().partition].classes) {
      const NodeClass& node = site_.node_classes[id];
      Count rows = 1;
      for (const PartitionId each : node.partitions)
        rows += site_.partitions[each].over_subscribe->rows - (*site_.preempt.gang ? 0 : 1);
      most = std::max(most, node.usable_cores() * rows);
    }
    return most * contest.preemptor->widest;
  }

  // PRE-7. A job that takes all of a node's CPUs, or gives way to one that does, is always needed.
  void check_victims(const Contest& contest) {
    // Where a partition owns its nodes, only such jobs are preempted at all (PRE-3).
    const auto takes_all = [](const Group* group) {
      return group->habits.plain == Sharing::WholeNode || group->habits.owns;
    };
    if (contest.rules.linear || takes_all(contest.holder) || takes_all(contest.preemptor)) return;
    Count most = most_victims(contest) - 1;
    if (*site_.preempt.strict_order && most >= reorder_rounds(site_) &&
        reorder_rounds(site_) >= kAmpleRounds) {
      most = reorder_rounds(site_) - 1;
      few_victims_ = true;
    }
    const bool wide = contest.preemptor->widest > 1 && contest.holder->widest > 1;
    const auto [at, is_new] = bystanders_.try_emplace({most, wide});
    if (is_new) {
      solver_.reset();
      const Term needed = solver_.integer("needed", 0, std::max<Count>(most, 0));
      at->second = possible(solver_, "bystander", {keeps_bystander(site_, needed, wide)});
    }
    const auto roomiest = std::max_element(
        contest.classes->begin(), contest.classes->end(), [&](NodeClassId one, NodeClassId other) {
          const auto room = [&](NodeClassId id) {
            return std::min(site_.node_classes[id].usable_cores(), 2 * reorder_rounds(site_) + 1);
          };
          return room(one) < room(other);
        });
    if (at->second) suspect(Fault::Bystander, Severity::Note, contest, *roomiest);
  }

  void assume() {
    std::vector<std::string>& all = proof_.assumptions;
    all = {"first-in-line: victims are judged needless only for a job at the head of the queue",
           "prompt-exit: a preempted job exits when told to, and its epilog takes no time"};
    if (few_victims_)
      all.push_back(fmt::format("few-victims: no job needs {} or more others preempted at once",
                                reorder_rounds(site_)));
    if (*site_.preempt.gang)
      all.emplace_back("gang-choice: the cores on which Slurm overlaps a job count as needed");
  }

  const Contests contests_;
  const Site& site_;
  Solver& solver_;
  Proof proof_;
  Suspects suspects_;
  bool few_victims_ = false;
  std::map<std::pair<Count, bool>, bool> bystanders_;
};

}  // namespace

Proof prove(const Inquiry& inquiry, Solver& solver) { return Prover(inquiry, solver).run(); }

}  // namespace sverify::protection
