#include "cli/commands.h"

namespace sverify {

const std::vector<Subcommand>& commands() {
  // clang-format off
  static const std::vector<Subcommand> table = {
      // Verify a configuration.
      check_command(),
      diff_command(),

      // Run a trace.
      simulate_command(),
      replay_command(),

      // Look at a site.
      show_command(),

      // Look at a live cluster.
      snapshot_command(),
      why_command(),
      fit_command(),

      // Learn.
      explain_command(),
      example_command(),
  };
  // clang-format on
  return table;
}

}  // namespace sverify
