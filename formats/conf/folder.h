#pragma once

#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "formats/text_file.h"

namespace sverify::conf {

// The files of a site, by their names in Location::file. They stay where they are once loaded, so
// statements can point into them.
class Folder {
 public:
  // On disk; "" is the current folder.
  explicit Folder(std::string path) : path_(std::move(path)), on_disk_(true) {}
  // In memory: nothing else is read.
  Folder(std::string path, std::vector<TextFile> files);
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;

  // Null unless there is a regular file of that name.
  const TextFile* find(const std::string& name);
  // A file that the user named, inside the folder or not.
  const TextFile& open(const std::string& path);
  // Of the files directly inside, sorted.
  std::vector<std::string> names() const;

  const std::string& path() const { return path_; }
  const std::deque<TextFile>& loaded() const { return files_; }

 private:
  const TextFile& keep(TextFile file);

  std::string path_;
  bool on_disk_ = false;
  std::deque<TextFile> files_;
  std::unordered_map<std::string, const TextFile*> by_name_;
};

}  // namespace sverify::conf
