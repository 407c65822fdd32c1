#pragma once

#include <string>
#include <vector>

#include "formats/site_reader.h"
#include "formats/trace_file.h"
#include "scheduler/simulate.h"

namespace sverify {

// A site from the lines that matter.
inline Site site_of(const std::string& conf, const std::string& sacctmgr = {}, int release = 2205) {
  std::vector<TextFile> files{
      {"slurm.conf", "slurm.conf", "ClusterName=test\nSlurmctldHost=head\n" + conf}};
  if (!sacctmgr.empty()) {
    files.front().bytes += "AccountingStorageType=accounting_storage/slurmdbd\n";
    files.push_back({"sacctmgr.txt", "sacctmgr.txt", sacctmgr});
  }
  return read_site(files, {.release = Release{release}});
}

inline TraceJob job_of(std::string name, Seconds at, std::string user, const std::string& flags,
                       std::optional<Seconds> runtime = {}) {
  return {std::move(name), at, std::move(user), runtime, {}, parse_flags(flags)};
}

}  // namespace sverify
