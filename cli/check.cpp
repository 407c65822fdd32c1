#include "cli/check_options.h"
#include "cli/commands.h"
#include "formats/strings.h"
#include "report/check_report.h"
#include "verifier/real_slurm.h"

namespace sverify {
namespace {

std::string render(const CheckResult& result, const Gate& gate, const Arguments& arguments) {
  const std::string format = arguments.choice("format", check_command().formats);
  if (format == "json") return json_report(result);
  if (format == "sarif") return sarif_report(result);
  if (format == "junit") return junit_report(result, gate);
  if (format == "html") return html_report(result);
  if (format == "markdown") return markdown_report(result);
  return text_report(result, text_options(arguments));
}

std::string acceptances(const CheckResult& result, const std::string& reason) {
  NameList ids;
  for (const Finding& finding : result.findings) {
    if (finding.severity > Severity::Note && !finding.accepted) ids.push_back(finding.id);
  }
  return write_acceptances(ids, reason);
}

int run(const Arguments& arguments) {
  const Gate gate = gate_of(arguments, "error");
  start_clock(arguments);
  const std::string path = arguments.operands.empty() ? "" : arguments.operands[0];
  if (arguments.has("replay")) require_slurm(path, "--replay");
  const Site site = load_site(path, arguments);
  spare_files(site, arguments);
  const std::optional<PolicyFile> policy = load_policy(site, arguments);
  const std::optional<std::string> reason = arguments.value("accept-current");
  if (reason && trim(*reason).empty())
    throw InputError("", 0, "--accept-current is empty", "say why the findings are accepted");
  CheckOptions options = check_options(arguments);
  options.policy = policy ? &*policy : nullptr;
  if (reason) options.fixes = false;

  CheckResult result = check(site, options);
  if (arguments.has("replay")) replay_findings(result, options);
  end_progress();
  print_diagnostics(result.warnings);

  save_traces(result.findings, arguments);
  if (reason) {
    emit(acceptances(result, *reason), arguments);
    return exit_status({}, result, gate);
  }
  emit(render(result, gate, arguments), arguments);
  return exit_status(result.findings, result, gate);
}

}  // namespace

Subcommand check_command() {
  return {.name = "check",
          .operands = "[SITE]",
          .summary = "prove the scheduling properties of a site, or show jobs that break them",
          .max_operands = 1,
          .options = with_check_options(
              {{"replay", Option::Kind::Flag, "",
                "run each finding's trace on the installed Slurm too"},
               {"accept-current", Option::Kind::Value, "REASON",
                "print policy entries that accept today's errors and warnings"}}),
          .run = run,
          .formats = {"text", "json", "sarif", "junit", "markdown", "html"},
          .details =
              "Each property is proved, or violated by a trace that the reference scheduler has "
              "run, or left bounded or unknown with the reason. By default only an error gives "
              "exit 1. Ctrl-C stops the search and prints what is known so far.",
          .examples = {"check /etc/slurm",
                       "check slurm.conf --accounting qos.txt --slurm-version 23.11",
                       "check --format sarif -o sverify.sarif --fail-on warning"}};
}

}  // namespace sverify
