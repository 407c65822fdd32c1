#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/site_reader.h"
#include "model/site.h"

namespace sverify {

enum ExitStatus { kPassed = 0, kFailed = 1, kBadInput = 2, kUndecided = 3, kInternalError = 70 };

struct Option {
  enum class Kind { Flag, Value, Repeated };
  std::string name;  // "save-traces", or "output,o"
  Kind kind = Kind::Flag;
  std::string value_name;
  std::string help;
};

// A parsed command line. Each getter throws InputError for a value that is not of its kind.
struct Arguments {
  std::vector<std::string> operands;
  std::vector<std::string> after_dashes;  // the words after "--"
  std::map<std::string, std::vector<std::string>> options;

  bool has(const std::string& name) const;
  std::optional<std::string> value(const std::string& name) const;
  std::vector<std::string> values(const std::string& name) const;
  std::optional<Count> number(const std::string& name, Count least, Count most) const;
  // The first of `allowed` is the default.
  std::string choice(const std::string& name, const std::vector<std::string>& allowed) const;
};

struct Subcommand {
  std::string name;
  std::string operands;  // "[SITE]"; with "--" in it, the words after "--" are not operands
  std::string summary;
  std::size_t min_operands = 0;
  std::size_t max_operands = 0;
  std::vector<Option> options;  // beside --accounting, --slurm-version, --format, -o and --help
  int (*run)(const Arguments&) = nullptr;
  std::vector<std::string> formats{"text", "json"};  // what --format accepts; the first by default
  std::string details;                               // a paragraph for --help and the man page
  std::vector<std::string> examples;                 // command lines, without "sverify "
  bool reads_site = true;                            // takes --accounting and --slurm-version
};

// --accounting and --slurm-version; with the prefix "old-", the old side's where they are given.
ReadOptions read_options(const Arguments& arguments, const std::string& prefix = {});
// On standard error, with control characters made harmless.
void print_diagnostics(const std::vector<Diagnostic>& diagnostics);
// Reads the site with --accounting and --slurm-version, and prints its warnings on standard error.
Site load_site(const std::string& path, const Arguments& arguments);
// Throws InputError if Moab or Maui runs the site. `what` is the command or option that needs
// Slurm.
void require_slurm(const std::string& path, const std::string& what);
// To the file that -o names, whole or not at all, or else to standard output.
void emit(const std::string& text, const Arguments& arguments);
// Whether the output is a terminal that wants colour.
bool wants_colour(const Arguments& arguments);

}  // namespace sverify
