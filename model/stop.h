#pragma once

#include <atomic>

// How --timeout and Ctrl-C reach a long loop, however deep it lies.
namespace sverify {

// No std::exception, so that no handler of errors takes it for one.
struct Stopped {};

// While it lives, `stop_point` on this thread obeys the flag.
class StopScope {
 public:
  explicit StopScope(const std::atomic<bool>& flag);
  ~StopScope();
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;

 private:
  const std::atomic<bool>* outer_;
};

// Whether this thread's flag is set.
bool must_stop();
// Throws Stopped if it is. Cheap enough for an inner loop.
void stop_point();

}  // namespace sverify
