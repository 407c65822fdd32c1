#include "model/diagnostic.h"

#include <utility>

namespace sverify {

std::string to_string(const Diagnostic& diagnostic) {
  std::string text = diagnostic.file.empty() ? "sverify" : diagnostic.file;
  if (diagnostic.line > 0) text += ":" + std::to_string(diagnostic.line);
  text += diagnostic.level == Diagnostic::Level::Error ? ": error: " : ": warning: ";
  text += diagnostic.problem;
  if (!diagnostic.remedy.empty()) text += "; " + diagnostic.remedy;
  return text;
}

InputError::InputError(std::vector<Diagnostic> diagnostics) : diagnostics_(std::move(diagnostics)) {
  for (const Diagnostic& diagnostic : diagnostics_) {
    if (!text_.empty()) text_ += '\n';
    text_ += to_string(diagnostic);
  }
}

InputError::InputError(std::string file, int line, std::string problem, std::string remedy)
    : InputError(std::vector<Diagnostic>{{Diagnostic::Level::Error, std::move(file), line,
                                          std::move(problem), std::move(remedy)}}) {}

}  // namespace sverify
