#include "model/stop.h"

#include <utility>

namespace sverify {
namespace {

thread_local const std::atomic<bool>* obeyed = nullptr;

}  // namespace

StopScope::StopScope(const std::atomic<bool>& flag) : outer_(std::exchange(obeyed, &flag)) {}

StopScope::~StopScope() { obeyed = outer_; }

bool must_stop() { return obeyed != nullptr && obeyed->load(std::memory_order_relaxed); }

void stop_point() {
  if (must_stop()) throw Stopped();
}

}  // namespace sverify
