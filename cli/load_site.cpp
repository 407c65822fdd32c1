#include <fmt/core.h>

#include <algorithm>

#include "cli/command.h"

namespace sverify {
namespace {

Release modelled_release(const std::string& option, const std::string& text) {
  const std::vector<Release>& known = known_releases();
  const std::optional<Release> release = parse_release(text);
  if (release && std::find(known.begin(), known.end(), *release) != known.end()) return *release;
  std::string list;
  for (const Release each : known) list += " " + to_string(each);
  throw InputError("", 0, fmt::format("--{} cannot be '{}'", option, text), "use one of" + list);
}

}  // namespace

ReadOptions read_options(const Arguments& arguments, const std::string& prefix) {
  const auto option = [&](const std::string& name) {
    return arguments.has(prefix + name) ? prefix + name : name;
  };
  ReadOptions options{.accounting = arguments.values(option("accounting"))};
  if (const auto version = arguments.value(option("slurm-version"))) {
    options.release = modelled_release(option("slurm-version"), *version);
  }
  return options;
}

Site load_site(const std::string& path, const Arguments& arguments) {
  Site site = read_site(path, read_options(arguments));
  print_diagnostics(site.warnings);
  return site;
}

void require_slurm(const std::string& path, const std::string& what) {
  if (product_at(path) == Product::Slurm) return;
  throw InputError(path, 0, what + " works only with Slurm, and Moab or Maui runs this site",
                   "use `sverify check`, or `sverify simulate` with --explain JOB");
}

}  // namespace sverify
