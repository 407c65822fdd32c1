#include "scheduler/simulate.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.h"
#include "cli/load_case.h"
#include "formats/spelling.h"
#include "model/duration.h"
#include "report/chart.h"
#include "report/html.h"
#include "report/job_explanation.h"
#include "report/timeline.h"

namespace sverify {
namespace {

// Past this nobody reads the events, and recording why each job waits costs time and memory.
constexpr std::size_t kMostJobsInTimeline = 200;
constexpr std::size_t kMostJobsExplained = 2000;

// A bare number is seconds, as in a trace.
std::optional<Seconds> time_option(const Arguments& arguments, const std::string& name) {
  const std::optional<std::string> text = arguments.value(name);
  if (!text) return std::nullopt;
  const bool bare = text->find_first_not_of("0123456789") == std::string::npos;
  const bool ambiguous =
      std::count(text->begin(), text->end(), ':') == 1 && text->find('-') == std::string::npos;
  const std::optional<Seconds> time = parse_duration(bare ? *text + "s" : *text);
  if (!time || ambiguous || *time > 10 * kYear) {
    throw InputError("", 0, fmt::format("--{} cannot be '{}'", name, *text),
                     "write seconds, H:MM:SS, or a time such as 90m or 2d, of at most ten years");
  }
  return time;
}

std::string heading(const Case& input, const Arguments& arguments) {
  const Site& site = input.site;
  std::vector<std::string> files = site.files;
  files.push_back(input.trace_path);
  std::string text =
      printable(fmt::format("{} for {}, as Slurm {}, {}", plural(site.node_count(), "node"),
                            spoken_time(input.trace.until), to_string(site.release),
                            site.release_reason)) +
      "\n";
  text += printable("read " + listed(files, 8)) + "\n";
  if (arguments.has("set")) text += printable("with " + listed(arguments.values("set"))) + "\n";
  std::vector<std::string> left_out;
  left_out.reserve(site.not_modelled.size());
  for (const NotModelled& entry : site.not_modelled)
    left_out.push_back(fmt::format("{} ({}:{})", entry.at.setting, entry.at.file, entry.at.line));
  if (!left_out.empty()) text += printable("not modelled: " + listed(left_out, 4)) + "\n";
  return text + "\n";
}

JobId job_named(const Timeline& timeline, const std::string& name, const std::string& trace_path) {
  if (const JobId job = timeline.find(name); job != kNone) return job;
  std::vector<std::string> names;
  names.reserve(timeline.jobs.size());
  for (const JobRecord& job : timeline.jobs) names.push_back(job.name);
  const std::string near = nearest_spelling(name, names);
  throw InputError(trace_path, 0, fmt::format("there is no job '{}'", name),
                   near.empty() ? "give --explain a job's name, or its JobID in sacct history"
                                : "write " + near);
}

int explain(const Case& input, const SimulateOptions& options, const Arguments& arguments) {
  const std::optional<Seconds> at = time_option(arguments, "at");
  if (at > input.trace.until) {
    throw InputError("", 0,
                     fmt::format("--at is past the end of the trace, second {}", input.trace.until),
                     "give an earlier time, or add --until");
  }
  const Timeline timeline = simulate(input.site, input.trace, options);
  const JobId job = job_named(timeline, *arguments.value("explain"), input.trace_path);
  const JobExplanation why = explain_job(input.site, input.trace, options, timeline, job, at);
  emit(arguments.value("format") == "json" ? explanation_json(input.site, timeline, why)
                                           : explanation_text(input.site, input.trace, timeline,
                                                              why, Style{wants_colour(arguments)}),
       arguments);
  return kPassed;
}

int run(const Arguments& arguments) {
  const std::string format = arguments.choice("format", simulate_command().formats);
  const bool json = format == "json";
  const Style style{wants_colour(arguments)};
  SimulateOptions options;
  options.phase = arguments.number("phase", 0, kDay).value_or(0);
  Case input = load_case(arguments);
  input.trace.until = time_option(arguments, "until").value_or(input.trace.until);

  if (arguments.has("explain")) return explain(input, options, arguments);
  if (arguments.has("at"))
    throw InputError("", 0, "--at has no job to explain", "add --explain JOB");

  const bool lists_events =
      arguments.has("timeline") || input.trace.jobs.size() <= kMostJobsInTimeline;
  // JSON shows reasons alone, which a long trace can have without the cost of every plan.
  const bool is_long = input.trace.jobs.size() > kMostJobsExplained;
  options.reasons = json;
  options.explain =
      (format != "text" && !(json && is_long)) || lists_events || arguments.has("chart");
  const Timeline timeline = simulate(input.site, input.trace, options);
  if (json) {
    emit(timeline_json(input.site, timeline), arguments);
    return kPassed;
  }
  if (format == "html") {
    emit(simulation_html(input.site, input.trace, timeline), arguments);
    return kPassed;
  }
  if (arguments.has("chart")) {
    emit(heading(input, arguments) + chart_text(input.site, input.trace, timeline, style),
         arguments);
    return kPassed;
  }
  const std::string events = lists_events ? timeline_text(input.site, input.trace, timeline, style)
                                          : "  (add --timeline to list the events)\n";
  emit(heading(input, arguments) + events + "\n" + waits_text(input.site, timeline, style),
       arguments);
  return kPassed;
}

}  // namespace

Subcommand simulate_command() {
  using Kind = Option::Kind;
  return {
      .name = "simulate",
      .operands = "[CASE | SITE TRACE]",
      .summary = "run a trace or sacct history on the reference scheduler",
      .max_operands = 2,
      .options = {{"trace", Kind::Value, "FILE",
                   "a trace.yaml or `sacct -P` history; default: trace.yaml beside the site"},
                  {"set", Kind::Repeated, "KEY=VALUE", "change a setting for this run only"},
                  {"phase", Kind::Value, "SECONDS",
                   "delay the trace against Slurm's periodic timers"},
                  {"until", Kind::Value, "TIME", "stop here, not at the trace's own end"},
                  {"chart", Kind::Flag, "", "draw nodes against time, in place of the events"},
                  {"explain", Kind::Value, "JOB",
                   "say why this job waits, who blocks it and what would let it start"},
                  {"at", Kind::Value, "TIME",
                   "the moment to explain; default: the start of its longest wait"},
                  {"timeline", Kind::Flag, "", "list the events even for more than 200 jobs"}},
      .run = run,
      .formats = {"text", "json", "html"},
      .details =
          "Prints each submission, start, wait, preemption and end, then the waits per partition "
          "and account. A CASE is a site's folder with a trace.yaml.",
      .examples = {"simulate examples/grpnodes", "simulate examples/grpnodes --explain wide",
                   "simulate /etc/slurm history.txt --set bf_window=4320"},
  };
}

}  // namespace sverify
