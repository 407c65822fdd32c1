#include "policies/limits/search.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "encoder/job_limits.h"
#include "policies/sharers.h"
#include "policies/venues.h"
#include "policies/watch.h"

namespace sverify {
namespace {

constexpr Count kMostSingleJobs = 8;  // more make an array
constexpr Minutes kShortJob = 10;

// Looks for `copies` equal jobs, of which the last goes over the limit. They are one user's if that
// is enough.
class Search {
 public:
  Search(const Inquiry& inquiry, const Suspect& suspect, Solver& solver, const Offer& offer)
      : site_(inquiry.site),
        who_(*suspect.parties.front()),
        node_class_(suspect.node_class),
        intended_(intended_of(site_, suspect)),
        solver_(solver),
        offer_(offer),
        most_copies_(kCopiesPerDepth * inquiry.depth),
        sharers_(sharers(inquiry, who_, intended_.limit)),
        tries_(2 * inquiry.depth) {}

  void run() {
    const Count most = is_pooled(intended_.limit) ? std::ssize(sharers_) : 1;
    for (users_ = 1; users_ <= most; ++users_) {
      if (attempt_all()) return;
    }
  }

 private:
  // True ends the search.
  bool attempt_all() {
    const EffectiveLimit& limit = intended_.limit;
    const std::vector<Count> nodes =
        widths(fewest_nodes(site_, who_), who_.widest, limit.tres == kNode ? limit.value + 1 : 0);
    if (counts_jobs(limit)) {
      return nodes.empty() || (!only_submits() && limit.value > most_copies_) ||
             attempt(nodes.front(), limit.value + 1);
    }
    const Count most = is_pooled(limit) ? most_copies_ / users_ : 1;
    for (const Count each : widths(1, most, limit.value / users_ + 1)) {
      for (const Count width : nodes) {
        if (attempt(width, each * users_)) return true;
      }
    }
    return false;
  }

  bool only_submits() const { return bound_of(intended_.limit.kind) == Bound::SubmittedJobs; }

  Minutes time_limit() const {
    const Bound bound = bound_of(intended_.limit.kind);
    const Minutes wanted = bound == Bound::Wall ? std::max<Minutes>(2 * intended_.limit.value, 1)
                           : bound == Bound::TresMinutes ? intended_.limit.value + 1
                                                         : kShortJob;
    return std::min({wanted, *who_.longest, kYear / kMinute});
  }

  Term goes_over(const FreeJob& job, Count copies) const {
    const EffectiveLimit& limit = intended_.limit;
    if (!is_pooled(limit))
      return breaks(limit.kind, limit.value, held(job, intended_), job.nodes, time_limit());
    // Nodes count once, so each copy must keep the others off its own (LIM-8).
    const Term apart =
        limit.tres != kNode || copies == 1 || job.cores * 2 > job.nodes * job.node.usable_cores();
    return apart && held(job, intended_) * copies > limit.value;
  }

  Term run_together(const FreeJob& job, Count copies) const {
    if (copies == 1 || only_submits()) return true;
    const Count nodes = site_.node_count(who_.credentials.partition);
    return job.cores * copies <= nodes * job.node.usable_cores() &&
           job.gpus * copies <= nodes * job.node.gres_count("gpu") &&
           (!job.usual.tracks_memory || job.memory * copies <= nodes * job.node.usable_memory());
  }

