#include "report/show.h"

#include "cli/commands.h"
#include "formats/accounting_alone.h"

namespace sverify {
namespace {

Site load_site_or_accounting(const Arguments& arguments) {
  const std::string path = arguments.operands.empty() ? "" : arguments.operands.front();
  std::optional<Site> alone = read_accounting_alone(path, read_options(arguments));
  if (!alone) return load_site(path, arguments);
  print_diagnostics(alone->warnings);
  return std::move(*alone);
}

int run(const Arguments& arguments) {
  const Site site = load_site_or_accounting(arguments);
  const auto name = [&](const char* option) { return arguments.value(option).value_or(""); };
  std::optional<LimitAnswer> answer;
  if (arguments.has("user") || arguments.has("account") || arguments.has("qos") ||
      arguments.has("partition") || arguments.has("class") || arguments.has("group")) {
    const std::string partition = arguments.value("class").value_or(name("partition"));
    answer =
        answer_limits(site, {name("user"), name("account"), name("qos"), partition, name("group")});
  }
  const ShowOptions options{{wants_colour(arguments)}, arguments.has("all")};
  if (arguments.value("format") == "json")
    emit(site_json(site, answer), arguments);
  else
    emit(answer ? limits_text(site, *answer, options) : site_text(site, options), arguments);
  return kPassed;
}

}  // namespace

Subcommand show_command() {
  using Kind = Option::Kind;
  return {
      .name = "show",
      .operands = "[SITE]",
      .summary = "show the site as it is understood, or the limits on one user's jobs",
      .max_operands = 1,
      .options = {{"user", Kind::Value, "NAME", "the limits on this user's jobs"},
                  {"account", Kind::Value, "NAME", "in this account; default: the user's own"},
                  {"qos", Kind::Value, "NAME",
                   "in this QOS; default: the one that a job would get"},
                  {"partition", Kind::Value, "NAME",
                   "in this partition; default: the site's default"},
                  {"class", Kind::Value, "NAME", "the same, in Moab's word"},
                  {"group", Kind::Value, "NAME", "in this Unix group, under Moab"},
                  {"all", Kind::Flag, "", "list every user, and cut no table or list short"}},
      .run = run,
      .details =
          "Lists node classes, partitions, QOS, accounts and what is not modelled. With --user, "
          "--account, --qos or --partition, lists instead each limit on such a job, the line that "
          "sets it and what it overrides. SITE may also be accounting data alone.",
      .examples = {"show /etc/slurm", "show /etc/slurm --user ann --partition gpu",
                   "show sacctmgr-dump.cfg"},
  };
}

}  // namespace sverify
