#include "encoder/moab/iteration.h"

#include <algorithm>
#include <map>

namespace sverify::moab {
namespace {

Term within(const std::vector<Usage>& usage, Count EffectiveLimit::*bound) {
  Terms over;
  for (const Usage& each : usage) over.push_back(each.over(each.limit->*bound));
  return !any_of(over);
}

class Iteration {
 public:
  Iteration(const Stage& stage, Timetable timetable, const std::vector<Waiting>& queue,
            const Term& loaded)
      : stage_(stage),
        timetable_(std::move(timetable)),
        queue_(queue),
        loaded_(*stage.site.moab->availability == NodeAvailability::Dedicated ? Term(0) : loaded),
        outcomes_(queue.size()) {}

  std::vector<Outcome> run() && {
    for (std::size_t i = 0; i < queue_.size(); ++i) {
      if (goes_first(i)) serve(i, false, 0);
    }
    Term blocked = false;
    std::map<std::size_t, Term> reserved;
    for (std::size_t i = 0; i < queue_.size(); ++i) {
      const Actor& actor = *queue_[i].actor;
      Term& taken =
          reserved.try_emplace(reservation_depth(stage_.site, actor.who->credentials).bucket, 0)
              .first->second;
      if (!goes_first(i)) serve(i, blocked, taken);
      blocked = blocked || outcomes_[i].treatment.blocks;
      taken = taken + ite(outcomes_[i].treatment.reserves, actor.copies, 0);
    }
    for (const auto bound : {&EffectiveLimit::soft, &EffectiveLimit::value}) {
      for (std::size_t i = 0; i < queue_.size(); ++i) backfill(i, bound);
    }
    return std::move(outcomes_);
  }

 private:
  bool goes_first(std::size_t i) const {
    return has_flag(stage_.site, *queue_[i].actor->who, &MoabCredential::reserve_always);
  }
  Count at_once(std::size_t i) const { return queue_[i].in_a_row ? 1 : queue_[i].actor->copies; }
  Term fits_now(std::size_t i, const Term& unusable) const {
    const Actor& actor = *queue_[i].actor;
    return timetable_.fits(actor.size * at_once(i), 0, actor.duration(), unusable);
  }

  void serve(std::size_t i, const Term& blocked, const Term& reserved) {
    const Actor& actor = *queue_[i].actor;
    const Term fits = fits_now(i, loaded_);
    const Term only_load = queue_[i].was_reserved ? !fits && fits_now(i, 0) : Term(false);
    Outcome& outcome = outcomes_[i];
    outcome.treatment =
        treat(stage_.site, *actor.who,
              {fits, only_load, blocked, reserved, timetable_.usage(actor, at_once(i))});
    outcome.starts = stage_.solver.define("starts", outcome.treatment.starts);
    const Term reserves = stage_.solver.define("reserves", outcome.treatment.reserves);
    outcome.reserved_for =
        reserves.is_false() ? Term(kNever) : timetable_.first_slot(actor, 1, false);
    timetable_.add_running(actor, actor.duration(), outcome.starts);
    timetable_.add_reserved(actor, outcome.reserved_for, reserves);
  }

  void backfill(std::size_t i, Count EffectiveLimit::*bound) {
    const Actor& actor = *queue_[i].actor;
    Outcome& outcome = outcomes_[i];
    const bool has_soft =
        std::any_of(actor.who->limits.begin(), actor.who->limits.end(),
                    [](const EffectiveLimit& limit) { return limit.soft != limit.value; });
    if (outcome.treatment.left_to_backfill.is_false() ||
        (bound == &EffectiveLimit::value && !has_soft))
      return;
    const Term starts =
        stage_.solver.define("backfills", outcome.treatment.left_to_backfill && !outcome.starts &&
                                              fits_now(i, loaded_) &&
                                              within(timetable_.usage(actor, at_once(i)), bound));
    timetable_.add_running(actor, actor.duration(), starts);
    outcome.starts = outcome.starts || starts;
  }

  const Stage& stage_;
  Timetable timetable_;
  const std::vector<Waiting>& queue_;
  const Term loaded_;
  std::vector<Outcome> outcomes_;
};

}  // namespace

void Timetable::add_running(const Actor& actor, const Term& left, const Term& present) {
  if (!present.is_false()) bookings_.push_back({&actor, actor.copies, present, 0, left});
}

void Timetable::add_reserved(const Actor& actor, const Term& start, const Term& present) {
  if (!present.is_false())
    bookings_.push_back({&actor, 1, present, start, start + actor.duration() * actor.copies});
}

Term Timetable::fits(const Term& units, const Term& start, const Term& duration,
                     const Term& unusable) const {
  const auto room_at = [&](const Term& time, const Term& lost) {
    Terms held{units, lost};
    for (const Booking& booking : bookings_) {
      held.push_back(ite(booking.present && booking.from <= time && time < booking.to,
                         booking.actor->size * booking.at_once, 0));
    }
    return sum(held) <= stage_->capacity;
  };
  Terms room{room_at(start, unusable)};
  for (const Booking& booking : bookings_) {
    if (booking.from.is_constant() && booking.from.constant() == 0) continue;
    room.push_back(
        implies(booking.present && start < booking.from && booking.from < start + duration,
                room_at(booking.from, 0)));
  }
  return all_of(room);
}

Term Timetable::first_slot(const Actor& actor, Seconds from, bool within_limits) const {
  const auto suits = [&](const Term& time) {
    return fits(actor.size, time, actor.duration()) &&
           (within_limits ? within(usage(actor, 1, time), &EffectiveLimit::value) : Term(true));
  };
  Term first = ite(suits(from), from, kNever);
  for (const Booking& booking : bookings_)
    first = ite(booking.present && booking.to >= from && booking.to < first && suits(booking.to),
                booking.to, first);
  return stage_->solver.define("slot", first);
}

std::vector<Usage> Timetable::usage(const Actor& actor, Count copies, const Term& time) const {
  std::vector<Usage> result;
  for (const EffectiveLimit& limit : actor.who->limits) {
    if (is_idle_limit(limit)) continue;
    Terms used{0};
    for (const Booking& booking : bookings_) {
      if (booking.actor->who->charged_to(limit.pool)) {
        used.push_back(ite(booking.present && booking.from <= time && time < booking.to,
                           stage_->charge(*booking.actor, limit) * booking.at_once, 0));
      }
    }
    result.push_back({&limit, sum(used), stage_->charge(actor, limit) * copies});
  }
  return result;
}

std::vector<Outcome> iterate(const Stage& stage, Timetable timetable,
                             const std::vector<Waiting>& queue, const Term& loaded) {
  return Iteration(stage, std::move(timetable), queue, loaded).run();
}

}  // namespace sverify::moab
