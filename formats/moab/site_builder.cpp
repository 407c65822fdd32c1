#include "formats/moab/site_builder.h"

#include <fmt/core.h>

#include <filesystem>

#include "formats/moab/qmgr.h"
#include "formats/moab/reading.h"

namespace sverify::moab {
namespace {

struct TorqueFiles {
  const TextFile* nodes = nullptr;
  std::vector<const TextFile*> queues;
};

std::string base_name(const std::string& name) {
  return lower(std::filesystem::path(name).filename().string());
}

bool may_be_torques(const std::string& name) {
  for (const char* end : {".cfg", ".md", ".yaml", ".yml", ".json", ".html", ".log", ".sh", ".patch",
                          ".diff", ".orig", ".rej", ".bak", ".old", "~"}) {
    if (name.ends_with(end)) return false;
  }
  return !name.starts_with('.');
}

// Of a saved pbsnodes and a nodes file, the first says more.
TorqueFiles find_torque_files(conf::Folder& folder, const Configuration& configuration) {
  TorqueFiles found;
  std::map<NodeList, std::vector<const TextFile*>> lists;
  std::vector<std::string> names = folder.names();
  if (std::ranges::count(names, "nodes") == 0) names.emplace_back("server_priv/nodes");
  for (const std::string& name : names) {
    try {
      const TextFile* file = may_be_torques(name) ? folder.find(name) : nullptr;
      if (file == nullptr || std::ranges::count(configuration.files, file) > 0) continue;
      if (holds_queues(*file)) {
        found.queues.push_back(file);
      } else {
        lists[node_list_in(*file)].push_back(file);
      }
    } catch (const InputError&) {
      // A file that is not text is someone else's, unless its name says otherwise.
      if (name.find("nodes") != std::string::npos || name.starts_with("qmgr")) throw;
    }
  }
  const auto& nodes =
      lists[lists[NodeList::Pbsnodes].empty() ? NodeList::NodesFile : NodeList::Pbsnodes];
  for (const auto& [files, what] : {std::pair{nodes, "nodes"}, std::pair{found.queues, "queues"}}) {
    if (files.size() < 2) continue;
    throw InputError(files[1]->path, 1,
                     fmt::format("this file and {} both list Torque's {}", files[0]->name, what),
                     "keep one of them in the folder");
  }
  if (!nodes.empty()) found.nodes = nodes.front();
  return found;
}

// Those of Slurm's settings that the properties read under either scheduler.
void set_shared_settings(const MoabSettings& settings, Site& site) {
  site.enforce.partition_limits.value = EnforcePartLimits::All;
  site.scheduler.sched_interval = settings.poll_interval;
  site.scheduler.bf_interval = settings.poll_interval;
  site.scheduler.bf_resolution = settings.poll_interval;
  site.preempt.requeue_delay.value = 0;
  site.max_job_count.value = kUnlimited;
  site.max_array_size.value = kUnlimited;
}

}  // namespace

const TextFile* find_configuration(conf::Folder& folder) {
  const TextFile* moab = folder.find("moab.cfg");
  const TextFile* maui = folder.find("maui.cfg");
  if (moab != nullptr && maui != nullptr)
    throw InputError(folder.path(), 0, "this folder holds both moab.cfg and maui.cfg", "name one");
  return moab != nullptr ? moab : maui;
}

bool is_configuration(const TextFile& file) {
  const std::string name = base_name(file.name);
  if (name == "moab.cfg" || name == "maui.cfg") return true;
  if (name.ends_with(".conf")) return false;
  const std::vector<std::string> keys = key_names();
  return std::ranges::any_of(lines_of(file), [&](std::string_view line) {
    line = trim(line);
    const std::string key = upper(line.substr(0, line.find_first_of(" \t[")));
    return kind_configured_by(key) || key == "SCHEDCFG" || std::ranges::count(keys, key) > 0;
  });
}

bool is_for_maui(const SiteSources& sources) {
  const std::string name = base_name(sources.main->name);
  return name.find("maui") != std::string::npos ||
         (name.find("moab") == std::string::npos &&
          std::ranges::count(sources.folder.names(), "maui.cfg") > 0);
}

Site build_site(const std::shared_ptr<SiteSources>& sources, bool is_maui) {
  const TextFile& main = *sources->main;
  Reading reading;
  reading.settings = default_settings(is_maui);
  Site& site = reading.site;
  site.product = Product::Moab;
  site.sources = sources;
  site.folder = sources->folder.path().empty() ? "." : sources->folder.path();

  const Configuration configuration = parse_configuration(main, sources->folder, reading.problems);
  const TorqueFiles torque = find_torque_files(sources->folder, configuration);
  read_keys(configuration.lines, reading);
  read_queues(torque.queues, reading);
  read_credentials(configuration.lines, reading);
  if (torque.nodes != nullptr) {
    read_nodes(*torque.nodes, configuration.lines, reading);
  } else {
    reading.problems.error(
        {.file = &main}, "this file lists no nodes, and there is no node list beside it",
        "run `pbsnodes -a > pbsnodes.txt` and `qmgr -c 'print server' > qmgr.txt` in its folder, "
        "or copy Torque's server_priv/nodes there");
  }
  reading.problems.throw_errors();
  check_priority_scale(reading);

  for (const TextFile* file : configuration.files) site.files.push_back(file->name);
  site.files.push_back(torque.nodes->name);
  for (const TextFile* file : torque.queues) site.files.push_back(file->name);
  std::ranges::stable_sort(site.not_modelled, {}, [&](const NotModelled& entry) {
    return std::pair(std::ranges::find(site.files, entry.at.file), entry.at.line);
  });
  set_shared_settings(reading.settings, site);
  site.warnings = reading.problems.warnings();
  site.moab = std::make_shared<MoabSettings>(std::move(reading.settings));
  return std::move(site);
}

}  // namespace sverify::moab
