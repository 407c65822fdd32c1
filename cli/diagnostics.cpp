#include <algorithm>
#include <cctype>
#include <cstdio>

#include "cli/command.h"

namespace sverify {

void print_diagnostics(const std::vector<Diagnostic>& diagnostics) {
  for (const Diagnostic& diagnostic : diagnostics) {
    std::string line = to_string(diagnostic);
    std::replace_if(
        line.begin(), line.end(),
        [](unsigned char letter) { return letter != '\t' && std::iscntrl(letter) != 0; }, '?');
    std::fprintf(stderr, "%s\n", line.c_str());
  }
}

}  // namespace sverify
