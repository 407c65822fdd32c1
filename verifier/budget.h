#pragma once

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <set>
#include <thread>

#include "encoder/solver.h"
#include "verifier/check.h"

namespace sverify {

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// The same options, with what is left of the time-out.
CheckOptions after_spending(CheckOptions options, double seconds);

// Hands out solvers, and stops them at the time-out or on Ctrl-C.
class Budget {
 public:
  explicit Budget(const CheckOptions& options);
  ~Budget();

  bool spent() const;
  // Runs `work`, and abandons it at its next stop point (model/stop.h) once the budget is spent.
  // False if it may not have finished.
  bool within(const std::function<void()>& work) const;
  // `task` must be unique in the run: it names the files of --emit-smt.
  std::shared_ptr<Solver> solver(const std::string& task);
  void say(const std::string& progress) const;

 private:
  void interrupt_when_spent();

  const CheckOptions& options_;
  Stopwatch clock_;
  mutable std::atomic<bool> spent_ = false;
  std::mutex mutex_;
  std::condition_variable closing_;
  bool closed_ = false;
  std::set<Solver*> solvers_;
  std::thread watchdog_;
};

}  // namespace sverify
