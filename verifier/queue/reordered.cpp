// Jobs whose place changes among those that wait for the same nodes (ORD-1 to ORD-5).
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "verifier/queue/parts.h"

namespace sverify::queue {
namespace {

using scheduler::Entry;

double real(Count value) { return static_cast<double>(value); }

// Slurm's own figure, moved by as much as the change moves the formula's.
class Priorities {
 public:
  explicit Priorities(const Comparison& comparison)
      : live_(comparison.today.state), before_(comparison.before), after_(comparison.after) {
    for (const FairShare& share : live_.fair_shares)
      factors_[share.user + '|' + share.account] = share.factor;
  }

  Count before(const Entry& entry) const {
    const LiveJob& job = live_.jobs[entry.job->id];
    const PriorityTerms* terms = terms_of(entry);
    return job.terms.size() > 1 && terms != nullptr ? terms->total
                                                    : job.priority.value_or(entry.priority);
  }

  // priority/basic leaves queued jobs as they are.
  Count after(const Entry& entry) const {
    const Entry* old = counterpart(entry);
    const PrioritySettings& was = before_.site.priority;
    const PrioritySettings& now = after_.site.priority;
    if (old == nullptr || (*now.multifactor && !*was.multifactor)) return entry.priority;
    if (!*now.multifactor) return old->priority;
    double change = after_.priority(entry) - before_.priority(*old);
    // What the formula lacks of a term grows with the term's weight.
    if (const std::optional<double> factor = fair_share(*old); factor && *was.weight_fairshare > 0)
      change += (*factor - before_.fair_share(*old)) *
                real(*now.weight_fairshare - *was.weight_fairshare);
    const PriorityTerms* terms = terms_of(*old);
    if (terms != nullptr && !before_.site.accounting.qos_known && *was.weight_qos > 0)
      change += real(terms->qos) * (real(*now.weight_qos) / real(*was.weight_qos) - 1);
    return std::max<Count>(old->priority + std::llround(change), 1);
  }

  // The same job in the same partition, on the old side.
  const Entry* counterpart(const Entry& entry) const {
    for (const Entry& old : before_.entries(entry.job->id)) {
      if (old.partition->name == entry.partition->name) return &old;
    }
    return nullptr;
  }

 private:
  const PriorityTerms* terms_of(const Entry& entry) const {
    for (const PriorityTerms& terms : live_.jobs[entry.job->id].terms) {
      if (terms.partition == entry.partition->name) return &terms;
    }
    return nullptr;
  }

  std::optional<double> fair_share(const Entry& entry) const {
    const LiveJob& job = live_.jobs[entry.job->id];
    const auto found = factors_.find(job.user + '|' + job.request.account);
    if (found != factors_.end()) return found->second;
    const PriorityTerms* terms = terms_of(entry);
    if (terms == nullptr) return std::nullopt;
    return real(terms->fair_share) / std::max(real(*before_.site.priority.weight_fairshare), 1.0);
  }

  const LiveState& live_;
  const Side& before_;
  const Side& after_;
  std::unordered_map<std::string, double> factors_;
};

struct Place {
  const Entry* before = nullptr;
  const Entry* after = nullptr;
  std::size_t rank_after = 0;
};

std::vector<Origin> causes(const Site& before, const Site& after, const Place& own,
                           const Place& other) {
  std::vector<Origin> settings;
  const auto compare = [&](const auto& old, const auto& now) {
    if (*old != *now && std::ranges::count(settings, now.origin) == 0)
      settings.push_back(now.origin);
  };
  for (const Place* place : {&own, &other}) {
    compare(place->before->partition->priority_tier, place->after->partition->priority_tier);
    compare(place->before->partition->priority_job_factor,
            place->after->partition->priority_job_factor);
    const QosId old = place->before->credentials.qos;
    const QosId now = place->after->credentials.qos;
    if (old != kNone && now != kNone)
      compare(before.accounting.qos[old].priority, after.accounting.qos[now].priority);
  }
  using P = PrioritySettings;
  for (const auto weight : {&P::weight_age, &P::weight_assoc, &P::weight_fairshare,
                            &P::weight_job_size, &P::weight_partition, &P::weight_qos})
    compare(before.priority.*weight, after.priority.*weight);
  compare(before.priority.multifactor, after.priority.multifactor);
  return settings;
}

// `line` is in the old order.
void report_moves(Comparison& comparison, PartitionId partition, const std::vector<Place>& line,
                  std::vector<bool>& reported) {
  std::vector<std::size_t> ranks;
  ranks.reserve(line.size());
  for (const Place& place : line) ranks.push_back(place.rank_after);
  std::ranges::sort(ranks);
  // Of those behind each job, the one that ends up first; of those ahead, the one that ends up
  // last.
  std::vector<const Place*> first_behind(line.size());
  for (std::size_t index = line.size(); index-- > 0;) {
    const bool leads =
        index + 1 == line.size() || line[index].rank_after < first_behind[index + 1]->rank_after;
    first_behind[index] = leads ? &line[index] : first_behind[index + 1];
  }
  const Place* last_ahead = line.data();
  for (std::size_t index = 0; index < line.size(); ++index) {
    const Place& own = line[index];
    if (own.rank_after > last_ahead->rank_after) last_ahead = &own;
    const auto place =
        static_cast<std::size_t>(std::ranges::lower_bound(ranks, own.rank_after) - ranks.begin());
    const JobId job = own.after->job->id;
    if (place == index || own.after->partition_id() != partition || reported[job]) continue;
    reported[job] = true;
    const Place& other = place < index ? *last_ahead : *first_behind[index];
    JobEffect& effect = comparison.add(
        JobEffect::Kind::Reordered, job,
        fmt::format("moves from place {} to {} for the nodes of {}, {} job {}", index + 1,
                    place + 1, own.after->partition->name, place < index ? "ahead of" : "behind",
                    comparison.today.state.jobs[other.after->job->id].label),
        causes(comparison.before.site, comparison.after.site, own, other));
    effect.place_before = static_cast<Count>(index) + 1;
    effect.place_after = static_cast<Count>(place) + 1;
  }
}

}  // namespace

void find_reordered(Comparison& comparison, const std::vector<bool>& stranded) {
  const Priorities priorities(comparison);
  const auto before =
      comparison.before.line_up([&](const Entry& entry) { return priorities.before(entry); });
  const auto after =
      comparison.after.line_up([&](const Entry& entry) { return priorities.after(entry); });
  std::unordered_map<const Entry*, Place> places;
  for (std::size_t rank = 0; rank < after.size(); ++rank) {
    const Entry* old = priorities.counterpart(*after[rank]);
    if (!stranded[after[rank]->job->id]) places[old] = {old, after[rank], rank};
  }
  std::vector<Place> all;
  for (const Entry* entry : before) {
    if (const auto found = places.find(entry); found != places.end()) all.push_back(found->second);
  }

  const Site& site = comparison.after.site;
  std::vector<bool> reported(stranded.size());
  for (PartitionId partition = 0; partition < std::ssize(site.partitions); ++partition) {
    std::vector<bool> competes(site.partitions.size());
    for (PartitionId other = 0; other < std::ssize(competes); ++other)
      competes[other] = site.overlap(partition, other);
    std::vector<Place> line;
    std::vector<bool> is_in_line(stranded.size());
    for (const Place& place : all) {
      const JobId job = place.after->job->id;
      if (!competes[place.after->partition_id()] || is_in_line[job]) continue;
      is_in_line[job] = true;
      line.push_back(place);
    }
    report_moves(comparison, partition, line, reported);
  }
}

}  // namespace sverify::queue
