#pragma once

#include <string>
#include <vector>

#include "formats/text_file.h"
#include "model/live_state.h"

namespace sverify::live {

inline constexpr const char* kManifestName = "snapshot.json";

// What `sverify snapshot` records beside Slurm's output.
struct Manifest {
  std::string taken_by;
  bool anonymized = false;
  std::vector<Unseen> unseen;
};

bool is_manifest(const TextFile& file);
// Throws InputError, also for a format that is newer than this program.
Manifest read_manifest(const TextFile& file);
TextFile write_manifest(const Manifest& manifest);

}  // namespace sverify::live
