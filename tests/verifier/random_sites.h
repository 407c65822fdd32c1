#pragma once

#include <random>
#include <string>
#include <vector>

#include "model/site.h"
#include "model/trace.h"

// Small seeded sites and workloads, for the checks of the proofs against the reference scheduler.
namespace sverify::testing {

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  Count between(Count lowest, Count highest) {
    return lowest + static_cast<Count>(engine_() % (highest - lowest + 1));
  }
  bool one_in(Count odds) { return between(1, odds) == 1; }
  std::string pick(const std::vector<std::string>& options) {
    return options[engine_() % options.size()];
  }

 private:
  std::mt19937 engine_;
};

struct SiteText {
  std::string slurm_conf;
  std::string sacctmgr;
  Release release;

  Site read() const;
};

// Its users are ana and ben in account ga, and cy and di in account gb.
SiteText random_site(Dice& dice);
TraceJob random_job(Dice& dice, const Site& site, const std::string& name, const std::string& user,
                    Seconds at);
// ana's one job, "victim", comes after the first few of the others'.
Trace random_queue(Dice& dice, const Site& site);
// The same, with the others' jobs repeating.
Trace random_loop(Dice& dice, const Site& site);

}  // namespace sverify::testing
