#include "formats/accounting_alone.h"

#include <algorithm>
#include <cstdlib>

#include <filesystem>

#include "formats/accounting_reader.h"
#include "formats/conf/folder.h"

namespace sverify {
namespace {

namespace fs = std::filesystem;

bool has_usual_site() {
  std::error_code error;
  return fs::exists("slurm.conf", error) || std::getenv("SLURM_CONF") != nullptr ||
         fs::exists("/etc/slurm/slurm.conf", error);
}

// Empty if the folder holds anything else that could be a site.
std::vector<TextFile> only_accounting(conf::Folder& folder) {
  std::vector<TextFile> files;
  const std::vector<std::string> names = folder.names();
  if (std::find(names.begin(), names.end(), "slurm.conf") != names.end()) return {};
  for (const std::string& name : names) {
    if (name.starts_with('.') || name.ends_with(".md") || name.ends_with(".yaml")) continue;
    const TextFile* file = folder.find(name);
    if (file == nullptr) continue;
    if (!name.starts_with("sacctmgr") && !is_accounting(*file)) return {};
    if (name == "sacctmgr.txt" || is_accounting(*file)) files.push_back(*file);
  }
  return files;
}

}  // namespace

std::optional<Site> read_accounting_alone(const std::string& path, const ReadOptions& options) {
  std::error_code error;
  const bool is_folder = fs::is_directory(path, error);
  conf::Folder folder(is_folder ? path : fs::path(path).parent_path().string());
  std::vector<TextFile> files;
  if (is_folder) {
    try {
      files = only_accounting(folder);
    } catch (const InputError&) {
      return std::nullopt;  // not all of it is text
    }
  } else if (fs::is_regular_file(path, error) && !path.ends_with(".conf") &&
             (fs::path(path).filename().string().starts_with("sacctmgr") ||
              is_accounting(folder.open(path)))) {
    files.push_back(folder.open(path));
  }
  if (path.empty() ? options.accounting.empty() || has_usual_site() : files.empty())
    return std::nullopt;
  for (const std::string& other : options.accounting) {
    const TextFile& file = folder.open(other);
    std::erase_if(files, [&](const TextFile& found) { return found.name == file.name; });
    files.push_back(file);
  }

  Site site;
  site.folder = folder.path();
  site.release = options.release.value_or(known_releases().back());
  site.release_reason = options.release ? "as asked" : "the newest";
  for (const TextFile& file : files) site.files.push_back(file.name);
  read_accounting(files, site, site.warnings);
  std::vector<Diagnostic> errors = site.warnings;
  std::erase_if(errors,
                [](const Diagnostic& entry) { return entry.level != Diagnostic::Level::Error; });
  if (!errors.empty()) throw InputError(errors);
  return site;
}

}  // namespace sverify
