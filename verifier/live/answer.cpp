#include "verifier/live/answer.h"

#include <algorithm>
#include <set>

#include "verifier/live/reservations.h"
#include "verifier/live/variants.h"

namespace sverify {
namespace {

using Kind = Hindrance::Kind;
using Outlook = JobAnswer::Outlook;

constexpr std::size_t kMostSuggestions = 3;
// Backfill takes a job without a time limit to run for a year (BF-3).
constexpr Seconds kOutOfSight = kYear / 2;

template <class Test>
bool hindered(const Prospects& prospects, Test test) {
  return std::any_of(prospects.hindrances.begin(), prospects.hindrances.end(), test);
}

// The scheduler knows only a reservation's next turn. Gives one whose later turns rule out `start`.
const Reservation* in_the_way_again(const Cluster& cluster, JobId id, const Start& start) {
  constexpr std::pair<std::string_view, Seconds> kPeriods[] = {{"HOURLY", kHour},
                                                               {"DAILY", kDay},
                                                               {"WEEKDAY", kDay},
                                                               {"WEEKEND", kDay},
                                                               {"WEEKLY", 7 * kDay}};
  const Site& site = cluster.site;
  const LiveJob& job = cluster.state.jobs[id];
  const Seconds span = least_span(site, job);
  for (const Reservation& other : site.reservations) {
    if (other.name == job.request.reservation || other.end == kNever ||
        std::ranges::find_first_of(start.nodes, other.nodes) == start.nodes.end()) {
      continue;
    }
    if (has_flag(other, "TIME_FLOAT") && span > other.start) return &other;
    for (const auto& [flag, period] : kPeriods) {
      if (!has_flag(other, flag)) continue;
      const Seconds turns = start.at < other.end ? 1 : (start.at - other.end) / period + 1;
      if (start.at + span > other.start + turns * period) return &other;
    }
  }
  return nullptr;
}

// Slurm tries a job that names no reservation in each magnetic one that admits it.
std::vector<Request> drawn_to_magnets(const Site& site, const Request& request) {
  std::vector<Request> requests;
  for (const Reservation& magnet : site.reservations) {
    if (has_flag(magnet, "MAGNETIC") && request.reservation.empty() && magnet.start <= 0 &&
        magnet.end > 0 && !(magnet.users.empty() && magnet.accounts.empty())) {
      requests.emplace_back(request).reservation = magnet.name;
    }
  }
  return requests;
}

// The variants from `first` on are those of drawn_to_magnets.
void follow_magnets(std::size_t first, Prospects& prospects) {
  for (std::size_t index = first; index < prospects.variant_starts.size() && !prospects.start;
       ++index) {
    prospects.start = prospects.variant_starts[index];
    if (prospects.start)
      std::erase_if(prospects.hindrances,
                    [](const Hindrance& one) { return one.kind >= Kind::Limit; });
  }
}

void foresee(const Cluster& cluster, JobAnswer& answer) {
  const Prospects& prospects = answer.prospects;
  if (hindered(prospects, [](const Hindrance& one) { return one.is_final(); })) {
    answer.outlook = Outlook::Never;
    return;
  }
  if (hindered(prospects, [](const Hindrance& one) {
        return one.kind == Kind::Held || one.kind == Kind::Unexplained;
      })) {
    return;
  }
  const auto settle = [&](Outlook outlook, Start start) {
    if (const Reservation* again =
            start.at > 0 ? in_the_way_again(cluster, answer.job, start) : nullptr) {
      answer.returning = again->name;
      return;
    }
    // Slurm cancels a job once it can no longer end by its deadline.
    const LiveJob& job = cluster.state.jobs[answer.job];
    answer.misses_deadline =
        job.deadline != kNever && start.at + least_span(cluster.site, job) > job.deadline;
    if (answer.misses_deadline) return;
    const Seconds cycle = std::max<Seconds>(*cluster.site.scheduler.bf_interval, 1);
    answer.outlook = outlook == Outlook::Forecast && start.at < cycle ? Outlook::Now : outlook;
    answer.start = std::move(start);
  };
  const bool unhindered = prospects.start && prospects.hindrances.empty();
  // PRE-10: a job has no claim on the nodes that it frees, so a run decides where one is
  // affordable.
  if (unhindered && prospects.start->victims.empty()) return settle(Outlook::Now, *prospects.start);
  const Forecast ahead = forecast(cluster, answer.job);
  if (ahead.start) return settle(Outlook::Forecast, *ahead.start);
  if (!ahead.cut_short) return;
  if (unhindered) return settle(Outlook::Forecast, *prospects.start);
  const Seconds bound = std::max(prospects.not_before, ahead.reached);
  const std::optional<Plan>& plan = prospects.plan;
  if (plan && !plan->nodes.empty() && plan->start >= bound && plan->start < kOutOfSight)
    return settle(Outlook::Planned, {plan->start, prospects.partition, plan->nodes, {}});
  if (bound > 0 && bound < kOutOfSight) settle(Outlook::NotBefore, {.at = bound});
}

// The cheapest of each aspect. Two changes at once are offered only if no single one will do.
std::vector<Suggestion> pick(std::vector<Variant> variants, const Prospects& prospects) {
  std::vector<Suggestion> suggestions;
  std::set<std::string> aspects;
  for (std::size_t index = 0; index < variants.size(); ++index) {
    Variant& variant = variants[index];
    const std::optional<Start>& start = prospects.variant_starts[index];
    if (!start || start->at > 0 || (variant.changes.size() > 1 && !suggestions.empty())) continue;
    if (aspects.insert(variant.aspect).second && suggestions.size() < kMostSuggestions)
      suggestions.push_back({std::move(variant.changes), std::move(variant.request), *start});
  }
  return suggestions;
}

}  // namespace

JobAnswer answer_job(const Cluster& cluster, JobId job) {
  const LiveJob& listed = cluster.state.jobs[job];
  std::vector<Variant> variants;
  if (listed.demand_known) variants = variants_of(cluster.site, listed);
  std::vector<Request> requests;
  requests.reserve(variants.size());
  for (const Variant& variant : variants) requests.push_back(variant.request);
  for (Request& request : drawn_to_magnets(cluster.site, listed.request))
    requests.push_back(std::move(request));

  JobAnswer answer{.job = job, .prospects = prospects_of(cluster, job, requests)};
  follow_magnets(variants.size(), answer.prospects);
  foresee(cluster, answer);
  answer.tried_changes =
      listed.demand_known && answer.outlook != Outlook::Now && !answer.prospects.start &&
      !hindered(answer.prospects, [](const Hindrance& one) {
        return one.defers() || one.kind == Kind::Unexplained || one.kind == Kind::NeverSatisfied;
      });
  if (answer.tried_changes) answer.suggestions = pick(std::move(variants), answer.prospects);
  return answer;
}

}  // namespace sverify
