#pragma once

#include <memory>
#include <string>

namespace sverify {

struct Location {
  std::string file;     // relative to the site's folder if inside it, else as the user gave it
  int line = 0;         // from 1; 0 stands for the whole file
  std::string setting;  // the key or option as written; for an absent key, its usual spelling
  std::string text;     // the line, without its comment, cut to a readable length
  bool absent = false;  // the key is not written; `line` is the one that its default clashes with

  bool operator==(const Location&) const = default;
};

// Where a value was set. Null for a default.
using Origin = std::shared_ptr<const Location>;

template <class T>
struct Setting {
  T value{};
  Origin origin{};

  bool is_set() const { return origin != nullptr; }
  const T& operator*() const { return value; }
  const T* operator->() const { return &value; }
};

}  // namespace sverify
