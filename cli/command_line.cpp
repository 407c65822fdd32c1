#include "cli/command_line.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/program_options/errors.hpp>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>

#include "formats/spelling.h"

namespace sverify {
namespace {

namespace po = boost::program_options;

[[noreturn]] void refuse(const Subcommand& command, const std::string& problem) {
  throw InputError("", 0, problem, fmt::format("see `sverify {} --help`", command.name));
}

[[noreturn]] void refuse_unknown(const Subcommand& command, const std::string& word) {
  const std::string typed = word.substr(0, word.find('='));
  const std::string problem = fmt::format("`{}` has no option {}", command.name, typed);
  std::vector<std::string> names;
  for (const Option& option : options_of(command)) names.push_back("--" + long_name(option));
  const std::string nearest = typed.size() > 3 ? nearest_spelling(typed, names) : "";
  if (!nearest.empty()) throw InputError("", 0, problem, fmt::format("did you mean {}?", nearest));
  refuse(command, problem);
}

std::vector<po::option> split_options(const Subcommand& command,
                                      const std::vector<std::string>& words) {
  po::options_description description;
  for (const Option& option : options_of(command)) {
    description.add_options()(option.name.c_str(),
                              new po::untyped_value(option.kind == Option::Kind::Flag));
  }
  try {
    return po::command_line_parser(words)
        .options(description)
        .style(po::command_line_style::unix_style ^ po::command_line_style::allow_guessing)
        .run()
        .options;
  } catch (const po::unknown_option& error) {
    refuse_unknown(command, error.get_option_name());
  } catch (const po::error& error) {
    refuse(command, error.what());
  }
}

void check_usage(const Subcommand& command, const Arguments& arguments) {
  for (const Option& option : options_of(command)) {
    const std::string name = long_name(option);
    const std::vector<std::string> values = arguments.values(name);
    if (option.kind == Option::Kind::Value && values.size() > 1) {
      refuse(command, fmt::format("--{} is given more than once", name));
    }
    for (const std::string& value : values) {
      if (value.empty() || value.starts_with("--")) {
        refuse(command, fmt::format("--{} needs {} after it", name, option.value_name));
      }
    }
  }
  if (arguments.operands.size() < command.min_operands) {
    refuse(command, fmt::format("`{}` needs {}", command.name, command.operands));
  }
  if (arguments.operands.size() > command.max_operands) {
    refuse(command,
           fmt::format("'{}' is one word too many for `{} {}`",
                       arguments.operands[command.max_operands], command.name, command.operands));
  }
  if (arguments.has("format")) arguments.choice("format", command.formats);
}

}  // namespace

std::vector<Option> options_of(const Subcommand& command) {
  using Kind = Option::Kind;
  std::vector<Option> options = command.options;
  if (command.reads_site) {
    options.push_back({"accounting", Kind::Repeated, "FILE",
                       "accounting data: a sacctmgr dump, command list or `show` output"});
    options.push_back({"slurm-version", Kind::Value, "X.YY",
                       "the Slurm release to model (default: from the input if it says, else the "
                       "newest that accepts every setting)"});
  }
  if (!command.formats.empty()) {
    std::string help = command.formats.front() + " (the default)";
    for (std::size_t i = 1; i < command.formats.size(); ++i) help += ", " + command.formats[i];
    options.push_back({"format", Kind::Value, "FORMAT", help});
    options.push_back({"output,o", Kind::Value, "FILE", "write to FILE, not standard output"});
  }
  options.push_back({"help,h", Kind::Flag, "", "print this help"});
  return options;
}

std::string long_name(const Option& option) { return option.name.substr(0, option.name.find(',')); }

std::string short_name(const Option& option) {
  const std::size_t comma = option.name.find(',');
  return comma == std::string::npos ? "" : option.name.substr(comma + 1);
}

Arguments parse_arguments(const Subcommand& command, const std::vector<std::string>& words) {
  Arguments arguments;
  const bool passes_words_on = command.operands.find("--") != std::string::npos;
  const auto dashes = passes_words_on ? std::find(words.begin(), words.end(), "--") : words.end();
  if (dashes != words.end()) arguments.after_dashes.assign(dashes + 1, words.end());

  for (const po::option& option : split_options(command, {words.begin(), dashes})) {
    auto& values =
        option.position_key >= 0 ? arguments.operands : arguments.options[option.string_key];
    values.insert(values.end(), option.value.begin(), option.value.end());
  }
  if (!arguments.has("help")) check_usage(command, arguments);
  return arguments;
}

}  // namespace sverify
