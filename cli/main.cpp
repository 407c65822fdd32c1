#include <fmt/core.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "cli/command_line.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "cli/manual.h"
#include "formats/spelling.h"

namespace sverify {
namespace {

const Subcommand& find_command(const std::string& name) {
  std::vector<std::string> names;
  for (const Subcommand& command : commands()) {
    if (command.name == name) return command;
    names.push_back(command.name);
  }
  const std::string nearest = nearest_spelling(name, names);
  throw InputError("", 0, fmt::format("'{}' is not a command", name),
                   nearest.empty() ? "give the command first; `sverify --help` lists them"
                                   : fmt::format("did you mean `{}`?", nearest));
}

int print(const std::string& text) {
  std::fputs(text.c_str(), stdout);
  return kPassed;
}

int dispatch(const std::vector<std::string>& words) {
  if (words.empty()) {
    std::fputs(program_help(commands()).c_str(), stderr);
    return kBadInput;
  }
  if (words[0] == "--version" || words[0] == "-V") return print("sverify " SVERIFY_VERSION "\n");
  if (words[0] == "--man-page") return print(man_page(commands(), SVERIFY_VERSION));
  if (words[0] == "--bash-completion") return print(bash_completion(commands()));
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    return print(words.size() > 1 ? command_help(find_command(words[1]))
                                  : program_help(commands()));
  }
  const Subcommand& command = find_command(words[0]);
  const Arguments arguments = parse_arguments(command, {words.begin() + 1, words.end()});
  return arguments.has("help") ? print(command_help(command)) : command.run(arguments);
}

void finish_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw InputError("", 0, fmt::format("cannot write standard output: {}", std::strerror(errno)),
                     "free some space, or send it elsewhere");
  }
}

int internal_error(const char* what) {
  std::fprintf(stderr, "sverify: internal error: %s; please report it with your input\n", what);
  return kInternalError;
}

}  // namespace
}  // namespace sverify

int main(int argc, char** argv) {
  using namespace sverify;
  std::signal(SIGXFSZ, SIG_IGN);  // a write past `ulimit -f` must fail, and be cleaned up
  try {
    const int status = dispatch({argv + 1, argv + argc});
    finish_output();
    return status;
  } catch (const InputError& error) {
    print_diagnostics(error.diagnostics());
    return kBadInput;
  } catch (const std::exception& error) {
    return internal_error(error.what());
  } catch (...) {
    return internal_error("unknown exception");
  }
}
