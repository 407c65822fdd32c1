#include "policies/sweep/sweep.h"

#include <fmt/core.h>

#include <map>

#include "model/stop.h"
#include "policies/job_words.h"
#include "policies/sweep/assumed_away.h"
#include "policies/sweep/samples.h"
#include "policies/watch.h"

namespace sverify {
namespace {

constexpr const char* kRareMix = "rare-mix";

// A run costs more on a larger site, and the number must not depend on the clock.
Count sample_count(const Inquiry& inquiry) {
  constexpr Count kPerDepth = 1500;
  constexpr Count kSmallSite = 100;
  const Count size = inquiry.site.node_count() + std::ssize(inquiry.site.accounting.associations);
  return inquiry.depth * kPerDepth * kSmallSite / (kSmallSite + size);
}

const char* harm_words(const std::string& property) {
  static const std::map<std::string, const char*> kWords = {
      {"starvation", "can wait for ever behind later jobs"},
      {"inversion", "can be delayed by one that should come after it"},
      {"preemption", "can wait behind jobs that it is meant to preempt"},
      {"protection", "can be preempted needlessly, or despite its protection"},
      {"stranding", "can wait beside GPUs or cores that others leave unusable"},
      {"idle", "can wait beside free resources although it would delay nobody"},
      {"never-runs", "can never run"},
      {"limits", "can exceed a limit"}};
  return kWords.at(property);
}

class Sweep : public Property {
 public:
  Sweep(std::shared_ptr<const Property> property, std::vector<std::string> assumptions)
      : property_(std::move(property)), assumptions_(std::move(assumptions)) {}

  std::string id() const override { return property_->id(); }
  Proof prove(const Inquiry&, Solver&) const override { return {.advisory = true}; }
  std::string bounds(const Inquiry& inquiry) const override { return property_->bounds(inquiry); }
  std::unique_ptr<Monitor> monitor(const Site& site, const Trace& trace) const override {
    return property_->monitor(site, trace);
  }

  void search(const Inquiry& inquiry, const Suspect&, Solver&, const Offer& offer) const override {
    constexpr Count kQueuesPerLoop = 3;  // in cost
    Samples samples(inquiry);
    const bool loops = id() == "starvation";
    for (Count left = sample_count(inquiry); left > 0; left -= loops ? kQueuesPerLoop : 1) {
      stop_point();
      Trace trace = loops ? samples.loop() : samples.queue();
      const Watched run = watch(*this, inquiry.site, trace, {.exact_estimates = is_exact()});
      if (!run.harm) continue;
      trace.victim = run.timeline.jobs[run.harm->victim].name;
      for (const JobRecord& job : run.timeline.jobs) {
        if (loops && job.start() >= trace.loop->start &&
            job.start() < trace.loop->start + trace.loop->period)
          trace.loop->jobs.push_back(job.name);
      }
      if (!is_assumed_away(assumptions_, inquiry.site, trace, *run.harm) && offer(trace)) return;
    }
  }

  bool convincing(const Evidence& evidence) const override {
    const auto harm = watch(*this, evidence.site, evidence.trace, {0, is_exact()}).harm;
    return harm && !is_assumed_away(assumptions_, evidence.site, evidence.trace, *harm);
  }

  Wording describe(const Evidence& evidence) const override {
    const Request& victim = job_named(evidence.trace, evidence.trace.victim).request;
    return {fmt::format("in a rare mix of jobs, {} {}", a_job(victim), harm_words(id())),
            "the proof left this open, and a sample of jobs showed it. No one setting was found to "
            "blame."};
  }

 private:
  bool is_exact() const { return assumes(assumptions_, "exact-estimates"); }

  const std::shared_ptr<const Property> property_;
  const std::vector<std::string> assumptions_;
};

}  // namespace

std::shared_ptr<const Property> sweep_of(std::shared_ptr<const Property> property,
                                         std::vector<std::string> assumptions) {
  return std::make_shared<Sweep>(std::move(property), std::move(assumptions));
}

Suspect sweep_suspect() { return {.cause = {.id = kRareMix}, .severity = Severity::Note}; }

}  // namespace sverify
