#include "formats/site_reader.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "formats/accounting_reader.h"
#include "formats/conf/site_builder.h"
#include "formats/conf/snapshot.h"
#include "formats/moab/site_builder.h"
#include "formats/site_sources.h"

namespace sverify {
namespace {

namespace fs = std::filesystem;

constexpr const char* kMainFile = "slurm.conf";
constexpr const char* kCommandList = "sacctmgr.txt";

std::string usual_place() {
  std::error_code error;
  if (fs::exists(kMainFile, error)) return kMainFile;
  if (fs::exists("moab.cfg", error) || fs::exists("maui.cfg", error)) return ".";
  const char* named = std::getenv("SLURM_CONF");
  if (named != nullptr && *named != '\0') return named;
  if (fs::exists(fs::path("/etc/slurm") / kMainFile, error)) return "/etc/slurm";
  throw InputError("", 0, "there is no slurm.conf here, in $SLURM_CONF or in /etc/slurm",
                   "name the file or its folder");
}

bool is_leftover(const std::string& name) {
  return name.ends_with(".orig") || name.ends_with(".rej") || name.ends_with(".bak") ||
         name.ends_with('~');
}

// Files named after scontrol, or failing those any text files.
void find_snapshot(SiteSources& sources) {
  const std::vector<std::string> names = sources.folder.names();
  for (const bool by_name : {true, false}) {
    std::vector<const TextFile*> files;
    for (const std::string& name : names) {
      const bool fits = by_name ? name.starts_with("scontrol") : name.ends_with(".txt");
      // Users write what they like in their jobs' names, the keys of a node included.
      const bool of_jobs = name.starts_with("scontrol-show-job") || name.starts_with("squeue");
      if (!fits || of_jobs || is_leftover(name) || name.ends_with(".json")) continue;
      if (const TextFile* file = sources.folder.find(name)) files.push_back(file);
    }
    const auto describes = [](const TextFile* file) { return conf::describes_cluster(*file); };
    if (std::none_of(files.begin(), files.end(), describes)) continue;
    sources.snapshot = files;
    return;
  }
}

// The command list comes last, since its commands change what the other files describe.
void find_accounting(SiteSources& sources) {
  for (const std::string& name : sources.folder.names()) {
    const bool holds_usage =
        name.starts_with("sshare") || name.find("assoc_mgr") != std::string::npos;
    const bool is_state = sources.main == nullptr && holds_usage;
    if (!(name.starts_with("sacctmgr") || is_state) || name == kCommandList || is_leftover(name))
      continue;
    const TextFile* file = sources.folder.find(name);
    if (file != nullptr && is_accounting(*file)) sources.accounting.push_back(file);
  }
  if (const TextFile* file = sources.folder.find(kCommandList)) sources.accounting.push_back(file);
}

Site read_moab(const std::shared_ptr<SiteSources>& sources, const ReadOptions& options) {
  if (options.release || !options.accounting.empty()) {
    throw InputError(sources->main->path, 0,
                     "--slurm-version and --accounting are for Slurm, and Moab or Maui reads this",
                     "leave them out");
  }
  return moab::build_site(sources, moab::is_for_maui(*sources));
}

Site read_sources(const std::shared_ptr<SiteSources>& sources, const ReadOptions& options) {
  if (sources->main == nullptr) sources->main = moab::find_configuration(sources->folder);
  if (sources->main != nullptr && moab::is_configuration(*sources->main))
    return read_moab(sources, options);
  if (sources->main == nullptr) {
    find_snapshot(*sources);
  } else if (conf::describes_cluster(*sources->main)) {
    sources->snapshot = {std::exchange(sources->main, nullptr)};
    if (fs::path(sources->snapshot.front()->name).filename().string().starts_with("scontrol"))
      find_snapshot(*sources);
  }
  if (sources->main == nullptr && sources->snapshot.empty()) {
    throw InputError(sources->folder.path(), 0,
                     "this folder holds no slurm.conf, and no saved `scontrol show` output, "
                     "moab.cfg or maui.cfg",
                     "name the site's file or folder, and give accounting data with --accounting");
  }
  find_accounting(*sources);
  for (const std::string& path : options.accounting) {
    const TextFile* file = &sources->folder.open(path);
    std::erase(sources->accounting, file);
    sources->accounting.push_back(file);
  }
  sources->chosen_release = options.release;
  return conf::build_site(sources);
}

}  // namespace

Site read_site(const std::string& path, const ReadOptions& options) {
  const fs::path place = path.empty() ? usual_place() : path;
  std::error_code error;
  const bool is_folder = fs::is_directory(place, error);
  auto sources = std::make_shared<SiteSources>((is_folder ? place : place.parent_path()).string());
  sources->main = is_folder ? sources->folder.find(kMainFile) : &sources->folder.open(place);
  return read_sources(sources, options);
}

Site read_site(const std::vector<TextFile>& files, const ReadOptions& options) {
  auto sources = std::make_shared<SiteSources>("", files);
  sources->main = sources->folder.find(kMainFile);
  return read_sources(sources, options);
}

Product product_at(const std::string& path) {
  const fs::path place = path.empty() ? "." : path;
  std::error_code error;
  conf::Folder folder(place);
  const bool is_moab =
      fs::is_regular_file(place, error)
          ? moab::is_configuration(read_text_file(place))
          : !fs::exists(place / kMainFile, error) && moab::find_configuration(folder) != nullptr;
  return is_moab ? Product::Moab : Product::Slurm;
}

}  // namespace sverify
