#include "encoder/overtaking.h"

#include <algorithm>

#include "encoder/priority.h"
#include "model/preemption.h"

namespace sverify {
namespace {

// BF-15: time limits are enforced by a sweep.
constexpr Seconds kSweep = 30;
constexpr Count kManyJobs = 100'000'000;

Minutes longest(const Submitter& who) { return std::min(*who.longest, kYear / kMinute); }

const Partition& partition_of(const Site& site, const Submitter& who) {
  return site.partitions[who.credentials.partition];
}

bool shares_nodes(const Site& site, const Submitter& who, const NodeClass& node) {
  const OverSubscribe& sharing = *partition_of(site, who).over_subscribe;
  if (sharing.rows > 1) return true;
  return *site.select.type != SelectType::Linear &&
         sharing.mode != OverSubscribe::Mode::Exclusive && node.usable_cores() > 1;
}

bool shares_cores(const Site& site) {
  return *site.preempt.gang ||
         std::any_of(site.partitions.begin(), site.partitions.end(),
                     [](const Partition& partition) { return partition.over_subscribe->rows > 1; });
}

bool may_not_accrue(const Site& site, const Submitter& who) {
  return std::any_of(who.limits.begin(), who.limits.end(), [&](const EffectiveLimit& limit) {
    const bool on_accrual = limit.kind == LimitKind::GrpJobsAccrue ||
                            limit.kind == LimitKind::MaxJobsAccruePerAccount ||
                            limit.kind == LimitKind::MaxJobsAccruePerUser;
    return on_accrual && (is_shared(site, limit) || limit.value == 0);
  });
}

Count certain_age_points(const Site& site, Horizon horizon, bool age_may_stall) {
  return horizon == Horizon::ForEver && !age_may_stall ? *site.priority.weight_age : 0;
}

}  // namespace

// All that the query reads beyond the site's own settings, so equal facts have equal answers.
struct OvertakingProof::Facts {
  int rank;
  bool same_partition;
  bool can_pass_beside;  // the rival can fit where the victim does not
  bool owners;
  bool holder_yields;  // backfill takes the holder as gone
  bool holder_exempt;
  bool rival_yields;
  bool age_may_stall;
  bool others_fit_in_partition;
  std::vector<Count> key;
};

OvertakingProof::Facts OvertakingProof::facts_of(const Rivalry& rivalry) const {
  const Submitter& victim = *rivalry.victim;
  const Submitter& rival = *rivalry.rival;
  const Submitter& holder = *rivalry.holder;
  const bool owners = *partition_of(site_, victim).exclusive_user ||
                      *partition_of(site_, holder).exclusive_user || !workload_.no_owner_flags;
  const bool takes_holder = preempts(site_, victim, holder);
  const bool holder_exempt = takes_holder && *exempt_time(site_, holder.credentials) > 0;
  const bool may_spare = *site_.preempt.min_exempt_priority < kUnlimited;  // PRE-5
  const bool takes_rival =
      !may_spare && preempts(site_, victim, rival) && *exempt_time(site_, rival.credentials) == 0;
  // PRE-10: the victim has no claim on what it frees, so a slow or hidden kill can be undone.
  const bool kills_at_once = !owners && *grace_time(site_, rival.credentials) == 0;

  // SEL-8, PRE-11: a node's owner can be put on top of its own job, where the victim cannot.
  const bool owner_overlaps = owners && *site_.preempt.gang;

  Facts facts{.rank = fixed_rank(site_, victim, rival),
              .same_partition = victim.credentials.partition == rival.credentials.partition,
              .can_pass_beside = victim.widest > 1 || owner_overlaps ||
                                 *site_.scheduler.sched_interval < 0 ||
                                 (*site_.scheduler.bf_licenses && !site_.licenses.empty()) ||
                                 shares_nodes(site_, rival, site_.node_classes[rivalry.node_class]),
              .owners = owners,
              .holder_yields = takes_holder && !holder_exempt && !may_spare,
              .holder_exempt = holder_exempt,
              .rival_yields = takes_rival && (horizon_ == Horizon::Once || kills_at_once),
              .age_may_stall = may_not_accrue(site_, victim),
              .others_fit_in_partition = site_.node_count(victim.credentials.partition) > 1};
  // Without a threshold, all that priorities decide is whether the rival's can be lower than the
  // victim's, equal or higher. The signs of the extreme differences say that.
  const Count lead = rival.fixed_priority - victim.fixed_priority;
  const Count leeway = priority_leeway(site_);
  const Count lowest = lead - leeway - *site_.priority.weight_age;
  const Count highest = lead + leeway - certain_age_points(site_, horizon_, facts.age_may_stall);
  const bool has_threshold = *victim.reserve_threshold > 0;
  const Minutes max_time = *partition_of(site_, rival).max_time;
  facts.key = {facts.rank,
               facts.same_partition,
               facts.can_pass_beside,
               facts.owners,
               facts.holder_yields,
               facts.holder_exempt,
               facts.rival_yields,
               facts.age_may_stall,
               facts.others_fit_in_partition,
               has_threshold ? victim.fixed_priority : std::clamp<Count>(lowest, -1, 1),
               *victim.reserve_threshold,
               has_no_reserve(site_, victim),
               has_threshold ? rival.fixed_priority : std::clamp<Count>(highest, -1, 1),
               longest(rival),
               *rival.longest > max_time ? max_time : kUnlimited,
               has_no_reserve(site_, rival),
               overrun(site_, rival),
               longest(holder),
               overrun(site_, holder)};
  return facts;
}

const Openings& OvertakingProof::on_nodes(const Rivalry& rivalry) {
  const Facts facts = facts_of(rivalry);
  const auto [entry, is_new] = known_.try_emplace(facts.key);
  if (is_new && facts.rank >= 0 && !facts.rival_yields) entry->second = solve(rivalry, facts);
  return entry->second;
}

Standing OvertakingProof::free_standing(const Rivalry& rivalry, const Facts& facts) {
  const PrioritySettings& priority = site_.priority;
  const bool aged = horizon_ == Horizon::ForEver;
  Standing standing{.fits_now =
                        facts.can_pass_beside ? solver_.boolean("victim.fits") : Term(true)};
  standing.age = aged ? Term(kUnlimited) : solver_.integer("victim.age", 0, kYear);
  standing.priority = kFirstBasicPriority;
  if (*priority.multifactor) {
    const Count certain = certain_age_points(site_, horizon_, facts.age_may_stall);
    standing.priority =
        rivalry.victim->fixed_priority +
        solver_.integer("victim.priority", certain, *priority.weight_age + priority_leeway(site_));
  }
  if (facts.owners && !has(site_.release, Behaviour::BackfillPlansOnOwnedNodes))
    standing.hidden_by_owner = !standing.fits_now && solver_.boolean("owned");
  if (aged || site_.node_count() == 1) return standing;

  // Jobs above it that want other nodes.
  Ahead& ahead = standing.ahead;
  ahead.all = solver_.integer("ahead", 0, kManyJobs);
  const auto part_of = [&](const Term& whole) {
    const Term part = solver_.integer("ahead.part", 0, kManyJobs);
    solver_.require(part <= whole);
    return part;
  };
  ahead.of_association = ahead.of_user = part_of(ahead.all);
  if (!facts.others_fit_in_partition) return standing;
  ahead.in_partition = part_of(ahead.all);
  ahead.of_user_in_partition = part_of(least(ahead.of_user, ahead.in_partition));
  ahead.reserved_in_partition = part_of(ahead.in_partition);
  return standing;
}

Openings OvertakingProof::solve(const Rivalry& rivalry, const Facts& facts) {
  const Submitter& rival = *rivalry.rival;
  const Submitter& holder = *rivalry.holder;
  const bool once = horizon_ == Horizon::Once;
  solver_.reset();

  // The invariant: the last job that the victim waits for ends by `due`.
  const Term remaining = solver_.integer("holder.remaining", -overrun(site_, holder) - kSweep,
                                         longest(holder) * kMinute);
  // PRE-3: an owner hides the holder from preemption. Where backfill plans on such nodes, it waits
  // for the holder's end, as for any other job's.
  const bool may_hide = facts.holder_yields && facts.owners &&
                        has(site_.release, Behaviour::BackfillPlansOnOwnedNodes);
  const Term hidden = may_hide ? solver_.boolean("holder.hidden") : Term(false);
  const Term expected =
      ite(facts.holder_yields && !hidden, 0, expected_end(site_, holder, remaining));
  const Term by_limit = ite(facts.holder_yields && (once || !hidden), 0, most(remaining, 0));
  const Term due =
      once && facts.holder_exempt ? least(by_limit, solver_.integer("exempt", 0, kYear)) : by_limit;
  const Term batching =
      batches_estimates(site_, workload_) ? solver_.integer("batching", 0, 2 * kYear) : Term(0);

  Standing standing = free_standing(rivalry, facts);
  standing.planned_start = ite(standing.fits_now, 0, expected + batching);
  Treatment victim = treat(site_, *rivalry.victim, standing);
  // It starts itself if it fits and a pass gets to it.
  const Term first = standing.ahead.all == 0 && victim.main_tries;
  solver_.require(!standing.fits_now || !(first || victim.backfill_tries ||
                                          (victim.main_tries && !site_.scheduler.backfills())));

  const Term priority =
      rival.fixed_priority + solver_.integer("rival.priority", 0, priority_leeway(site_));
  if (facts.rank == 0 && *site_.priority.multifactor) {
    // An aged job that stays first is not tied with a new one.
    const bool strictly = !once && *site_.priority.weight_age > 0;
    solver_.require(strictly ? priority < standing.priority : priority <= standing.priority);
  }
  Standing behind{.fits_now = true, .age = kUnlimited, .priority = kUnlimited};
  behind.ahead.all = standing.ahead.all;
  if (facts.same_partition) behind.ahead.in_partition = standing.ahead.in_partition;
  const Treatment overtaker = treat(site_, rival, behind);

  const Term time_limit = solver_.integer("rival.minutes", 1, longest(rival));
  const Term planned = planned_duration(site_, rival, time_limit);
  const Term interactive =
      workload_.interactive ? solver_.boolean("rival.interactive") : Term(false);
  solver_.require(
      any_of({overtaker.main_tries && !victim.blocks,
              overtaker.backfill_tries && (!victim.reserves || planned < victim.reserved_from),
              interactive && passes_at_submission(site_, standing, priority, true)}));
  // A finite overrun delays the victim once, since plans go by time limits.
  const Seconds extra = once || overrun(site_, rival) == kYear ? overrun(site_, rival) : 0;
  const Term overruns = extra > 0 ? solver_.boolean("rival.overruns") : Term(false);
  solver_.require(time_limit * kMinute + ite(overruns, extra, 0) > ite(standing.fits_now, 0, due));

  Gaps& gaps = victim.gaps;
  const Term hole = !standing.fits_now && expected > most(ite(hidden, remaining, by_limit), 1);
  const bool holder_overruns = overrun(site_, holder) > 0;
  const bool as_one_minute = planned.is_constant() && has_no_reserve(site_, rival);
  gaps[Gap::Owner] = gaps[Gap::Owner] || hidden;
  gaps[Gap::Interactive] = interactive;
  gaps[Gap::Overrun] = overruns || (hole && holder_overruns);
  gaps[Gap::KillWait] = hole && !holder_overruns;
  gaps[as_one_minute ? Gap::RivalNoReserve : Gap::LongerThanPlanned] =
      planned < time_limit * kMinute;
  gaps[Gap::ExemptTime] = due < by_limit;
  gaps[Gap::BatchedEstimate] = batching > 0;
  return enumerate(gaps);
}

// First the branches that are enough alone, then, by blocking each in turn, those that are not.
Openings OvertakingProof::enumerate(const Gaps& gaps) {
  Openings openings;
  Terms closed;
  while (solver_.check("overtaking", closed) == Answer::Possible) {
    std::vector<Gap> open;
    for (int index = 0; index < kGapCount; ++index) {
      if (solver_.holds(gaps.open[index])) open.push_back(static_cast<Gap>(index));
    }
    if (open.empty()) {
      openings.unexplained = true;
      break;
    }
    const auto is_enough = [&](Gap gap) {
      return solver_.check("overtaking.alone", {gaps[gap], !gaps.any_but(gap)}) == Answer::Possible;
    };
    const auto alone =
        open.size() == 1 ? open.begin() : std::find_if(open.begin(), open.end(), is_enough);
    if (alone != open.end()) {
      openings.gaps.push_back(*alone);
      closed.push_back(!gaps[*alone]);
      continue;
    }
    // Some other branch may be enough alone in another state; look there before settling.
    const auto unavoidable = [&](Gap gap) {
      Terms without = closed;
      without.push_back(!gaps[gap]);
      return solver_.check("overtaking.without", without) != Answer::Possible;
    };
    const auto needed = std::find_if(open.begin(), open.end(), unavoidable);
    if (needed != open.end()) openings.gaps.push_back(*needed);
    closed.push_back(!gaps[needed != open.end() ? *needed : open.back()]);
  }
  return openings;
}

bool OvertakingProof::on_headroom(const Submitter& victim, const EffectiveLimit* limit,
                                  Count size) {
  Count capacity = kUnlimited;
  Count largest = size;
  if (limit != nullptr && limit->tres == kNone) {
    // Each job has a CPU of its own, unless cores are shared.
    capacity = shares_cores(site_) ? kManyJobs : total_tres(site_, kNone)[kCpu];
    largest = 1;
  } else if (limit != nullptr && limit->tres != kBilling &&
             (limit->kind == LimitKind::GrpTres || limit->kind == LimitKind::MaxTresPerAccount)) {
    capacity = total_tres(site_, kNone)[limit->tres];
    largest = limit->tres == kNode ? victim.widest
                                   : total_tres(site_, victim.credentials.partition)[limit->tres];
    const bool counted_twice = limit->tres == kCpu
                                   ? shares_cores(site_)
                                   : limit->tres == kMemory && !*site_.select.tracks_memory;
    if (counted_twice) capacity = kUnlimited;
  }
  const auto [entry, is_new] =
      known_headroom_.try_emplace({limit == nullptr, size, capacity, std::min(largest, size)});
  if (!is_new) return entry->second;

  solver_.reset();
  const Term need = solver_.integer("victim.need", 1, std::min(largest, size));
  const Term others = solver_.integer("others.use", 1, capacity);
  solver_.require(others + need > size);
  // Backfill never projects a limit's use (BF-2), so only a planned licence keeps its headroom.
  const Standing standing{.over_limit = limit != nullptr,
                          .short_of_licenses = limit == nullptr,
                          .age = kUnlimited,
                          .priority = kUnlimited};
  const Gaps gaps = treat(site_, victim, standing).gaps;
  entry->second =
      solver_.check("headroom", {gaps[Gap::Limit] || gaps[Gap::License]}) != Answer::Impossible;
  return entry->second;
}

// Only backfill plans licences. The main pass holds back nodes (MAIN-5), and ends only at a job
// that is short of licences already (MAIN-11).
bool OvertakingProof::on_free_licenses(const Submitter& victim, Count size) {
  solver_.reset();
  const Term need = solver_.integer("victim.need", 1, size);
  const Term taken = solver_.integer("rival.need", 1, size);
  const Standing aged{.age = kUnlimited, .priority = kUnlimited};
  const Term starts = treat(site_, victim, aged).main_tries ||
                      (workload_.interactive && passes_at_submission(site_, aged, 0, false));
  return solver_.check("licenses", {starts, need + taken > size}) != Answer::Impossible;
}

}  // namespace sverify
