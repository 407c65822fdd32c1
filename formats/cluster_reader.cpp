#include "formats/cluster_reader.h"

#include <algorithm>
#include <filesystem>

#include "formats/accounting_reader.h"
#include "formats/conf/site_builder.h"
#include "formats/conf/snapshot.h"
#include "formats/live/state_reader.h"
#include "formats/live/unseen.h"
#include "formats/site_sources.h"

namespace sverify {
namespace {

namespace fs = std::filesystem;

// The site's statements point into the saved files, so these last as long as it does.
struct SnapshotSources : SiteSources {
  template <class... Arguments>
  explicit SnapshotSources(std::vector<TextFile> files, Arguments&&... place)
      : SiteSources(std::forward<Arguments>(place)...), saved(std::move(files)) {}

  live::SavedOutput saved;
};

// Jobs alone can still tell of a hold, a dependency or a limit.
Site site_without_nodes(const SnapshotSources& sources) {
  Site site{.nodes = std::make_shared<NodeTable>(), .folder = sources.folder.path()};
  std::vector<TextFile> files;
  for (const TextFile* file : sources.accounting) {
    files.push_back(*file);
    site.files.push_back(file->name);
  }
  std::vector<Diagnostic> ignored;
  read_accounting(files, site, ignored);
  return site;
}

Site site_of(const std::shared_ptr<SnapshotSources>& sources, const ReadOptions& options) {
  const live::SavedOutput& saved = sources->saved;
  const bool has_config = saved.mention("SLURM_VERSION") || saved.mention("BOOT_TIME");
  const bool has_nodes = saved.mention("CPUTot=");
  const bool has_partitions = saved.mention("TotalNodes=");
  // What the controller shows is what it runs with; a slurm.conf stands in for what was not saved.
  if (sources->main == nullptr && !(has_config && has_nodes && has_partitions))
    sources->main = sources->folder.find("slurm.conf");
  if (has_nodes || has_partitions) sources->snapshot = saved.records;
  sources->accounting = saved.accounting;
  for (const std::string& path : options.accounting)
    sources->accounting.push_back(&sources->folder.open(path));
  sources->chosen_release = options.release;
  if (sources->main == nullptr && sources->snapshot.empty()) {
    if (!saved.listings.empty() || !saved.tables.empty()) return site_without_nodes(*sources);
    throw InputError(sources->folder.path(), 0,
                     "there is no saved `scontrol show node` or `scontrol show job` output here",
                     "save that, or take a snapshot with `sverify snapshot DIR`");
  }
  Site site = conf::build_site(sources);
  if (sources->main != nullptr) return site;
  // LiveState::unseen says what was not saved.
  std::erase_if(site.warnings, [](const Diagnostic& warning) {
    return warning.remedy.starts_with("save the whole of");
  });
  if (!has_config) {
    // Nodes report CPUs and memory in use, so these are handed out one by one.
    site.select.type.value = SelectType::ConsTres;
    site.select.unit.value = AllocationUnit::Core;
    site.select.tracks_memory.value = true;
  }
  return site;
}

Cluster read_sources(const std::shared_ptr<SnapshotSources>& sources, const ReadOptions& options) {
  Cluster cluster{site_of(sources, options), {}};
  const Seconds date = sources->saved.date();
  live::read_state(sources->saved, date == kNever ? conf::kTimeZero : date, cluster);
  live::note_unseen(sources->saved, cluster);
  sources->saved.free_listings();
  return cluster;
}

}  // namespace

Cluster read_cluster(const std::string& path, const ReadOptions& options) {
  std::error_code error;
  if (fs::is_directory(path, error)) {
    return read_sources(std::make_shared<SnapshotSources>(live::read_saved_files(path, true), path),
                        options);
  }
  const std::string name = fs::path(path).filename();
  const std::string folder = fs::path(path).parent_path();
  TextFile file = live::read_saved_file(path == "-" ? "/dev/stdin" : path);
  const bool is_conf = name.ends_with(".conf") && !conf::describes_cluster(file);
  // As for any site, the files beside one that is named after its command belong to it.
  if (is_conf || live::has_command_name(name)) {
    auto sources = std::make_shared<SnapshotSources>(live::read_saved_files(folder, false), folder);
    if (is_conf) sources->main = &sources->folder.open(path);
    return read_sources(sources, options);
  }
  live::require_text(file);
  std::vector<TextFile> files;
  files.push_back(std::move(file));
  return read_sources(
      std::make_shared<SnapshotSources>(std::move(files), path, std::vector<TextFile>()), options);
}

Cluster read_cluster(std::vector<TextFile> files, const ReadOptions& options) {
  const auto settings = std::ranges::stable_partition(
      files, [](const TextFile& file) { return !file.name.ends_with(".conf"); });
  const std::vector<TextFile> beside(settings.begin(), settings.end());
  files.erase(settings.begin(), settings.end());
  return read_sources(std::make_shared<SnapshotSources>(std::move(files), "", beside), options);
}

}  // namespace sverify
