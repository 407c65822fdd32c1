#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sverify {

// The known word that `word` most likely misspells, whatever its case; empty if none is close.
std::string nearest_spelling(std::string_view word, const std::vector<std::string>& known);

}  // namespace sverify
