#include <fmt/format.h>

#include "formats/dialect.h"
#include "formats/moab/entries.h"
#include "formats/moab/keys.h"
#include "formats/moab/lines.h"
#include "formats/trace_file.h"
#include "model/hostlist.h"

namespace sverify::moab {
namespace {

// Empty if the class has every node.
std::string host_list(const Site& site, PartitionId id) {
  if (site.node_count(id) == site.node_count()) return "";
  NameList names;
  for (NodeId node = 0; node < site.node_count(); ++node) {
    if (site.in_partition(site.nodes->class_of[node], id)) names.push_back(site.nodes->names[node]);
  }
  return names.empty() ? "^$" : compress_hostlist(names);
}

template <class Visit>
void each_credential(const MoabSettings& settings, const Visit& visit) {
  for (const CredentialKind kind : kCredentialKinds) {
    visit(kind, settings.defaults[kind]);
    for (const MoabCredential& credential : settings.named[kind]) visit(kind, credential);
  }
}

std::string write_configuration(const Site& site) {
  std::string text = "# Only the settings that bear on scheduling.\n";
  for (const Entry& entry : cluster_entries(*site.moab)) {
    if (!entry.is_default) text += fmt::format("{:<23} {}\n", entry.key, entry.value);
  }
  each_credential(*site.moab, [&](CredentialKind kind, const MoabCredential& credential) {
    const NameList words = entry_words(credential_entries(kind, credential));
    const bool is_class = kind == CredentialKind::Class;
    if (is_class && credential.name != "DEFAULT" && site.find_partition(credential.name) == kNone)
      return;
    if (words.empty() && (is_class || credential.name == "DEFAULT")) return;
    text += fmt::format("{}CFG[{}] {}\n", kind_word(kind), credential.name, fmt::join(words, " "));
  });
  for (PartitionId id = 0; id < std::ssize(site.partitions); ++id) {
    if (const std::string hosts = host_list(site, id); !hosts.empty())
      text += fmt::format("CLASSCFG[{}] HOSTLIST={}\n", site.partitions[id].name, hosts);
  }
  return text;
}

std::string write_queues(const Site& site) {
  std::string text;
  for (const Partition& queue : site.partitions) {
    text += fmt::format("create queue {}\n", queue.name);
    const auto set = [&](std::string_view key, const std::string& value) {
      text += fmt::format("set queue {} {} = {}\n", queue.name, key, value);
    };
    set("queue_type", "Execution");
    const std::vector<Entry> bounds = bound_entries(site, queue);
    each_job_bound(queue, site.moab->defaults[CredentialKind::Class],
                   [&](const char* name, const char* key, const auto&...) {
                     const auto bound = std::ranges::find(bounds, name, &Entry::key);
                     if (bound != bounds.end()) set(key, bound->value);
                   });
    if (!queue.allow_groups->empty()) {
      set("acl_group_enable", "True");
      set("acl_groups", Names::write(*queue.allow_groups));
    }
    set("enabled", *queue.state == PartitionState::Drain ? "False" : "True");
    set("started", *queue.state == PartitionState::Down ? "False" : "True");
  }
  if (const PartitionId id = site.default_partition(); id != kNone)
    text += fmt::format("set server default_queue = {}\n", site.partitions[id].name);
  return text;
}

// In pbsnodes' words.
std::vector<Entry> node_entries(const Site& site, const NodeClass& node) {
  std::vector<Entry> entries{{"state", *node.available ? "free" : "offline"},
                             {"np", std::to_string(*node.cpus)}};
  if (!node.features->empty()) entries.push_back({"properties", Names::write(*node.features)});
  if (*site.select.tracks_memory)
    entries.push_back({"status", fmt::format("physmem={}mb", *node.real_memory)});
  if (const Count gpus = node.gres_count("gpu"); gpus > 0)
    entries.push_back({"gpus", std::to_string(gpus)});
  return entries;
}

std::string write_nodes(const Site& site) {
  std::string text;
  for (NodeId node = 0; node < site.node_count(); ++node) {
    text += site.nodes->names[node] + "\n";
    for (const Entry& entry : node_entries(site, site.class_of(node)))
      text += fmt::format("     {} = {}\n", entry.key, entry.value);
    text += "\n";
  }
  return text;
}

std::string record_kind(CredentialKind kind) {
  return kind == CredentialKind::Qos ? "QOS" : lower(kind_word(kind));
}

}  // namespace

std::vector<TextFile> files_of(const Site& site, const Trace& trace) {
  const auto file = [](const char* name, std::string text) {
    return TextFile{name, name, std::move(text)};
  };
  const bool is_maui = site.moab->is_maui;
  return {file(is_maui ? "maui.cfg" : "moab.cfg", write_configuration(site)),
          file(is_maui ? "moab.cfg" : "maui.cfg", ""),
          file("slurm.conf", ""),
          file("pbsnodes.txt", write_nodes(site)),
          file("qmgr.txt", write_queues(site)),
          file("trace.yaml", write_trace(trace))};
}

Records records_of(const Site& site) {
  Records records;
  const auto add = [&](const std::string& kind, const std::string& name,
                       const std::vector<Entry>& entries) {
    for (const Entry& entry : entries) records[{kind, name}][entry.key] = entry.value;
  };
  add("", "", cluster_entries(*site.moab));
  each_credential(*site.moab, [&](CredentialKind kind, const MoabCredential& credential) {
    add(record_kind(kind), credential.name, credential_entries(kind, credential));
    if (credential.name == "DEFAULT") records[{record_kind(kind), credential.name}];
  });
  for (PartitionId id = 0; id < std::ssize(site.partitions); ++id) {
    const Partition& queue = site.partitions[id];
    add("class", queue.name, bound_entries(site, queue));
    auto& values = records[{"class", queue.name}];
    if (const std::string hosts = host_list(site, id); !hosts.empty()) values["HOSTLIST"] = hosts;
    if (!queue.allow_groups->empty()) values["acl_groups"] = Names::write(*queue.allow_groups);
    values["enabled"] = Switch::write(*queue.state != PartitionState::Drain);
    values["started"] = Switch::write(*queue.state != PartitionState::Down);
    if (*queue.is_default) records[{}]["default_queue"] = queue.name;
  }
  for (NodeId node = 0; node < site.node_count(); ++node)
    add("node", site.nodes->names[node], node_entries(site, site.class_of(node)));
  // What is not modelled is compared as text.
  for (const NotModelled& entry : site.not_modelled) {
    const NameList words = pieces(entry.at.text);
    if (!records[{}].contains(entry.at.setting))
      records[{"line (not modelled)", fmt::format("`{}`", fmt::join(words, " "))}];
  }
  return records;
}

Origin origin_of(const Site& site, const std::string& kind, const std::string& name) {
  if (kind == "node" && site.find_node(name) != kNone)
    return site.class_of(site.find_node(name)).origin;
  for (const Entry& entry : cluster_entries(*site.moab)) {
    if (kind.empty() && entry.key == name) return entry.origin;
  }
  for (const CredentialKind each : kCredentialKinds) {
    if (kind == record_kind(each)) return site.moab->credential(each, name).origin;
  }
  return nullptr;
}

}  // namespace sverify::moab
