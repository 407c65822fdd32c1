#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "cli/command.h"
#include "formats/text_file.h"

namespace sverify {
namespace {

bool to_standard_output(const Arguments& arguments) {
  return arguments.value("output").value_or("-") == "-";
}

std::string_view environment(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

void emit(const std::string& text, const Arguments& arguments) {
  if (to_standard_output(arguments)) {
    std::fwrite(text.data(), 1, text.size(), stdout);  // main() reports a failure
  } else {
    write_text_file(*arguments.value("output"), text);
  }
}

bool wants_colour(const Arguments& arguments) {
  return to_standard_output(arguments) && isatty(STDOUT_FILENO) == 1 &&
         environment("NO_COLOR").empty() && environment("TERM") != "dumb";
}

}  // namespace sverify
