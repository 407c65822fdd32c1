#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/conf/problems.h"
#include "formats/conf/statement.h"
#include "model/release.h"

namespace sverify::conf {

// A comment that starts so names the release that a file is for.
inline constexpr std::string_view kReleaseComment = "# sverify: slurm-version ";

struct ReleaseChoice {
  Release release;
  std::string reason;  // follows "Slurm 22.05, "
};

std::optional<ReleaseChoice> release_in_comment(const TextFile& file, Problems& problems);
// The modelled release that stands for one that the input names at `at`.
ReleaseChoice stated_release(Release stated, const Pair& at, Problems& problems);

// `given`, or else the newest release that accepts every setting, or else the one that refuses
// the fewest. Reports each setting that the result refuses or ignores.
ReleaseChoice choose_release(const std::vector<Statement>& statements,
                             const std::optional<ReleaseChoice>& given, Problems& problems);

}  // namespace sverify::conf
