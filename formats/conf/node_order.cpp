#include "formats/conf/node_order.h"

#include <algorithm>

namespace sverify::conf {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

std::string_view leading_digits(std::string_view text) {
  return text.substr(0, std::find_if_not(text.begin(), text.end(), is_digit) - text.begin());
}

}  // namespace

bool node_before(std::string_view first, std::string_view second) {
  while (!first.empty() && !second.empty()) {
    std::size_t step = 1;
    if (is_digit(first[0]) && is_digit(second[0])) {
      const std::string_view left = leading_digits(first);
      const std::string_view right = leading_digits(second);
      const bool padded = left[0] == '0' || right[0] == '0';
      if (!padded && left.size() != right.size()) return left.size() < right.size();
      if (left != right) return left < right;
      step = left.size();
    } else if (first[0] != second[0]) {
      return first[0] < second[0];
    }
    first.remove_prefix(step);
    second.remove_prefix(step);
  }
  return !second.empty();
}

}  // namespace sverify::conf
