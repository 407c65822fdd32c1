#pragma once

#include <functional>

namespace sverify {

// Runs task(0) to task(count - 1) on at most `threads` threads, and rethrows the first exception.
void for_each_in_parallel(std::size_t count, int threads,
                          const std::function<void(std::size_t)>& task);

}  // namespace sverify
