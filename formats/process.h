#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/units.h"

namespace sverify {

struct ProcessResult {
  int status = 0;  // 128 + N after signal N
  std::string output;
  std::string errors;
  bool timed_out = false;
};

struct ProcessOptions {
  Seconds timeout = kUnlimited;                           // after which it is killed
  const std::vector<std::string>* environment = nullptr;  // NAME=value; null for our own
};

// Runs a program from PATH, with no shell, and waits for it. Throws InputError if it cannot start.
ProcessResult run_process(const std::vector<std::string>& command, std::string_view input = {},
                          const ProcessOptions& options = {});

}  // namespace sverify
