#pragma once

#include "encoder/moab/arena.h"

// One iteration on a stage (MOAB-4). Units are counted, not named, so the reference scheduler has
// the last word where two reservations could be laid out in several ways.
namespace sverify::moab {

// Who holds or has reserved how many units, from time 0 on.
class Timetable {
 public:
  explicit Timetable(const Stage& stage) : stage_(&stage) {}

  // All copies run now, until `left` seconds from now.
  void add_running(const Actor& actor, const Term& left, const Term& present = true);
  // The copies run one after another.
  void add_reserved(const Actor& actor, const Term& start, const Term& present = true);

  Term fits(const Term& units, const Term& start, const Term& duration,
            const Term& unusable = 0) const;
  // The first time from `from` on at which one job fits; kNever if there is none.
  Term first_slot(const Actor& actor, Seconds from, bool within_limits) const;
  std::vector<Usage> usage(const Actor& actor, Count copies, const Term& time = 0) const;

 private:
  struct Booking {
    const Actor* actor;
    Count at_once;
    Term present;
    Term from;
    Term to;
  };

  const Stage* stage_;
  std::vector<Booking> bookings_;
};

struct Waiting {
  const Actor* actor = nullptr;
  bool in_a_row = false;  // its copies are each too large to run beside another
  bool was_reserved = false;
};

struct Outcome {
  Treatment treatment;
  Term starts;  // in either pass
  Term reserved_for;
};

// `queue` is in rank order, and load takes `loaded` idle units. Backfill is FIRSTFIT: the other
// policies differ only where two jobs that fit compete.
std::vector<Outcome> iterate(const Stage& stage, Timetable timetable,
                             const std::vector<Waiting>& queue, const Term& loaded = 0);

}  // namespace sverify::moab
