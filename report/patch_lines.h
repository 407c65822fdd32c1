#pragma once

#include <string>
#include <vector>

namespace sverify {

// Printable, but with their tabs and any final carriage return: without those it would not apply.
std::vector<std::string> patch_lines(const std::string& patch);

}  // namespace sverify
