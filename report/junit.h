#pragma once

#include <string>
#include <vector>

#include "report/gate.h"

namespace sverify {

// One test for each property and promise of `result`. It fails if one of `findings` fails the gate,
// and is skipped if it is neither proved nor failed. `remarks` is printable text for the suite.
std::string junit_suite(const std::string& name, const CheckResult& result,
                        const std::vector<Finding>& findings, const Gate& gate,
                        const std::string& remarks = {});

}  // namespace sverify
