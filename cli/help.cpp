#include "cli/help.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "cli/command_line.h"
#include "report/printable.h"

namespace sverify {
namespace {

constexpr std::size_t kWidth = 80;

// The caller has already written `indent` columns of the first line.
std::string wrapped(const std::string& text, std::size_t indent) {
  return join(wrap(text, kWidth - indent), "\n" + std::string(indent, ' ')) + "\n";
}

std::string section(const std::string& title, const std::vector<HelpEntry>& entries) {
  if (entries.empty()) return {};
  std::size_t width = 0;
  for (const HelpEntry& entry : entries) width = std::max(width, entry.term.size());
  std::string text = "\n" + title + ":\n";
  for (const HelpEntry& entry : entries) {
    text += fmt::format("  {:{}}  {}", entry.term, width, wrapped(entry.meaning, width + 4));
  }
  return text;
}

}  // namespace

std::string sentence(std::string text) {
  if (text.empty()) return text;
  text.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(text.front())));
  return text.ends_with('.') ? text : text + ".";
}

const std::vector<HelpEntry>& operand_help() {
  static const std::vector<HelpEntry> entries = {
      {"SITE",
       "a slurm.conf, a folder that holds one, or a snapshot; gres.conf, sacctmgr.txt and "
       "sverify.yaml beside it are read too (default: the current folder, then $SLURM_CONF, then "
       "/etc/slurm)"},
      {"CASE", "a site's folder with a trace.yaml"}};
  return entries;
}

const std::vector<HelpEntry>& exit_status_help() {
  static const std::vector<HelpEntry> entries = {
      {"0", "passed"},
      {"1", "a finding at or above --fail-on; for replay, the two runs disagree"},
      {"2", "bad input or usage"},
      {"3", "no such finding, but the search did not finish"},
      {"70", "a fault in sverify itself"}};
  return entries;
}

std::vector<HelpEntry> option_help(const Subcommand& command) {
  std::vector<HelpEntry> entries;
  for (const Option& option : options_of(command)) {
    std::string term = "--" + long_name(option);
    if (!short_name(option).empty()) term = fmt::format("-{}, {}", short_name(option), term);
    if (option.kind != Option::Kind::Flag) term += " " + option.value_name;
    const bool says_repeatable =
        option.kind == Option::Kind::Repeated && option.help.find("repeat") == std::string::npos;
    entries.push_back({term, option.help + (says_repeatable ? " (repeatable)" : "")});
  }
  return entries;
}

std::string program_help(const std::vector<Subcommand>& commands) {
  std::vector<HelpEntry> entries;
  entries.reserve(commands.size());
  for (const Subcommand& command : commands) entries.push_back({command.name, command.summary});
  return "Usage: sverify COMMAND [OPTIONS]\n\n" + wrapped(sentence(kPurpose), 0) +
         section("Commands", entries) + section("Exit status", exit_status_help()) +
         "\n`sverify COMMAND --help` lists a command's options, and `sverify --version`\n"
         "prints the version. To begin: sverify check /etc/slurm\n";
}

std::string command_help(const Subcommand& command) {
  std::string text = fmt::format("Usage: sverify {} [OPTIONS] {}\n\n{}", command.name,
                                 command.operands, wrapped(sentence(command.summary), 0));
  if (!command.details.empty()) text += "\n" + wrapped(command.details, 0);
  std::vector<HelpEntry> operands;
  for (const HelpEntry& entry : operand_help()) {
    if (command.operands.find(entry.term) != std::string::npos) operands.push_back(entry);
  }
  text += section("Operands", operands) + section("Options", option_help(command));
  if (!command.examples.empty()) text += "\nExamples:\n";
  for (const std::string& example : command.examples) text += "  sverify " + example + "\n";
  return text;
}

}  // namespace sverify
