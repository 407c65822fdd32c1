#include "scheduler/state.h"

#include "scheduler/record.h"
#include "scheduler/view.h"

namespace sverify::scheduler {
namespace {

// As in the lab, so that a phase means the same here and on a real daemon.
constexpr Seconds kBootLead = 300;

}  // namespace

State::State(const Site& site, const Trace& trace, const SimulateOptions& options)
    : site(site),
      options(options),
      spikes(trace.spikes),
      boot(-kBootLead - options.phase),
      cluster(site),
      admission(cluster),
      queue(site),
      completing_nodes(cluster.size()),
      updated_at(boot) {
  timeline.slurm_version = to_string(site.release);
  timeline.until = trace.until;
  timeline.phase = options.phase;
  timeline.jobs.resize(trace.jobs.size());
  for (const TraceJob& traced : trace.jobs) {
    Job& job = jobs.emplace_back();
    job.id = static_cast<JobId>(jobs.size()) - 1;
    job.trace = &traced;
    admission.admit(job, record(job));
    has_interactive_jobs |= traced.request.interactive();
  }
  open_books();
  for (const Reservation& reservation : site.reservations) {
    for (const Seconds time : {reservation.start, reservation.end, reservation.end + 1}) {
      alarms.push(time);
    }
  }
}

void State::open_books() {
  bool limits_decay = false;
  for (const Job& job : jobs) {
    for (const Entry& entry : job.entries) {
      has_limits |= !entry.terms->limits.empty();
      limits_decay |= entry.terms->limits_decay;
    }
  }
  ledger = Ledger(site, admission.limited());
  formula = PriorityFormula(cluster, admission.pools());
  past =
      PastUse(site, admission.pools().size(), boot, limits_decay || formula.fair_share().in_use());
  fair_factors = formula.fair_share().factors(past, past);
}

void State::will_change() {
  close_stretch(now);
  ++version;
  reason_changes = 0;
}

void State::close_stretch(Seconds next) {
  if (changed_at >= next) return;
  if (options.explain) record_queue(*this);
  if (options.observer != nullptr && !options.observer->done()) {
    options.observer->settled(View(*this, changed_at), next);
  }
  changed_at = next;
}

}  // namespace sverify::scheduler
