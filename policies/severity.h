#pragma once

namespace sverify {

enum class Severity { Note, Warning, Error };

constexpr const char* to_string(Severity severity) {
  constexpr const char* kNames[] = {"note", "warning", "error"};
  return kNames[static_cast<int>(severity)];
}

}  // namespace sverify
