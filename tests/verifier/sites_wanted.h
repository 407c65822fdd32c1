#pragma once

#include <cstdlib>
#include <string>

namespace sverify::testing {

// SVERIFY_SITES=N makes a test run more random sites than its quick default.
inline unsigned sites_wanted(unsigned otherwise) {
  const char* text = std::getenv("SVERIFY_SITES");
  return text == nullptr ? otherwise : static_cast<unsigned>(std::stoul(text));
}

}  // namespace sverify::testing
