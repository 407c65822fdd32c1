#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sverify {

inline constexpr std::size_t kMaxFileBytes = std::size_t{64} << 20;
inline constexpr std::size_t kMaxFileLines = 4'000'000;

struct TextFile {
  std::string path;  // as the user can open it: for diagnostics
  std::string name;  // for Location::file
  std::string bytes;
};

// Throws InputError for a file that is missing, unreadable or past the limit.
TextFile read_text_file(const std::string& path);
// Writes the whole file or leaves it as it was. Throws InputError.
void write_text_file(const std::string& path, std::string_view text);

// Line n is element n - 1, without its line end or a byte-order mark. Throws InputError, naming the
// cause, for UTF-16 and for binary data.
std::vector<std::string_view> lines_of(const TextFile& file);

}  // namespace sverify
