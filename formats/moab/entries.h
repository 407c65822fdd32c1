#pragma once

#include <string>
#include <vector>

#include "model/moab.h"
#include "model/site.h"

// A Moab site's settings as moab.cfg spells them: for saved cases, `diff` and `show`.
namespace sverify::moab {

struct Entry {
  std::string key;
  std::string value;
  Origin origin{};
  bool is_default = false;  // neither written down nor different from the default
};

// Every key of the whole cluster.
std::vector<Entry> cluster_entries(const MoabSettings& settings);
// What is set on a credential.
std::vector<Entry> credential_entries(CredentialKind kind, const MoabCredential& credential);
// A class's bounds on one job.
std::vector<Entry> bound_entries(const Site& site, const Partition& queue);
// "MAXJOB=2,4"
std::vector<std::string> entry_words(const std::vector<Entry>& entries);

}  // namespace sverify::moab
