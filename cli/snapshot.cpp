#include "cli/commands.h"
#include "formats/cluster_reader.h"
#include "formats/snapshot_taker.h"
#include "report/snapshot_report.h"

namespace sverify {
namespace {

int run(const Arguments& arguments) {
  const std::string& folder = arguments.operands[0];
  const bool as_json = arguments.choice("format", {"text", "json"}) == "json";
  SnapshotOptions options{.anonymize = arguments.has("anonymize")};
  options.timeout = arguments.number("timeout", 1, kDay).value_or(options.timeout);
  require_room_for_snapshot(folder);
  write_snapshot(take_snapshot(options), folder);
  // If this fails, the folder stays: it is what a bug report needs.
  const Cluster cluster = read_cluster(folder);
  emit(as_json ? snapshot_json(folder, cluster) : snapshot_text(folder, cluster), arguments);
  return kPassed;
}

}  // namespace

Subcommand snapshot_command() {
  return {.name = "snapshot",
          .operands = "DIR",
          .summary = "save a live cluster's settings, nodes and queue",
          .min_operands = 1,
          .max_operands = 1,
          .options = {{"anonymize", Option::Kind::Flag, "", "replace every name, for a bug report"},
                      {"timeout", Option::Kind::Value, "SECONDS",
                       "how long to wait for each of Slurm's commands (default 60)"}},
          .run = run,
          .details =
              "Runs only commands that read, once each, with your own rights. What you may not "
              "see is recorded as unknown. DIR must be new or empty, and is then a SITE for any "
              "other command.",
          .examples = {"snapshot today", "snapshot --anonymize for-the-bug-report"},
          .reads_site = false};
}

}  // namespace sverify
