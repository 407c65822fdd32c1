#include <fmt/core.h>

#include "cli/command_line.h"
#include "cli/manual.h"
#include "formats/strings.h"
#include "report/printable.h"

namespace sverify {
namespace {

// Where no words are offered, `-o default` falls back on file names.
constexpr const char* kScript = R"(# shellcheck shell=bash
_sverify() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}} words=
  [[ $before == = ]] && before=${{COMP_WORDS[COMP_CWORD - 2]}}
  [[ $word == = ]] && word=
  if ((COMP_CWORD == 1)); then
    words='{} --help --version'
  else
    case "${{COMP_WORDS[1]}} $before $word" in
{}    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _sverify sverify
)";

std::vector<std::string> values_of(const Subcommand& command, const Option& option) {
  if (option.name == "format") return command.formats;
  std::vector<std::string> values;
  if (option.name.ends_with("slurm-version")) {
    for (const Release release : known_releases()) values.push_back(to_string(release));
  } else if (option.value_name.find('|') != std::string::npos) {
    for (const std::string_view value : split(option.value_name, '|')) values.emplace_back(value);
  }
  return values;
}

std::string branches(const Subcommand& command) {
  std::string text;
  std::vector<std::string> names;
  for (const Option& option : options_of(command)) {
    names.push_back("--" + long_name(option));
    if (const std::vector<std::string> values = values_of(command, option); !values.empty()) {
      text += fmt::format("      '{} {} '*) words='{}' ;;\n", command.name, names.back(),
                          join(values, " "));
    }
  }
  return text + fmt::format("      '{} '*' -'*) words='{}' ;;\n", command.name, join(names, " "));
}

}  // namespace

std::string bash_completion(const std::vector<Subcommand>& commands) {
  std::vector<std::string> names;
  std::string cases;
  for (const Subcommand& command : commands) {
    names.push_back(command.name);
    cases += branches(command);
  }
  return fmt::format(kScript, join(names, " "), cases);
}

}  // namespace sverify
