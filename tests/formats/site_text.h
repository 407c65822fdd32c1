#pragma once

#include <string>
#include <utility>
#include <vector>

#include "formats/site_reader.h"

namespace sverify::testing {

inline const std::string kHeader = "ClusterName=c\nSlurmctldHost=h\n";
inline const std::string kCluster = "NodeName=n[1-4] CPUs=8\nPartitionName=p Nodes=ALL\n";

using Files = std::vector<std::pair<std::string, std::string>>;

inline Site site_of(const Files& texts, std::optional<Release> release = {}) {
  std::vector<TextFile> files;
  for (const auto& [name, text] : texts) files.push_back({name, name, text});
  return read_site(files, {.release = release});
}

// `lines` start at line 3.
inline Site site_of(const std::string& lines, std::optional<Release> release = {}) {
  return site_of(Files{{"slurm.conf", kHeader + lines}}, release);
}

// The errors that `action` throws; empty if it throws none.
template <class Action>
std::string errors_of(Action action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return {};
}

inline std::string warnings_of(const Site& site) {
  std::string text;
  for (const Diagnostic& warning : site.warnings) text += to_string(warning) + "\n";
  return text;
}

}  // namespace sverify::testing
