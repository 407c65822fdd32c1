#pragma once

#include <string>
#include <vector>

#include "formats/text_file.h"

namespace sverify {

// A value in a small YAML file, with its line.
struct YamlValue {
  enum class Kind { Empty, Text, List, Mapping };
  Kind kind = Kind::Empty;
  int line = 1;     // in a mapping, that of its key
  std::string key;  // in a mapping
  std::string text;
  std::vector<YamlValue> items;

  // Null if the mapping has no such key.
  const YamlValue* find(const std::string& name) const;
};

// Throws InputError, also for what YAML libraries let through: a key given twice, a second
// document, and aliases that expand without end.
YamlValue read_yaml_tree(const TextFile& file);

}  // namespace sverify
