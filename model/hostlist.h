#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/units.h"

namespace sverify {

inline constexpr Count kMaxNodes = 2'000'000;

struct Hostlist {
  std::vector<std::string> names;
  std::string problem;  // empty if the list is valid; its size is tested before it is expanded
};

struct HostlistSize {
  Count names = 0;
  Count bytes = 0;
  std::string problem;
};

// What expand_hostlist would give, without the names.
HostlistSize measure_hostlist(std::string_view text);
// SYN-8
Hostlist expand_hostlist(std::string_view text);
// "n[1-3],gpu07": expands to the same names in the same order.
std::string compress_hostlist(const std::vector<std::string>& names);

}  // namespace sverify
