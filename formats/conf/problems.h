#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "formats/conf/statement.h"
#include "model/diagnostic.h"

namespace sverify::conf {

inline constexpr std::size_t kMaxErrors = 200;

// Gathers what is wrong with a site, so that one run reports all of it.
class Problems {
 public:
  // With a release of the user's own choice, what it would refuse is an error that the site
  // carries among its warnings: the site can be shown, but a check of it fails.
  explicit Problems(bool release_chosen) : release_chosen_(release_chosen) {}

  // Throws InputError once there are too many errors to be worth reading.
  void add(Diagnostic diagnostic);
  // The site cannot be modelled.
  void error(const Pair& at, std::string problem, std::string remedy);
  // Slurm ignores this, or quietly makes something else of it.
  void warn(const Pair& at, std::string problem, std::string remedy);
  // slurmctld would not start, but what is meant is plain enough to model.
  void refused(const Pair& at, std::string problem, std::string remedy);
  // Past a limit: reading ends here.
  [[noreturn]] void give_up(const Pair& at, std::string problem, std::string remedy);

  void throw_errors() const;
  // The same warning for many lines is given once.
  std::vector<Diagnostic> warnings() const;

 private:
  void keep(Diagnostic diagnostic);

  bool release_chosen_;
  std::vector<Diagnostic> errors_;
  std::vector<Diagnostic> warnings_;
  std::set<std::string> seen_;
  std::map<std::string, std::set<std::pair<std::string, int>>> lines_with_;  // by problem
};

// The user's text, cut short and without control characters, for a message.
std::string excerpt(std::string_view text);
// "Key=value"
std::string quote(const Pair& pair);
// "did you mean MaxTime?" if one of `names` is close, else `otherwise`.
std::string suggest(std::string_view word, const std::vector<std::string_view>& names,
                    std::string otherwise);

}  // namespace sverify::conf
