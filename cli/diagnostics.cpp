#include <cstdio>

#include "cli/command.h"
#include "report/printable.h"

namespace sverify {

void print_diagnostics(const std::vector<Diagnostic>& diagnostics) {
  for (const Diagnostic& diagnostic : diagnostics) {
    std::fprintf(stderr, "%s\n", printable(to_string(diagnostic)).c_str());
  }
}

}  // namespace sverify
