#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "model/setting.h"

// For the .cpp files of this layer that write JSON.
namespace sverify {

using Json = nlohmann::ordered_json;

// Indented, with a final newline. Invalid UTF-8 becomes U+FFFD.
inline std::string dump_json(const Json& document, int indent = 2) {
  return document.dump(indent, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n";
}

inline Json to_json(const Location& location) {
  return {{"file", location.file},
          {"line", location.line},
          {"setting", location.setting},
          {"text", location.text},
          {"absent", location.absent}};
}

}  // namespace sverify
