#include "formats/conf/folder.h"

#include <algorithm>
#include <filesystem>

namespace sverify::conf {

namespace fs = std::filesystem;

Folder::Folder(std::string path, std::vector<TextFile> files) : path_(std::move(path)) {
  for (TextFile& file : files) {
    if (file.name.empty()) file.name = file.path;
    if (file.path.empty()) file.path = file.name;
    keep(std::move(file));
  }
}

const TextFile& Folder::keep(TextFile file) {
  const TextFile& kept = files_.emplace_back(std::move(file));
  by_name_[kept.name] = &kept;
  return kept;
}

const TextFile* Folder::find(const std::string& name) {
  const std::string normal = fs::path(name).lexically_normal();
  if (const auto found = by_name_.find(normal); found != by_name_.end()) return found->second;
  const fs::path path = fs::path(path_) / normal;
  std::error_code error;
  if (!on_disk_ || !fs::is_regular_file(path, error)) return nullptr;
  TextFile file = read_text_file(path);
  file.name = normal;
  return &keep(std::move(file));
}

const TextFile& Folder::open(const std::string& path) {
  std::error_code error;
  const auto whole = [&](const fs::path& part) {
    return fs::absolute(part, error).lexically_normal();
  };
  const std::string inside = whole(path).lexically_relative(whole(fs::path(path_) / "."));
  const bool outside = inside.empty() || inside.starts_with("..");
  if (const auto found = by_name_.find(inside); !outside && found != by_name_.end()) {
    return *found->second;
  }
  TextFile file = read_text_file(path);
  if (!outside) {
    file.name = inside;
  } else if (fs::exists(fs::path(path_) / path, error) || by_name_.contains(path)) {
    file.name = whole(path);  // as given, it would name a file of the site
  }
  return keep(std::move(file));
}

std::vector<std::string> Folder::names() const {
  std::vector<std::string> names;
  if (on_disk_) {
    std::error_code error;
    for (const auto& entry : fs::directory_iterator(fs::path(path_) / ".", error)) {
      if (entry.is_regular_file(error)) names.push_back(entry.path().filename());
    }
  } else {
    for (const TextFile& file : files_) {
      if (file.name.find('/') == std::string::npos) names.push_back(file.name);
    }
  }
  std::sort(names.begin(), names.end());
  return names;
}

}  // namespace sverify::conf
