#pragma once

#include <string>
#include <string_view>

namespace sverify {

// A unified diff for `patch -p1`; empty if the texts are equal.
std::string unified_diff(const std::string& name, std::string_view before, std::string_view after);

}  // namespace sverify
