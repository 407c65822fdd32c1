#pragma once

#include <string>
#include <vector>

#include "model/units.h"

namespace sverify {

// Site::tres names the tracked resources. These four always come first.
inline constexpr TresId kCpu = 0;
inline constexpr TresId kMemory = 1;
inline constexpr TresId kNode = 2;
inline constexpr TresId kBilling = 3;

// One amount for each entry of Site::tres.
using TresVector = std::vector<Count>;

// An entry of PriorityWeightTRES or TRESBillingWeights. Memory is weighed per megabyte.
struct TresWeight {
  std::string tres;  // "cpu", "mem", "gres/gpu", "license/x"
  double weight = 0;
};

}  // namespace sverify
