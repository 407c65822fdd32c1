#include "verifier/ladder.h"

#include <algorithm>
#include <map>

#include "policies/sweep/sweep.h"
#include "verifier/parallel.h"
#include "verifier/shrink.h"

namespace sverify {

// The suspects of one cause, gravest first, and what came of them.
struct Ladder::Lead {
  struct Try {
    std::size_t property;
    const Suspect* suspect;
    bool made = false;
    bool undecided = false;
    double seconds = 0;
  };
  std::vector<Try> tries;
  bool reported = true;
  std::optional<Violation> violation;
};

namespace {

// Nobody, if the budget runs out first; then no proof is begun.
Population population_of(const Site& site, const LadderOptions& options, const Budget& budget) {
  Population population;
  if (budget.within([&] { population = populate(site, options.workload, options.named); }))
    return population;
  return {.site = std::make_shared<Site>(site)};
}

// Where a limit's cause had its fill of findings before a fix, the same limit of further accounts
// was merely not reported, and is not the fix's doing.
Count subjects_reported(const LadderOptions& options, const Property& property,
                        const Cause& cause) {
  const std::string prefix = Ladder::cause_key(property, {.id = cause.id});
  const auto is_one = [&](const std::string& key) { return key.starts_with(prefix); };
  return std::ranges::count_if(options.known_causes, is_one) +
         (is_one(options.mended_cause) ? 1 : 0);
}

}  // namespace

Ladder::Ladder(const Site& site, const Properties& properties, Budget& budget,
               LadderOptions settings)
    : properties(properties),
      options(std::move(settings)),
      population(population_of(site, options, budget)),
      inquiry{*population.site, site, population, options.workload, options.depth},
      rungs(properties.size()),
      budget_(budget) {
  if (options.verifying) only_solver_ = budget_.solver(options.name);
  prove();
  std::vector<Lead> all = leads(false);
  pursue_all(all, "search");
  if (!options.verifying) {
    settle_remaining_verdicts(all);
    std::vector<Lead> last = leads(true);
    std::erase_if(last, [&](const Lead& lead) {
      return is_violated(properties[lead.tries.front().property]->id());
    });
    pursue_all(last, "last");
    if (options.sweep) sweep();
  }
  only_solver_.reset();
}

std::string Ladder::cause_key(const Property& property, const Cause& cause) {
  return (property.is_promise() ? property.id() + "/" : "") + cause.id + "/" + cause.subject;
}

std::shared_ptr<Solver> Ladder::solver_for(const std::string& task) const {
  if (!only_solver_) return budget_.solver(options.name + task);
  only_solver_->reset();
  return only_solver_;
}

bool Ladder::is_violated(const std::string& id) const {
  for (std::size_t index = 0; index < properties.size(); ++index) {
    if (rungs[index].violated && properties[index]->id() == id) return true;
  }
  return false;
}

void Ladder::prove() {
  for_each_in_parallel(properties.size(), options.threads, [&](std::size_t index) {
    const Stopwatch clock;
    const Property& property = *properties[index];
    Rung& rung = rungs[index];
    if (!options.verifying) budget_.say("proving " + property.id());
    const bool finished = budget_.within([&] {
      const auto solver = solver_for("prove-" + std::to_string(index) + "-" + property.id());
      rung.proof = property.prove(inquiry, *solver);
      rung.proof_undecided = solver->gave_up();
    });
    rung.proof_undecided |= !finished;
    rung.seconds = clock.seconds();
  });
}

std::vector<Ladder::Lead> Ladder::leads(bool last_resort) const {
  const Count most_subjects = options.every_subject ? kUnlimited : options.depth + 1;
  std::vector<Lead> result;
  std::map<std::string, std::size_t> by_cause;
  std::map<std::string, int> subjects;
  for (std::size_t index = 0; index < properties.size(); ++index) {
    std::map<std::pair<std::string, Severity>, int> taken;
    for (const Suspect& suspect : rungs[index].proof.suspects) {
      const std::string key = cause_key(*properties[index], suspect.cause);
      if (suspect.severity < options.least_severity && key != options.mended_cause) continue;
      if (options.known_causes.contains(key) || suspect.last_resort != last_resort) continue;
      if (suspect.cause.limit && key != options.mended_cause &&
          subjects_reported(options, *properties[index], suspect.cause) >= most_subjects)
        continue;
      if (!by_cause.contains(key)) {
        if (++subjects[cause_key(*properties[index], {.id = suspect.cause.id})] > most_subjects)
          continue;
        by_cause[key] = result.size();
        result.emplace_back();
      }
      const int most_tries = options.depth * (suspect.severity == Severity::Note ? 1 : 2);
      if (++taken[{key, suspect.severity}] <= most_tries)
        result[by_cause[key]].tries.push_back({index, &suspect});
    }
  }
  for (Lead& lead : result) {
    std::stable_sort(lead.tries.begin(), lead.tries.end(),
                     [](const Lead::Try& first, const Lead::Try& second) {
                       return first.suspect->severity > second.suspect->severity;
                     });
  }
  return result;
}

void Ladder::pursue(Lead& lead, const std::string& task) const {
  std::shared_ptr<Solver> solver;
  for (Lead::Try& attempt : lead.tries) {
    const Stopwatch clock;
    const Property& property = *properties[attempt.property];
    if (!options.verifying)
      budget_.say("searching " + property.id() + ": " + attempt.suspect->cause.id);
    std::optional<Confirmed> confirmed;
    const bool finished = budget_.within([&] {
      if (!solver) solver = solver_for(task);
      solver->reset();
      const Confirmer confirm(property, inquiry, *attempt.suspect);
      property.search(inquiry, *attempt.suspect, *solver, [&](const Trace& trace) {
        if (!confirmed) confirmed = confirm(trace);
        return confirmed.has_value();
      });
      if (confirmed && lead.reported && !options.verifying) shrink(*confirmed, confirm);
    });
    attempt.made = true;
    // A note could fail no run, so giving up on one leaves its property merely bounded.
    const bool matters = attempt.suspect->severity > Severity::Note;
    attempt.undecided = !confirmed && (!finished || (matters && solver->gave_up()));
    attempt.seconds = clock.seconds();
    if (confirmed) {
      lead.violation = {attempt.property, attempt.suspect, std::move(*confirmed)};
      return;
    }
  }
}

void Ladder::pursue_all(std::vector<Lead>& leads, const std::string& stage) {
  for_each_in_parallel(leads.size(), options.threads, [&](std::size_t index) {
    pursue(leads[index], stage + "-" + std::to_string(index) + "-" +
                             leads[index].tries.front().suspect->cause.id);
  });
  for (Lead& lead : leads) {
    for (const Lead::Try& attempt : lead.tries) {
      rungs[attempt.property].seconds += attempt.seconds;
      rungs[attempt.property].out_of_budget |= attempt.undecided;
    }
    if (!lead.violation) continue;
    rungs[lead.violation->property].violated = true;
    if (lead.reported) violations.push_back(std::move(*lead.violation));
  }
}

void Ladder::sweep() {
  const std::size_t asked = properties.size();
  std::set<std::string> swept;
  std::vector<Lead> open;
  rungs.reserve(2 * asked);  // violations point into them
  for (std::size_t index = 0; index < asked; ++index) {
    const Rung& rung = rungs[index];
    const Proof& proof = rung.proof;
    const std::string id = properties[index]->id();
    const bool is_bounded = (!proof.suspects.empty() || !proof.gap.empty()) && !proof.advisory &&
                            proof.missing.empty() && !rung.proof_undecided && !rung.out_of_budget;
    if (!is_bounded || is_violated(id) || properties[index]->is_promise() ||
        !swept.insert(id).second)
      continue;
    properties.push_back(sweep_of(properties[index], proof.assumptions));
    rungs.push_back({.proof = {.suspects = {sweep_suspect()}, .advisory = true}});
    open.push_back({.tries = {{rungs.size() - 1, &rungs.back().proof.suspects.front()}}});
  }
  pursue_all(open, "sweep");
}

// A cause is reported under one property, but may be all that decides the verdict of another.
void Ladder::settle_remaining_verdicts(const std::vector<Lead>& leads) {
  std::map<std::string, Lead> open;
  for (const Lead& lead : leads) {
    for (const Lead::Try& attempt : lead.tries) {
      const std::string id = properties[attempt.property]->id();
      if (!attempt.made && !is_violated(id)) open[id].tries.push_back(attempt);
    }
  }
  std::vector<Lead> remaining;
  for (auto& entry : open) {
    entry.second.reported = false;
    remaining.push_back(std::move(entry.second));
  }
  pursue_all(remaining, "verdict");
}

}  // namespace sverify
