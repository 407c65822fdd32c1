#pragma once

#include "policies/property.h"

namespace sverify {

std::vector<Remedy> never_runs_remedies(const Inquiry& inquiry, const Suspect& suspect);

}  // namespace sverify
