#include <fmt/core.h>

#include "cli/help.h"
#include "cli/manual.h"

namespace sverify {
namespace {

// One line of text that roff takes as it is.
std::string line(const std::string& text) {
  std::string result = "\\&";
  for (const char letter : text) {
    switch (letter) {
      case '\\':
        result += "\\e";
        break;
      case '-':
        result += "\\-";
        break;
      case '`':
        result += "\\(ga";
        break;
      case '\'':
        result += "\\(aq";
        break;
      default:
        result += letter == '\n' ? ' ' : letter;
    }
  }
  return result + "\n";
}

std::string list(const std::vector<HelpEntry>& entries) {
  std::string text;
  for (const HelpEntry& entry : entries) {
    text += ".TP\n.B\n" + line(entry.term) + line(entry.meaning);
  }
  return text;
}

std::string describe(const Subcommand& command) {
  std::string text = ".SS\n" + line(fmt::format("sverify {} {}", command.name, command.operands));
  text += line(sentence(command.summary)) + line(command.details) + list(option_help(command));
  if (command.examples.empty()) return text;
  text += ".PP\n.EX\n";
  for (const std::string& example : command.examples) text += line("sverify " + example);
  return text + ".EE\n";
}

}  // namespace

std::string man_page(const std::vector<Subcommand>& commands, const std::string& version) {
  std::string text = fmt::format(
      ".TH SVERIFY 1 \"\" \"sverify {}\"\n.nh\n.ad l\n.SH NAME\nsverify \\- {}\n.SH SYNOPSIS\n"
      ".B sverify\n.I COMMAND\n.RI [ OPTIONS ]\n.br\n.B sverify \\-\\-version\n.SH OPERANDS\n{}"
      ".SH COMMANDS\n",
      version, kPurpose, list(operand_help()));
  for (const Subcommand& command : commands) text += describe(command);
  return text + ".SH EXIT STATUS\n" + list(exit_status_help()) + ".SH ENVIRONMENT\n" +
         list({{"SLURM_CONF", "the site, if none is named and the current folder holds none"},
               {"NO_COLOR", "turns colour off"}}) +
         ".SH SEE ALSO\n.BR slurm.conf (5),\n.BR sacctmgr (1)\n";
}

}  // namespace sverify
