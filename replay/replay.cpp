#include "replay/replay.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "formats/case_writer.h"
#include "formats/process.h"
#include "formats/site_sources.h"
#include "formats/strings.h"
#include "formats/trace_file.h"
#include "replay/observed.h"
#include "replay/trace_users.h"

namespace sverify {
namespace {

namespace fs = std::filesystem;
using Files = std::map<std::string, std::string>;

constexpr int kDriverRefuses = 2;

// Beside the program in a build folder, else where it is installed.
std::string driver_path() {
  const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
  const fs::path built = folder / "lab" / "slurm-lab";
  const fs::path installed = (folder / SVERIFY_INSTALLED_LAB / "slurm-lab").lexically_normal();
  if (fs::exists(built)) return built;
  if (fs::exists(installed)) return installed;
  throw InputError(installed, 0, "replay's driver is missing",
                   "install sverify with `cmake --install` or from its package");
}

[[noreturn]] void pass_on(const std::string& errors) {
  std::vector<Diagnostic> diagnostics;
  for (const std::string_view line : split(trim(errors), '\n')) {
    diagnostics.push_back({.problem = std::string(line)});
  }
  throw InputError(diagnostics);
}

std::string run_driver(std::vector<std::string> words, const ReplayOptions& options,
                       std::string_view input = {}) {
  if (!fs::exists("/usr/bin/python3")) {
    throw InputError("", 0, "replay needs /usr/bin/python3",
                     "run `sudo apt-get install python3 python3-yaml`");
  }
  words.insert(words.begin(), {driver_path(), "--prefix=" + options.prefix});
  const ProcessResult result = run_process(words, input);
  if (result.status == kDriverRefuses) pass_on(result.errors);
  if (result.status != 0) {
    throw std::runtime_error("replay's driver ended with status " + std::to_string(result.status) +
                             ": " + result.errors);
  }
  return result.output;
}

// The files travel in memory, so that an interrupted run has nothing to clear away. The driver
// takes any others from `folder`.
Timeline run_case(const Site& site, const Trace& trace, const ReplayOptions& options,
                  const Files& files, const std::string& folder) {
  std::vector<std::string> words = {"--stdin", "--phase=" + std::to_string(options.phase),
                                    "--step=" + std::to_string(options.step)};
  if (options.lua) words.emplace_back("--lua");
  if (!options.logs.empty()) words.push_back("--logs=" + options.logs);
  if (!folder.empty()) words.push_back(folder);
  const std::string input =
      nlohmann::json(files).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
  return read_observed(site, trace, run_driver(words, options, input));
}

Files modelled_files(const Site& site, const Trace& trace) {
  Files files;
  for (const TextFile& file : case_files(with_trace_users(site, trace), trace)) {
    files[file.name] = file.bytes;
  }
  return files;
}

std::string clean_text(const TextFile& file) {
  std::string text;
  for (const std::string_view line : lines_of(file)) text.append(line).push_back('\n');
  return text;
}

// Whether sacctmgr can take it line by line, unlike a dump, a table or a shell script.
bool is_command_list(const TextFile& file) {
  const std::vector<std::string_view> lines = lines_of(file);
  return std::all_of(lines.begin(), lines.end(), [](std::string_view line) {
    const std::string text = lower(trim(line));
    return text.empty() || text.starts_with('#') ||
           ((text.starts_with("add ") || text.starts_with("modify ")) &&
            text.find_first_of("\\$;") == std::string::npos &&
            text.find("cluster") == std::string::npos);
  });
}

}  // namespace

Release installed_release(const ReplayOptions& options) {
  const std::string version(trim(run_driver({"--slurm-version"}, options)));
  if (const std::optional<Release> release = parse_release(version)) return *release;
  throw InputError(options.prefix, 0, "its slurmctld gives the version '" + version + "'",
                   "name a Slurm installation with --prefix");
}

Timeline replay(const Site& site, const Trace& trace, const ReplayOptions& options) {
  return run_case(site, trace, options, modelled_files(site, trace), "");
}

Timeline replay_as_written(const Site& site, const Trace& trace, const ReplayOptions& options) {
  if (!site.sources || site.sources->main == nullptr) return replay(site, trace, options);
  const std::vector<const TextFile*>& accounting = site.sources->accounting;
  const bool has_commands = accounting.size() == 1 && is_command_list(*accounting.front()) &&
                            site.accounting.associations_known;
  // The trace is written anew, so that Slurm's commands get only flags that we know to be harmless.
  const Files files = {
      {"slurm.conf", clean_text(*site.sources->main)},
      {"trace.yaml", write_trace(trace)},
      {"sacctmgr.txt", has_commands ? clean_text(*accounting.front())
                                    : modelled_files(site, trace)["sacctmgr.txt"]}};
  return run_case(site, trace, options, files, fs::current_path() / site.folder);
}

}  // namespace sverify
