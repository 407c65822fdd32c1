#pragma once

#include <random>
#include <string>
#include <vector>

#include "model/units.h"

namespace sverify::testing {

// Gives the same rolls with every compiler, if no expression rolls twice.
class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  Count between(Count lowest, Count highest) {
    return lowest + static_cast<Count>(engine_() % (highest - lowest + 1));
  }
  bool one_in(Count odds) { return between(1, odds) == 1; }
  template <class Option = std::string>
  Option pick(const std::vector<Option>& options) {
    return options[engine_() % options.size()];
  }
  // One of the options once in `odds` times, else nothing.
  std::string rarely(Count odds, const std::vector<std::string>& options) {
    return one_in(odds) ? pick(options) : "";
  }

 private:
  std::mt19937 engine_;
};

}  // namespace sverify::testing