  // True ends the search.
  bool attempt(Count width, Count copies) {
    solver_.reset();
    const FreeJob job(site_, solver_, who_.credentials.partition, site_.node_classes[node_class_],
                      width);
    solver_.require(job.exact && escapes(job, intended_) && goes_over(job, copies) &&
                    run_together(job, copies));
    // A node's other devices count against no one.
    if (is_forgotten(site_, intended_))
      solver_.require(job.amount(intended_.tres, Measure::Requested) == held(job, intended_));
    const bool stray = intended_.state == LimitState::OfOwnQos;
    const bool in_force = intended_.state == LimitState::InForce;
    const bool uncounted = in_force && *site_.select.type == SelectType::Linear;
    solver_.require(
        may_run(job, who_, time_limit(), stray || uncounted ? 1 : ceil_div(copies, users_)));
    // Jobs that run are billed in full, so only the last can go over.
    if (in_force && intended_.limit.tres == kBilling && copies > 1)
      solver_.require(held(job, intended_) * copies - job.uncounted(intended_.tres) <=
                      intended_.limit.value);
    if (solver_.check("limit-exceeded") != Answer::Possible) return false;
    // A plain job can go over by a rounding error, which would show little.
    if (in_force && intended_.limit.tres == kBilling)
      solver_.prefer(held(job, intended_) * copies * 4 >= intended_.limit.value * 5);
    job.prefer_plain();
    if (is_pooled(intended_.limit) || bound_of(intended_.limit.kind) == Bound::JobSize)
      solver_.prefer(held(job, intended_) * copies == 2 * intended_.limit.value);
    if (solver_.solve("limit-exceeded") != Answer::Possible) return false;

    Request request = job.request(who_.request);
    request.time = time_limit();
    if (offer_(trace_of(request, request, copies))) return true;
    Request changed = request;
    if (stray && copies > 1) {
      changed.qos.clear();
      if (offer_(trace_of(changed, request, copies))) return true;
    }
    request.nodelist = first_nodes(site_, node_class_, width);
    return offer_(trace_of(changed, request, copies)) || --tries_ == 0;
  }

  Trace trace_of(const Request& earlier, const Request& last, Count copies) const {
    const Seconds pause = copies == 1 ? 0 : 2 * scheduling_cycle(site_);
    const Seconds runtime = std::max(5 * kMinute, 2 * pause);
    Trace trace{.until = pause + runtime + kMinute, .victim = "over"};
    for (Count index = 0; index < users_; ++index) {
      const Submitter& owner = sharers_[index];
      // They take turns, and the last turn is the first user's.
      for (Count left = (copies - 1 + index) / users_; left > 0;) {
        Request request = earlier;
        request.account = owner.request.account;
        if (index > 0) request.qos = owner.request.qos;
        if (copies > kMostSingleJobs && *site_.max_array_size > 0) {
          request.array.resize(std::min(left, *site_.max_array_size));
          std::iota(request.array.begin(), request.array.end(), 0);
          request.hold = only_submits();
        }
        left -= std::max<Count>(static_cast<Count>(request.array.size()), 1);
        trace.jobs.push_back({fmt::format("within-{}", trace.jobs.size() + 1), 0, owner.user,
                              runtime, std::nullopt, std::move(request)});
      }
    }
    trace.jobs.push_back({trace.victim, pause, who_.user, runtime, std::nullopt, last});
    return trace;
  }

  const Site& site_;
  const Submitter& who_;
  NodeClassId node_class_;
  IntendedLimit intended_;
  Solver& solver_;
  const Offer& offer_;
  Count most_copies_;
  std::vector<Submitter> sharers_;
  Count users_ = 1;  // how many of them submit
  int tries_;
};

}  // namespace

bool counts_jobs(const EffectiveLimit& limit) {
  return bound_of(limit.kind) == Bound::RunningJobs || bound_of(limit.kind) == Bound::SubmittedJobs;
}

bool is_pooled(const EffectiveLimit& limit) {
  return counts_jobs(limit) || bound_of(limit.kind) == Bound::PoolSize;
}

Term held(const FreeJob& job, const IntendedLimit& intended) {
  return intended.tres.empty() ? Term(1) : job.amount(intended.tres, Measure::Held);
}

Term escapes(const FreeJob& job, const IntendedLimit& intended) {
  return intended.state != LimitState::InForce || is_forgotten(job.site, intended) ||
         job.uncounted(intended.tres) > 0;
}

IntendedLimit intended_of(const Site& site, const Suspect& suspect) {
  return IntendedLimits(site).of(suspect.parties.front()->credentials)[suspect.variant];
}

void search_limits(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
                   const Offer& offer) {
  Search(inquiry, suspect, solver, offer).run();
}

}  // namespace sverify
