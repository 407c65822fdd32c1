#pragma once

#include <exception>
#include <string>
#include <vector>

namespace sverify {

struct Diagnostic {
  enum class Level { Warning, Error };
  Level level = Level::Error;
  std::string file;  // as the user can open it from the current folder
  int line = 0;
  std::string problem;
  std::string remedy;
  bool stops_slurmctld = false;  // the modelled release would refuse to start (SYN-15)
};

// "file:line: error: what is wrong; what to do"
std::string to_string(const Diagnostic& diagnostic);

// Bad input, with every error that was found: exit status 2.
class InputError : public std::exception {
 public:
  explicit InputError(std::vector<Diagnostic> diagnostics);
  InputError(std::string file, int line, std::string problem, std::string remedy);

  const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }
  const char* what() const noexcept override { return text_.c_str(); }

 private:
  std::vector<Diagnostic> diagnostics_;
  std::string text_;
};

}  // namespace sverify
