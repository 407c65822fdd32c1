#include "scheduler/simulate.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cli/commands.h"
#include "cli/load_case.h"
#include "formats/spelling.h"
#include "model/duration.h"
#include "report/chart.h"
#include "report/html.h"
#include "report/job_explanation.h"
#include "report/timeline.h"
#include "report/vocabulary.h"
#include "report/wording.h"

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
  // Our charts mean hours and minutes by it, and Slurm minutes and seconds.
  if (time && ambiguous) {
    throw InputError("", 0, fmt::format("--{} cannot be '{}'", name, *text),
                     fmt::format("write H:MM:SS: {}:00 for hours and minutes", *text));
  }
  if (!time || *time > 10 * kYear) {
    throw InputError("", 0, fmt::format("--{} cannot be '{}'", name, *text),
                     "write seconds, H:MM:SS, or a time such as 90m or 2d, of at most ten years");
  }
  return time;
}

// What was run, in a few printable lines.
std::vector<std::string> about(const Case& input, const Arguments& arguments) {
  const Site& site = input.site;
  std::vector<std::string> files = site.files;
  files.push_back(input.trace_path);
  std::vector<std::string> lines{fmt::format("{} for {}, as {}", plural(site.node_count(), "node"),
                                             spoken_time(input.trace.until), release_text(site)),
                                 "read " + listed(files, 8)};
  if (arguments.has("set")) lines.push_back("with " + listed(arguments.values("set")));
  std::vector<std::string> left_out;
  left_out.reserve(site.not_modelled.size());
  for (const NotModelled& entry : site.not_modelled)
    left_out.push_back(fmt::format("{} ({}:{})", entry.at.setting, entry.at.file, entry.at.line));
  if (!left_out.empty()) lines.push_back("not modelled: " + listed(left_out, 4));
  if (std::string guessed = guesses_text(site); !guessed.empty())
    lines.push_back(std::move(guessed));
  for (std::string& line : lines) line = printable(line);
  return lines;
}

std::string heading(const Case& input, const Arguments& arguments) {
  return join(about(input, arguments), "\n") + "\n\n";
}

// The run, and beside it the same jobs without --set, or without the trace's culprits.
std::string page_of(const Case& input, const SimulateOptions& options, const Arguments& arguments) {
  std::vector<Simulation> runs;
  const auto add = [&](const std::string& label, const Site& site, const Trace& trace) {
    runs.push_back({label, site, simulate(site, trace, options)});
  };
  add(input.as_written ? "With " + listed(arguments.values("set")) : "What happens", input.site,
      input.trace);
  if (input.as_written) add("As the files have it", *input.as_written, input.trace);
  if (!input.trace.culprits.empty()) {
    const std::set<std::string> culprits(input.trace.culprits.begin(), input.trace.culprits.end());
    Trace rest = input.trace;
    std::erase_if(rest.jobs, [&](const TraceJob& job) { return culprits.contains(job.name); });
    add("Without the culprits", input.site, rest);
  }
  Trace trace = input.trace;
  if (input.as_written) trace.loop.reset();  // it is known to repeat only as the files have it
  return simulation_html(about(input, arguments), trace, std::move(runs));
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
  options.phase = phase_option(arguments);
  Case input = load_case(arguments);
  input.trace.until = time_option(arguments, "until").value_or(input.trace.until);

  if (arguments.has("explain")) return explain(input, options, arguments);
  if (arguments.has("at"))
    throw InputError("", 0, "--at has no job to explain", "add --explain JOB");

  if (format == "html") {
    emit(page_of(input, options, arguments), arguments);
    return kPassed;
  }
  const bool lists_events =
      arguments.has("timeline") || input.trace.jobs.size() <= kMostJobsInTimeline;
  // JSON shows reasons alone, which a long trace can have without the cost of every plan.
  const bool is_long = input.trace.jobs.size() > kMostJobsExplained;
  options.reasons = json;
  options.explain = (json && !is_long) || lists_events || arguments.has("chart");
  const Timeline timeline = simulate(input.site, input.trace, options);
  if (json) {
    emit(timeline_json(input.site, timeline), arguments);
    return kPassed;
  }
  if (arguments.has("chart")) {
    std::string spikes;
    for (const SpikeText& spike : spike_texts(input.trace))
      spikes += fmt::format("at {}, {}\n", clock_time(spike.at, true), spike.text);
    emit(heading(input, arguments) + chart_text(input.site, input.trace, timeline, style) + spikes,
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
      .options = case_options(
          {{"until", Kind::Value, "TIME", "stop here, not at the trace's own end"},
           {"chart", Kind::Flag, "", "draw nodes against time, in place of the events"},
           {"explain", Kind::Value, "JOB",
            "say why this job waits, who blocks it and what would let it start"},
           {"at", Kind::Value, "TIME",
            "the moment to explain; default: the start of its longest wait"},
           {"timeline", Kind::Flag, "", "list the events even for more than 200 jobs"}}),
      .run = run,
      .formats = {"text", "json", "html"},
      .details =
          "Prints each submission, start, wait, preemption and end, then the waits per partition "
          "and account. A CASE is a site's folder with a trace.yaml.",
      .examples = {"simulate examples/backfill --chart",
                   "simulate examples/backfill --explain wide",
                   "simulate /etc/slurm history.txt --set bf_window=4320"},
  };
}

}  // namespace sverify
