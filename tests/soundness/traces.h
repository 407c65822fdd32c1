#pragma once

#include "soundness/family.h"

// The traces that are run against a site's verdicts.
namespace sverify::testing {

class Traces {
 public:
  // Draws the site's alphabet: kLetters kinds of job.
  Traces(const Family& family, const Site& site, Dice& dice, bool owner_flags);

  static constexpr int kLetters = 4;

  // Every sequence of three letters, from three users; and every letter three times from one user,
  // then every letter from another. Both are within the bounds of every search.
  std::vector<Trace> all_queues() const;
  // Every letter as the victim of every two letters as streams.
  std::vector<Trace> all_loops() const;
  // Of 4 to 12 jobs, in or outside the alphabet, at any times and from any users.
  Trace random_queue();
  // Of two or three streams.
  Trace random_loop();

 private:
  struct Letter {
    const NameList* users;
    Request request;
    std::optional<Seconds> runtime;

    TraceJob job(const std::string& name, Seconds at, Count user) const;
  };

  Letter random_letter();
  Letter any_letter();
  Trace with_spikes(Trace trace);
  static Trace loop(const Letter& victim, const std::vector<Letter>& streams, Seconds stagger);

  const Family& family_;
  const Site& site_;
  Dice& dice_;
  const bool owner_flags_;
  std::vector<Letter> alphabet_;
};

}  // namespace sverify::testing
