#include "formats/site_difference.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "formats/case_writer.h"
#include "formats/dialect.h"
#include "formats/site_sources.h"
#include "formats/strings.h"
#include "model/hostlist.h"

namespace sverify {
namespace {

using Values = std::map<std::string, std::string>;

std::string sorted_list(std::string_view text) {
  std::vector<std::string_view> items = split(text, ',');
  std::sort(items.begin(), items.end());
  std::string list;
  for (const std::string_view item : items) list += (list.empty() ? "" : ",") + std::string(item);
  return list;
}

std::string sorted_hosts(std::vector<std::string> names) {
  std::sort(names.begin(), names.end(), [](const std::string& first, const std::string& second) {
    return std::pair(first.size(), std::string_view(first)) <
           std::pair(second.size(), std::string_view(second));
  });
  return compress_hostlist(names);
}

Values values_of(const std::vector<std::string_view>& words, std::size_t first) {
  Values values;
  for (std::size_t i = first; i < words.size(); ++i) {
    const std::size_t equals = std::min(words[i].find('='), words[i].size());
    const std::string key(words[i].substr(0, equals));
    const std::string_view value = words[i].substr(std::min(equals + 1, words[i].size()));
    if (!key.empty())
      values[key] =
          key == "Nodes" ? sorted_hosts(expand_hostlist(value).names) : sorted_list(value);
  }
  return values;
}

void add_conf_line(Records& records, const std::vector<std::string_view>& words,
                   const std::string& prefix) {
  const std::size_t equals = words[0].find('=');
  const std::string_view key = words[0].substr(0, equals);
  const std::string_view name = words[0].substr(equals + 1);
  if (key == "NodeName") {
    const Values values = values_of(words, 1);
    for (const std::string& node : expand_hostlist(name).names) {
      for (const auto& [field, value] : values) {
        std::string& known = records[{"node", node}][prefix + field];
        known += (known.empty() ? "" : " ") + value;
      }
    }
  } else if (key == "PartitionName") {
    records[{"partition", std::string(name)}] = values_of(words, 1);
  } else if (key == "SchedulerParameters" || key == "PreemptParameters") {
    for (const auto& [option, value] : values_of(split(name, ','), 0))
      records[{}][option] = value.empty() ? "on" : value;
  } else {
    records[{}].merge(values_of(words, 0));
  }
}

// "add account lab k=v", "modify qos normal set k=v"
void add_command(Records& records, const std::vector<std::string_view>& words) {
  if (words.size() < 3) return;
  Values values = values_of(words, 3);
  std::string name(words[2]);
  values.erase("set");
  for (const char* identity : {"Account", "Partition"}) {
    if (const auto part = values.extract(identity)) name += " in " + part.mapped();
  }
  Values& record = records[{std::string(words[1]), name}];
  for (const auto& [key, value] : values) record[key] = value;
}

// The settings that the model leaves out, each on the partitions or nodes that it reaches.
void add_not_modelled(Records& records, const Site& site) {
  std::set<std::tuple<std::string, int, std::string>> places;
  for (const NotModelled& setting : site.not_modelled)
    places.emplace(setting.at.file, setting.at.line, lower(setting.at.setting));
  auto unmatched = places;
  const auto add = [&](const std::string& kind, const NameList& names, const conf::Pair& pair) {
    const Origin at = pair.origin();
    const std::tuple place{at->file, at->line, lower(at->setting)};
    if (pair.known == nullptr || !places.contains(place)) return;
    unmatched.erase(place);
    for (const std::string& name : names)
      records[{kind, name}][std::string(pair.known->name)] =
          pair.value.empty() ? "on" : sorted_list(pair.value);
  };
  std::map<conf::Scope, conf::Record> defaults;
  for (const conf::Statement& statement : site.sources->statements) {
    const std::string& name = statement.head().value;
    if (places.empty()) return;
    if (statement.scope == conf::Scope::Global) {
      add("", {""}, statement.head());
      for (const conf::Pair& option : conf::options_of(statement.head())) add("", {""}, option);
    } else if (statement.sets_defaults()) {
      defaults[statement.scope].add(statement);
      for (const conf::Pair& pair : statement.pairs) add("", {}, pair);
    } else {
      conf::Record record = defaults[statement.scope];
      record.add(statement);
      const bool is_node = statement.scope == conf::Scope::Node;
      const std::string kind = is_node ? "node"
                               : statement.scope == conf::Scope::Partition
                                   ? "partition"
                                   : lower(statement.head().key);
      const NameList names = is_node ? expand_hostlist(name).names : NameList{name};
      for (const conf::Pair* pair : record.pairs()) add(kind, names, *pair);
    }
  }
  for (const NotModelled& setting : site.not_modelled) {
    if (unmatched.contains({setting.at.file, setting.at.line, lower(setting.at.setting)}))
      records[{"setting (not modelled)", setting.at.text}];
  }
}

void add_submit_scripts(Records& records, const Site& site) {
  const auto rewrites = [](const NotModelled& setting) { return setting.rewrites_requests; };
  if (std::none_of(site.not_modelled.begin(), site.not_modelled.end(), rewrites)) return;
  conf::Folder folder(site.sources->folder.path());
  for (const char* name : {"job_submit.lua", "cli_filter.lua"}) {
    const std::pair id{"script (not modelled)", name};
    try {
      if (const TextFile* file = folder.find(name))
        records[id]["checksum"] =
            fmt::format("{:08x}", std::hash<std::string>{}(file->bytes) & 0xffffffff);
    } catch (const InputError&) {
      records[id]["checksum"] = "unreadable";
    }
  }
}

}  // namespace

Records slurm::records_of(const Site& site) {
  Trace everyone;
  for (const Association& row : site.accounting.associations) {
    if (!row.user.empty()) everyone.jobs.push_back({.user = row.user});
  }
  Records records;
  for (const TextFile& file : case_files(site, everyone)) {
    if (file.name == "trace.yaml") continue;
    for (const std::string_view line : lines_of(file)) {
      if (line.empty() || line.starts_with('#')) continue;
      if (file.name.ends_with(".conf")) {
        add_conf_line(records, split(line, ' '), file.name == "slurm.conf" ? "" : file.name + " ");
      } else if (file.name == "sacctmgr.txt") {
        add_command(records, split(line, ' '));
      } else {
        records[{file.name, std::string(line)}];
      }
    }
  }
  // An account without users has no line above, and its limits wait for the first one.
  for (const Association& row : site.accounting.associations) {
    if (!row.user.empty() || row.parent == kNone || records.contains({"account", row.account}))
      continue;
    Values& values = records[{"account", row.account}];
    for (const Limit& limit : row.limits)
      values[limit.origin->setting] += limit.tres + "=" + std::to_string(limit.value);
  }
  for (const Association& row : site.accounting.associations) {
    if (row.is_default) records[{"user", row.user}]["DefaultAccount"] = row.account;
  }
  add_not_modelled(records, site);
  for (const Location& unread : site.accounting.unknown_values)
    records[{"unread accounting line", unread.text}];
  add_submit_scripts(records, site);
  return records;
}

namespace {

// "gains n[5-6] and loses n1"
std::string changed_hosts(const std::string& before, const std::string& after) {
  const auto only_in = [](const std::string& list, const std::string& other) {
    NameList names = expand_hostlist(list).names;
    const NameList others = expand_hostlist(other).names;
    const std::set<std::string> known(others.begin(), others.end());
    std::erase_if(names, [&](const std::string& name) { return known.contains(name); });
    return sorted_hosts(names);
  };
  const std::string gained = only_in(after, before);
  const std::string lost = only_in(before, after);
  if (gained.empty()) return "loses " + lost;
  return "gains " + gained + (lost.empty() ? "" : " and loses " + lost);
}

std::string added_with(const Values& values) {
  std::string text;
  for (const auto& [key, value] : values) text += " " + key + (value.empty() ? "" : "=") + value;
  return text.empty() ? "added" : "added with" + text;
}

std::vector<std::string> changed_values(const Values& before, const Values& after) {
  std::set<std::string> keys;
  for (const Values* side : {&before, &after}) {
    for (const auto& entry : *side) keys.insert(entry.first);
  }
  const auto value = [](const Values& values, const std::string& key) {
    return values.contains(key) ? values.at(key) : "unset";
  };
  std::vector<std::string> changes;
  for (const std::string& key : keys) {
    if (value(before, key) == value(after, key)) continue;
    changes.push_back(key == "Nodes" && before.contains(key) && after.contains(key)
                          ? changed_hosts(before.at(key), after.at(key))
                          : fmt::format("{} {} -> {}", key, value(before, key), value(after, key)));
  }
  return changes;
}

Origin origin_of_key(const Site& site, std::string_view key) {
  Origin origin;
  for (const conf::Statement& statement : site.sources->statements) {
    if (statement.scope != conf::Scope::Global) continue;
    if (same_word(statement.head().key, key)) origin = statement.head().origin();
    for (const conf::Pair& option : conf::options_of(statement.head())) {
      if (same_word(option.key, key)) origin = option.origin();
    }
  }
  return origin;
}

Origin origin_of_record(const Site& site, const std::string& kind, const std::string& name) {
  if (kind == "node" && site.find_node(name) != kNone)
    return site.class_of(site.find_node(name)).origin;
  if (kind == "partition" && site.find_partition(name) != kNone)
    return site.partitions[site.find_partition(name)].origin;
  if (kind == "qos" && site.accounting.find_qos(name) != kNone)
    return site.accounting.qos[site.accounting.find_qos(name)].origin;
  for (const Association& row : site.accounting.associations) {
    if (kind == "account" ? row.user.empty() && row.account == name
                          : kind == "user" && name.starts_with(row.user + " "))
      return row.origin;
  }
  return nullptr;
}

SettingDifference difference(std::string message, const Origin& origin) {
  return {std::move(message), origin ? std::vector{*origin} : std::vector<Location>{}};
}

std::string names_of(const std::string& kind, const std::vector<std::string>& names) {
  if (names.size() == 1) return kind + " " + names.front();
  if (kind == "node") return "nodes " + sorted_hosts(names);
  if (names.size() == 2) return fmt::format("{} {} and {}", kind, names[0], names[1]);
  return fmt::format("{} {}, {} and {} more", kind, names[0], names[1], names.size() - 2);
}

}  // namespace

Origin slurm::origin_of(const Site& site, const std::string& kind, const std::string& name) {
  return kind.empty() ? origin_of_key(site, name) : origin_of_record(site, kind, name);
}

std::vector<SettingDifference> differences(const Site& before, const Site& after) {
  std::vector<SettingDifference> found;
  if (before.release != after.release)
    found.push_back(
        {fmt::format("Slurm {} -> {}", to_string(before.release), to_string(after.release))});
  Records old_records = dialect_of(before).records(before);
  Records new_records = dialect_of(after).records(after);
  const auto origin = dialect_of(after).origin;
  for (const std::string& change : changed_values(old_records[{}], new_records[{}]))
    found.push_back(difference(change, origin(after, "", change.substr(0, change.find(' ')))));
  old_records.erase({"", ""});
  new_records.erase({"", ""});

  // Records that changed alike are told together.
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> alike;
  for (const auto& [id, values] : new_records) {
    std::string what = old_records.contains(id) ? "" : added_with(values);
    if (what.empty()) {
      for (const std::string& change : changed_values(old_records[id], values))
        what += (what.empty() ? "" : "; ") + change;
    }
    if (!what.empty()) alike[{id.first, what}].push_back(id.second);
  }
  for (const auto& entry : old_records) {
    if (!new_records.contains(entry.first))
      alike[{entry.first.first, "removed"}].push_back(entry.first.second);
  }
  for (const auto& [id, names] : alike)
    found.push_back(difference(names_of(id.first, names) + ": " + id.second,
                               origin(after, id.first, names.front())));
  return found;
}

}  // namespace sverify
