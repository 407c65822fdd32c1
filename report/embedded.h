#pragma once

#include <map>
#include <string_view>

namespace sverify {

// The pages, lessons and scripts that CMakeLists.txt compiles in, by their paths in the project.
using EmbeddedFiles = std::map<std::string_view, std::string_view>;
const EmbeddedFiles& embedded_files();

}  // namespace sverify
