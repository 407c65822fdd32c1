#include "formats/text_file.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "model/diagnostic.h"

namespace sverify {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_size(const std::string& path) {
  throw InputError(path, 0, fmt::format("the file is larger than {} MB", kMaxFileBytes >> 20),
                   "check that it is the right file, or split it");
}

void check_text(const TextFile& file) {
  const std::string_view bytes = file.bytes;
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    throw InputError(file.path, 1, "the file is UTF-16 text", "save it as UTF-8");
  }
  if (const std::size_t zero = bytes.find('\0'); zero != std::string_view::npos) {
    const auto line = 1 + std::count(bytes.begin(), bytes.begin() + zero, '\n');
    throw InputError(file.path, static_cast<int>(line),
                     "the file holds a zero byte, so it is binary data or UTF-16",
                     "give a plain text file, saved as UTF-8");
  }
}

bool write_bytes(const fs::path& path, std::string_view text, std::ios::openmode mode = {}) {
  std::ofstream out(path, std::ios::binary | mode);
  out.write(text.data(), static_cast<std::streamsize>(text.size()));
  out.close();
  return out.good();
}

}  // namespace

TextFile read_text_file(const std::string& path) {
  std::error_code error;
  if (fs::is_directory(path, error)) {
    throw InputError(path, 0, "this is a folder", "name a file in it");
  }
  const std::uintmax_t size = fs::file_size(path, error);
  if (!error && size > kMaxFileBytes) refuse_size(path);

  TextFile file{path, path, {}};
  if (!error) file.bytes.reserve(size);
  std::ifstream in(path, std::ios::binary);
  std::array<char, 1 << 16> block;  // a pipe has no size to test beforehand
  while (in.read(block.data(), block.size()) || in.gcount() > 0) {
    if (file.bytes.size() + in.gcount() > kMaxFileBytes) refuse_size(path);
    file.bytes.append(block.data(), in.gcount());
  }
  if (!in.eof()) {
    throw InputError(path, 0, fmt::format("cannot read the file ({})", std::strerror(errno)),
                     "check its name and permissions");
  }
  return file;
}

void write_text_file(const std::string& path, std::string_view text) {
  const auto fail = [&](const std::string& cause) {
    throw InputError(path, 0, fmt::format("cannot write the file ({})", cause),
                     "choose a file in a folder that exists and that you may write to");
  };
  std::error_code error;
  const fs::file_status old = fs::status(path, error);
  // A device or a pipe must not be replaced by a file, nor the log that /dev/stdout leads to.
  const bool is_stream = path.starts_with("/dev/std") || path.starts_with("/dev/fd/");
  if (fs::exists(old) && (is_stream || !fs::is_regular_file(old))) {
    if (!write_bytes(path, text, std::ios::app)) fail(std::strerror(errno));
    return;
  }
  if (fs::exists(old) && access(path.c_str(), W_OK) != 0) fail(std::strerror(errno));
  const fs::path target = fs::weakly_canonical(path, error);
  if (error) fail(error.message());
  const fs::path draft = fmt::format("{}.{}.tmp", target.string(), getpid());
  if (write_bytes(draft, text)) {
    if (fs::exists(old)) fs::permissions(draft, old.permissions(), error);
    fs::rename(draft, target, error);
  } else {
    error.assign(errno, std::generic_category());
  }
  if (!error) return;
  const std::string cause = error.message();
  fs::remove(draft, error);
  fail(cause);
}

std::vector<std::string_view> lines_of(const TextFile& file) {
  check_text(file);
  std::string_view rest = file.bytes;
  if (rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);
  const auto count = static_cast<std::size_t>(std::count(rest.begin(), rest.end(), '\n'));
  if (count > kMaxFileLines) {
    throw InputError(file.path, 0, fmt::format("the file has more than {} lines", kMaxFileLines),
                     "check that it is the right file, or split it");
  }
  if (count == 0 && rest.find('\r') < rest.size() - 1) {
    throw InputError(file.path, 1, "the lines end in a bare carriage return",
                     "save the file with Unix line ends");
  }
  std::vector<std::string_view> lines;
  lines.reserve(count + 1);
  while (!rest.empty()) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
    lines.push_back(line);
  }
  return lines;
}

}  // namespace sverify
