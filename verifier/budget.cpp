#include "verifier/budget.h"

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>

#include "formats/text_file.h"
#include "model/stop.h"
#include "verifier/finding.h"

namespace sverify {

CheckOptions after_spending(CheckOptions options, double seconds) {
  constexpr double kNoTime = 1e-9;  // 0 would mean no time-out
  if (options.timeout > 0) options.timeout = std::max(options.timeout - seconds, kNoTime);
  return options;
}

Budget::Budget(const CheckOptions& options)
    : options_(options), watchdog_([this] { interrupt_when_spent(); }) {
  // Each Z3 context takes and frees a table of 8 MB. Left to itself, malloc maps it anew each time.
  constexpr int kKept = 32 << 20;
  mallopt(M_MMAP_THRESHOLD, kKept);
  mallopt(M_TRIM_THRESHOLD, 2 * kKept);
}

Budget::~Budget() {
  {
    const std::lock_guard lock(mutex_);
    closed_ = true;
  }
  closing_.notify_all();
  watchdog_.join();
}

bool Budget::spent() const {
  const bool interrupted = options_.interrupt != nullptr && options_.interrupt->load();
  if (interrupted || (options_.timeout > 0 && clock_.seconds() > options_.timeout)) spent_ = true;
  return spent_;
}

bool Budget::within(const std::function<void()>& work) const {
  if (spent()) return false;
  const StopScope scope(spent_);
  try {
    work();
  } catch (...) {
    // An interrupted Z3 reports an error from whichever call it is in.
    if (!spent()) throw;
  }
  return !spent();
}

// An interrupt that reaches an idle solver is lost, so it is repeated.
void Budget::interrupt_when_spent() {
  std::unique_lock lock(mutex_);
  while (!closing_.wait_for(lock, std::chrono::milliseconds(20), [&] { return closed_; })) {
    if (!spent()) continue;
    for (Solver* solver : solvers_) solver->interrupt();
  }
}

std::shared_ptr<Solver> Budget::solver(const std::string& task) {
  SolverOptions settings;
  settings.effort = settings.effort / 2 * static_cast<unsigned>(options_.depth);
  if (!options_.emit_smt.empty()) {
    settings.emit = [this, task, serial = 0](const std::string& name,
                                             const std::string& text) mutable {
      write_text_file(fmt::format("{}/{}.{:03}.{}.smt2", options_.emit_smt, safe_name(task),
                                  ++serial, safe_name(name)),
                      text);
    };
  }
  const auto forget = [this](Solver* solver) {
    const std::unique_ptr<Solver> owned(solver);
    const std::lock_guard lock(mutex_);
    solvers_.erase(solver);
  };
  std::shared_ptr<Solver> solver(new Solver(std::move(settings)), forget);
  const std::lock_guard lock(mutex_);
  solvers_.insert(solver.get());
  return solver;
}

void Budget::say(const std::string& progress) const {
  if (options_.progress) options_.progress(progress);
}

}  // namespace sverify
