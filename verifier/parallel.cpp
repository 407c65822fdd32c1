#include "verifier/parallel.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace sverify {

void for_each_in_parallel(std::size_t count, int threads,
                          const std::function<void(std::size_t)>& task) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < count; index = next++) task(index);
  };
  std::vector<std::future<void>> others;
  for (std::size_t i = 1; i < std::min<std::size_t>(count, threads); ++i)
    others.push_back(std::async(std::launch::async, work));
  work();
  for (std::future<void>& other : others) other.get();
}

}  // namespace sverify
