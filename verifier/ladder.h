#pragma once

#include <set>

#include "model/named.h"
#include "policies/properties.h"
#include "verifier/budget.h"
#include "verifier/confirm.h"

// Prove, search, confirm, shrink and blame, for all properties of one site.
namespace sverify {

struct Violation {
  std::size_t property = 0;
  const Suspect* suspect = nullptr;
  Confirmed confirmed;

  Evidence evidence(const Site& site) const {
    return {
        site,          *suspect, confirmed.trace, confirmed.timeline, confirmed.without_culprits,
        confirmed.harm};
  }
};

// What is known of one property.
struct Rung {
  Proof proof;
  bool proof_undecided = false;
  bool out_of_budget = false;
  bool violated = false;
  double seconds = 0;
};

struct LadderOptions {
  Workload workload;
  Named named;
  int depth = 2;
  bool every_subject = false;
  bool sweep = true;
  int threads = 1;
  std::string name;  // keeps the queries of several ladders apart
  // When a fix is verified, only what it might have made worse is searched, and nothing is shrunk.
  bool verifying = false;
  std::string mended_cause;  // searched whatever its severity
  Severity least_severity = Severity::Note;
  std::set<std::string> known_causes;
};

class Ladder {
 public:
  Ladder(const Site& site, const Properties& properties, Budget& budget, LadderOptions options);
  Ladder(const Ladder&) = delete;

  // Equal for suspects that give one finding.
  static std::string cause_key(const Property& property, const Cause& cause);

  Properties properties;  // those asked for, and then their sweeps
  const LadderOptions options;
  const Population population;
  const Inquiry inquiry;
  std::vector<Rung> rungs;            // by property
  std::vector<Violation> violations;  // one for each cause

 private:
  struct Lead;

  std::vector<Lead> leads(bool last_resort) const;
  bool is_violated(const std::string& id) const;
  void prove();
  void pursue(Lead& lead, const std::string& task) const;
  void pursue_all(std::vector<Lead>& leads, const std::string& stage);
  void sweep();
  void settle_remaining_verdicts(const std::vector<Lead>& leads);
  std::shared_ptr<Solver> solver_for(const std::string& task) const;

  Budget& budget_;
  std::shared_ptr<Solver> only_solver_;  // while verifying, which is done on one thread
};

}  // namespace sverify
