#include "cli/load_case.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "formats/dialect.h"
#include "formats/spelling.h"
#include "formats/trace_file.h"

namespace sverify {

namespace {

// What the changes of --set give cause to warn of, such as a QOS that a slip of the pen has made.
std::vector<Diagnostic> new_warnings(const Site& before, const Site& after) {
  std::vector<Diagnostic> warnings = after.warnings;
  std::erase_if(warnings, [&](const Diagnostic& warning) {
    return std::any_of(before.warnings.begin(), before.warnings.end(),
                       [&](const Diagnostic& old) { return old.problem == warning.problem; });
  });
  std::vector<std::string> known;
  known.reserve(before.accounting.qos.size());
  for (const Qos& qos : before.accounting.qos) known.push_back(qos.name);
  for (const Qos& qos : after.accounting.qos) {
    if (!qos.defined || before.accounting.find_qos(qos.name) != kNone) continue;
    const std::string near = nearest_spelling(qos.name, known);
    warnings.push_back({Diagnostic::Level::Warning, "", 0,
                        fmt::format("the site has no QOS {}, so --set makes a new one", qos.name),
                        near.empty() ? "check its spelling" : "did you mean " + near + "?"});
  }
  return warnings;
}

Site with_settings(const Site& site, const std::vector<std::string>& settings) {
  Site edited = site;
  for (const std::string& setting : settings)
    edited = apply_edits(edited, parse_setting(edited, setting)).site;
  print_diagnostics(new_warnings(site, edited));
  return edited;
}

// A job without flags takes the site's own command.
void fit_to_site(Case& loaded) {
  const auto refuse = [&](const std::string& problem, const std::string& remedy) {
    throw InputError(loaded.trace_path, 0, problem, remedy);
  };
  const Command own = dialect_of(loaded.site).submit;
  for (TraceJob& job : loaded.trace.jobs) {
    if (job.request == Request{}) job.request.command = own;
    if ((job.request.command == Command::Qsub) == (own == Command::Qsub)) continue;
    refuse(fmt::format("job {} is submitted with {}, which this site does not have", job.name,
                       to_string(job.request.command)),
           fmt::format("write the jobs with {}", to_string(own)));
  }
  for (const LoadSpike& spike : loaded.trace.spikes) {
    if (!loaded.site.moab) refuse("Slurm does not schedule by load", "remove `spikes`");
    if (loaded.site.find_node(spike.node) == kNone)
      refuse("a spike is on " + spike.node + ", which is not a node", "name one of the site's");
  }
}

}  // namespace

std::vector<Option> case_options(const std::vector<Option>& own) {
  using Kind = Option::Kind;
  std::vector<Option> options{
      {"trace", Kind::Value, "FILE",
       "a trace.yaml or `sacct -P` history; default: trace.yaml beside the site"},
      {"set", Kind::Repeated, "KEY=VALUE", "change a setting for this run only"},
      {"phase", Kind::Value, "SECONDS", "delay the trace against Slurm's periodic timers"}};
  options.insert(options.end(), own.begin(), own.end());
  return options;
}

Seconds phase_option(const Arguments& arguments) {
  return arguments.number("phase", 0, kDay).value_or(0);
}

std::string site_operand(const Arguments& arguments) {
  const std::vector<std::string>& operands = arguments.operands;
  if (operands.empty()) return {};
  const std::string& first = operands.front();
  const bool is_trace = operands.size() == 1 && !arguments.has("trace") &&
                        (first.ends_with(".yaml") || first.ends_with(".yml"));
  return is_trace ? (std::filesystem::path(first).parent_path() / "").string() : first;
}

Case load_case(const Arguments& arguments) {
  const std::vector<std::string>& operands = arguments.operands;
  const std::string site = site_operand(arguments);
  std::optional<std::string> trace = arguments.value("trace");
  if (operands.size() > 1) {
    if (trace)
      throw InputError("", 0, "two traces are given", "keep either --trace or the second operand");
    trace = operands[1];
  } else if (!operands.empty() && site != operands.front()) {
    trace = operands.front();
  }

  Case loaded{.site = load_site(site, arguments)};
  loaded.trace_path =
      trace.value_or((std::filesystem::path(loaded.site.folder) / "trace.yaml").string());
  if (std::error_code ignored; !trace && !std::filesystem::exists(loaded.trace_path, ignored)) {
    throw InputError(loaded.trace_path, 0, "the site has no trace beside it",
                     "write one, or name a trace or `sacct -P` history with --trace FILE");
  }
  loaded.trace = read_trace(read_text_file(loaded.trace_path));
  fit_to_site(loaded);
  if (arguments.has("set")) {
    loaded.as_written = std::move(loaded.site);
    loaded.site = with_settings(*loaded.as_written, arguments.values("set"));
  }
  return loaded;
}

}  // namespace sverify
