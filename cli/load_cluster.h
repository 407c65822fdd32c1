#pragma once

#include <string>
#include <utility>

#include "cli/command.h"
#include "model/live_state.h"

namespace sverify {

// The snapshot at `path` or, if that is empty, the live cluster. Prints the site's warnings.
Cluster load_cluster(const std::string& path, const Arguments& arguments);

// Freeing a large cluster piece by piece takes a tenth of an answer's time; the exit takes none.
template <class T>
T& keep_until_exit(T value) {
  static T* volatile kept = nullptr;  // so that a leak checker still reaches it
  kept = new T(std::move(value));
  return *kept;
}

}  // namespace sverify
