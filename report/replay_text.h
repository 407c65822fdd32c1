#pragma once

#include <string>
#include <vector>

#include "model/site.h"
#include "replay/compare.h"
#include "report/printable.h"

namespace sverify {

// Each job's fate on real Slurm beside the reference scheduler's, and the verdict.
std::string replay_text(const Site& site, const Timeline& simulated, const Timeline& real,
                        const std::vector<Disagreement>& disagreements, Seconds tolerance,
                        Style style = {});

}  // namespace sverify
