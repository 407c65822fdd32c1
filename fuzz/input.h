#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "formats/strings.h"
#include "formats/text_file.h"

namespace sverify::fuzz {

// Form feeds part the input into files. Their folder does not exist, so no reader finds another.
inline std::vector<TextFile> files_of(const std::uint8_t* data, std::size_t size,
                                      std::initializer_list<const char*> names) {
  const std::vector<std::string_view> parts =
      split({reinterpret_cast<const char*>(data), size}, '\f');
  std::vector<TextFile> files;
  for (const char* name : names) {
    if (files.size() == parts.size()) break;
    files.push_back({std::string("/dev/null/") + name, name, std::string(parts[files.size()])});
  }
  return files;
}

}  // namespace sverify::fuzz
