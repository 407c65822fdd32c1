#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "formats/live/words.h"
#include "formats/text_file.h"

namespace sverify::live {

// A node, a partition, a reservation or a licence, as `scontrol show` prints it (SHO-5).
struct Record {
  std::vector<Word> words;  // a Reason's value is its whole text; comments are left out
  int line = 0;

  std::string_view name() const { return words.front().value; }
  bool has(std::string_view key) const;
  // The first copy; empty if it is not set.
  std::string_view operator[](std::string_view key) const;
};

// Those that start with `head`, such as NodeName.
void for_each_record(const TextFile& file, std::string_view head,
                     const std::function<void(const Record&)>& visit);

}  // namespace sverify::live
