#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sverify {

struct ProcessResult {
  int status = 0;  // 128 + N after signal N
  std::string output;
  std::string errors;
};

// Runs a program from PATH, with no shell, and waits for it. Throws InputError if it cannot start.
ProcessResult run_process(const std::vector<std::string>& command, std::string_view input = {});

}  // namespace sverify
