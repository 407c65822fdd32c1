#include "replay/replay.h"

#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/load_case.h"
#include "model/duration.h"
#include "report/replay_text.h"
#include "report/timeline.h"
#include "scheduler/simulate.h"

namespace sverify {
namespace {

constexpr Count kMostNodes = 20'000;
constexpr Count kMostJobs = 20'000;
constexpr Seconds kLongestTrace = 90 * kDay;

void warn(const std::string& problem, const std::string& remedy) {
  print_diagnostics({{.level = Diagnostic::Level::Warning, .problem = problem, .remedy = remedy}});
}

void check_size(const Case& input, const ReplayOptions& options) {
  if (input.site.node_count() > kMostNodes || std::ssize(input.trace.jobs) > kMostJobs ||
      input.trace.until > kLongestTrace) {
    throw InputError(input.trace_path, 0,
                     fmt::format("replay takes at most {} nodes, {} jobs and {}", kMostNodes,
                                 kMostJobs, spoken_time(kLongestTrace)),
                     "cut the case down, or use `sverify simulate`");
  }
  if (input.trace.until / options.step > kDay) {
    warn(fmt::format("the trace covers {}, and each day takes a minute or more",
                     spoken_time(input.trace.until)),
         "--step 10 is faster and coarser");
  }
}

void warn_of_lua(const Site& site) {
  for (const NotModelled& entry : site.not_modelled) {
    if (entry.rewrites_requests && entry.at.text.find("lua") != std::string::npos) {
      warn(entry.at.setting + " names a Lua script, which is not run",
           "if you trust it, put it beside slurm.conf and add --lua");
    }
  }
}

int run(const Arguments& given) {
  require_slurm(site_operand(given), "replay");
  const ReplayOptions options{.phase = phase_option(given),
                              .step = given.number("step", 1, kHour).value_or(1),
                              .prefix = given.value("prefix").value_or("/usr"),
                              .lua = given.has("lua"),
                              .logs = given.value("logs").value_or("")};
  const std::optional<Seconds> chosen_tolerance = given.number("tolerance", 0, kDay);
  const Release installed = installed_release(options);
  Arguments arguments = given;
  arguments.options.try_emplace("slurm-version", std::vector{to_string(installed)});
  const Case input = load_case(arguments);
  check_size(input, options);

  // A file that the installed release refuses, or one for another release, runs as modelled.
  bool as_written = input.site.release == installed && !arguments.has("set");
  for (const Diagnostic& warning : input.site.warnings) as_written &= !warning.stops_slurmctld;
  if (!as_written) {
    warn(fmt::format("Slurm {} runs the site as modelled, not its own files", to_string(installed)),
         "settings that are not modelled play no part");
  } else if (!options.lua) {
    warn_of_lua(input.site);
  }
  if (*input.site.enforce.associations && !input.site.accounting.associations_known) {
    warn("no associations are given, so each user gets one without limits",
         "name the site's accounting data with --accounting");
  }
  const Timeline real = (as_written ? replay_as_written : replay)(input.site, input.trace, options);
  const Timeline simulated = simulate(input.site, input.trace, {.phase = options.phase});

  const Seconds tolerance = chosen_tolerance.value_or(
      std::max<Seconds>(*input.site.scheduler.bf_interval, 0) + options.step - 1);
  const std::vector<Disagreement> disagreements = compare_timelines(simulated, real, tolerance);
  emit(arguments.choice("format", {"text", "json"}) == "json"
           ? timeline_json(input.site, real)
           : replay_text(input.site, simulated, real, disagreements, tolerance,
                         Style{wants_colour(arguments)}),
       arguments);
  return disagreements.empty() ? kPassed : kFailed;
}

}  // namespace

Subcommand replay_command() {
  using Kind = Option::Kind;
  return {
      .name = "replay",
      .operands = "[CASE | SITE TRACE]",
      .summary = "run a trace on a real slurmctld, and compare with the reference scheduler",
      .max_operands = 2,
      .options =
          case_options({{"step", Kind::Value, "SECONDS",
                         "round Slurm's timers up to multiples of this: faster and coarser"},
                        {"tolerance", Kind::Value, "SECONDS",
                         "how far two starts may differ; default: one bf_interval"},
                        {"prefix", Kind::Value, "DIR", "the Slurm installation; default: /usr"},
                        {"lua", Kind::Flag, "", "run the site's job_submit.lua and cli_filter.lua"},
                        {"logs", Kind::Value, "DIR", "keep the daemons' logs here"}}),
      .run = run,
      .details =
          "Starts its own slurmctld, slurmdbd and MariaDB in a private sandbox, on a virtual "
          "clock. It needs no root and never touches a live cluster. The reference scheduler "
          "models the installed release unless --slurm-version names another. Exits 1 if the two "
          "disagree; --format json prints the real run.",
      .examples = {"replay examples/backfill", "replay examples/backfill --phase 17 --logs logs"},
  };
}

}  // namespace sverify
