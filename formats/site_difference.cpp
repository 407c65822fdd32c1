#include "formats/site_difference.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <ranges>
#include <set>
#include <tuple>

#include "formats/case_writer.h"
#include "formats/conf/keys.h"
#include "formats/dialect.h"
#include "formats/site_sources.h"
#include "formats/strings.h"
#include "model/hostlist.h"

namespace sverify {
namespace {

using Values = std::map<std::string, std::string>;

// Stands in every account, so that one without users is written too. No user has this name.
constexpr const char* kAnyUser = "any user";

// Of a line as the case writer spells it: a conf value is in double quotes, and a word for sacctmgr
// is quoted as for a shell.
NameList words_of(std::string_view line, char quote) {
  NameList words(1);
  bool is_quoted = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const bool may_open = quote == '\'' || words.back().ends_with('=');
    if (line[at] == '\\' && !(is_quoted && quote == '\'') && at + 1 < line.size()) {
      words.back() += line[++at];
    } else if (line[at] == quote && (is_quoted || may_open)) {
      is_quoted = !is_quoted;
    } else if (line[at] == ' ' && !is_quoted) {
      words.emplace_back();
    } else {
      words.back() += line[at];
    }
  }
  return words;
}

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

template <class Words>
Values values_of(const Words& words, std::size_t first) {
  Values values;
  for (const std::string_view word : words | std::views::drop(first)) {
    const std::size_t equals = std::min(word.find('='), word.size());
    const std::string key(word.substr(0, equals));
    const std::string_view value = word.substr(std::min(equals + 1, word.size()));
    if (!key.empty())
      values[key] =
          key == "Nodes" ? sorted_hosts(expand_hostlist(value).names) : sorted_list(value);
  }
  return values;
}

void add_conf_line(Records& records, const NameList& words) {
  const std::size_t equals = words[0].find('=');
  const std::string key = words[0].substr(0, equals);
  const std::string name = words[0].substr(equals + 1);
  if (key == "NodeName") {
    Values values = values_of(words, 1);
    values.erase("Reason");
    for (const std::string& node : expand_hostlist(name).names) records[{"node", node}] = values;
  } else if (key == "PartitionName") {
    records[{"partition", name}] = values_of(words, 1);
  } else if (key == "SchedulerParameters" || key == "PreemptParameters") {
    for (const auto& [option, value] : values_of(split(name, ','), 0))
      records[{}][option] = value.empty() ? "on" : value;
  } else {
    records[{}].merge(values_of(words, 0));
  }
}

// The order of a node's devices does not count.
void add_devices(Records& records, const Site& site) {
  for (const NodeClass& node : site.node_classes) {
    std::map<std::string, Count> devices;
    for (const Gres& gres : node.gres) {
      if (gres.cores->empty() && !gres.is_explicit) continue;
      NameList cores;
      for (const int core : *gres.cores) cores.push_back(std::to_string(core));
      devices[fmt::format("{}{}{}{}", gres.name, gres.type.empty() ? "" : ":" + gres.type,
                          cores.empty() ? "" : " on cores " + sorted_hosts(cores),
                          gres.is_explicit ? " (explicit)" : "")] += gres.count;
    }
    std::string text;
    for (const auto& [what, count] : devices)
      text += fmt::format("{}{} {}", text.empty() ? "" : ", ", count, what);
    if (text.empty()) continue;
    for (const NodeId id : node.nodes) records[{"node", site.nodes->names[id]}]["gres.conf"] = text;
  }
}

// "add account lab k=v", "modify qos normal set k=v"
void add_command(Records& records, const NameList& words, const Values& default_accounts) {
  if (words.size() < 3 || words[2] == kAnyUser) return;
  Values values = values_of(words, 3);
  std::string name = words[2];
  values.erase("set");
  values.erase("where");
  if (words[1] == "user" && default_accounts.contains(name))
    values["DefaultAccount"] = default_accounts.at(name);
  for (const char* identity : {"Account", "Partition"}) {
    if (const auto part = values.extract(identity)) name += " in " + part.mapped();
  }
  Values& record = records[{words[1], name}];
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

// SUB-5: the model has no WCKeys, yet Slurm refuses a job that lacks a valid one.
void add_wckeys(Records& records, const Site& site) {
  const conf::Record globals = conf::global_keys(site.sources->statements);
  const conf::Pair* enforce = globals.find("AccountingStorageEnforce");
  if (enforce == nullptr) return;
  for (const std::string& word : conf::items_of(lower(enforce->value))) {
    if (word == "wckeys" || word == "all") records[{}]["AccountingStorageEnforce=wckeys"] = "on";
  }
}

// Indentation, line ends, blank lines and, but in a script, lines of comment do not count.
std::string checksum(const TextFile& file) {
  std::string text;
  for (const std::string_view line : split(file.bytes, '\n')) {
    const bool is_comment = !file.name.ends_with(".lua") && trim(line).starts_with('#');
    if (!trim(line).empty() && !is_comment) text.append(trim(line)).append("\n");
  }
  const auto hash = static_cast<std::uint32_t>(std::hash<std::string>()(text));
  return fmt::format("{:08x}", hash);
}

// The files that a setting which is not modelled brings into play.
void add_unread_files(Records& records, const Site& site) {
  conf::Folder folder(site.sources->folder.path());
  const auto add = [&](const char* kind, const char* name) {
    try {
      if (const TextFile* file = folder.find(name))
        records[{kind, name}]["checksum"] = checksum(*file);
    } catch (const InputError&) {
      records[{kind, name}]["checksum"] = "unreadable";
    }
  };
  if (std::ranges::any_of(site.not_modelled, &NotModelled::rewrites_requests)) {
    for (const char* name : {"job_submit.lua", "cli_filter.lua"})
      add("script (not modelled)", name);
  }
  const auto is_topology = [](const NotModelled& setting) {
    return lower(setting.at.setting).starts_with("topology");
  };
  if (std::ranges::any_of(site.not_modelled, is_topology)) {
    for (const char* name : {"topology.conf", "topology.yaml"}) add("file (not modelled)", name);
  }
}

}  // namespace

Records slurm::records_of(const Site& site) {
  Site peopled = site;
  Trace everyone{.jobs = {{.user = kAnyUser}}};
  Values default_accounts;
  const std::vector<Association>& rows = site.accounting.associations;
  for (AssociationId id = 0; id < static_cast<AssociationId>(rows.size()); ++id) {
    const Association& row = rows[id];
    if (row.user.empty()) {
      peopled.accounting.associations.push_back(
          {.account = row.account, .user = kAnyUser, .parent = id, .qos = row.qos});
    } else {
      everyone.jobs.push_back({.user = row.user});
      if (row.is_default) default_accounts[row.user] = row.account;
    }
  }
  // Every database has these, so a first setting on one is no addition.
  Records records{{{"qos", "normal"}, {}}, {{"account", "root"}, {}}};
  for (const TextFile& file : case_files(peopled, everyone)) {
    for (const std::string_view line : lines_of(file)) {
      if (line.empty() || line.starts_with('#')) continue;
      if (file.name == "slurm.conf") {
        add_conf_line(records, words_of(line, '"'));
      } else if (file.name == "sacctmgr.txt") {
        add_command(records, words_of(line, '\''), default_accounts);
      } else if (file.name == "scontrol.txt") {
        Values values = values_of(words_of(line, '"'), 2);
        const std::string name = values.extract("ReservationName").mapped();
        records[{"reservation", name}] = values;
      }
    }
  }
  for (const UnixGroup& group : site.groups) {
    for (const std::string& user : group.users) records[{"member", user + " of " + group.name}];
  }
  add_devices(records, site);
  add_not_modelled(records, site);
  add_wckeys(records, site);
  for (const Location& unread : site.accounting.unknown_values)
    records[{"unread accounting line", unread.text}];
  add_unread_files(records, site);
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

// A record leaves out what has Slurm's default, even if the file spells that out.
std::string value_of(const Site& site, const std::string& kind, const Values& values,
                     const std::string& key) {
  if (values.contains(key)) return values.at(key);
  if (site.product != Product::Slurm) return "unset";
  if (key == "Sockets" && values.contains("CPUs")) return values.at("CPUs");  // SYN-10
  using enum conf::Scope;
  const conf::Key* known = kind == "node"        ? conf::find_key(Node, key)
                           : kind == "partition" ? conf::find_key(Partition, key)
                           : kind.empty()        ? conf::find_key(Global, key)
                                                 : nullptr;
  if (known == nullptr && kind.empty()) known = conf::find_key(SchedulerParameters, key);
  const auto is_prose = [](char letter) { return letter >= 'a' && letter <= 'z'; };
  return known == nullptr || known->fallback.empty() ||
                 std::ranges::any_of(known->fallback, is_prose)
             ? "unset"
             : std::string(known->fallback);
}

std::vector<std::string> changed_values(const Site& site, const std::string& kind,
                                        const Values& before, const Values& after) {
  std::set<std::string> keys;
  for (const Values* side : {&before, &after}) {
    for (const auto& entry : *side) keys.insert(entry.first);
  }
  const auto value = [&](const Values& values, const std::string& key) {
    return value_of(site, kind, values, key);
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
  const bool is_user = kind == "user";
  if (!is_user && kind != "account") return nullptr;
  for (const Association& row : site.accounting.associations) {
    if (row.user.empty() == is_user || !name.starts_with(row.user)) continue;
    const std::string place = row.partition.empty() ? "" : " in " + row.partition;
    if (is_user ? name == row.user + " in " + row.account + place : name == row.account)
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
  for (const std::string& change : changed_values(after, "", old_records[{}], new_records[{}]))
    found.push_back(difference(change, origin(after, "", change.substr(0, change.find(' ')))));
  old_records.erase({"", ""});
  new_records.erase({"", ""});

  // Records that changed alike are told together.
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> alike;
  for (const auto& [id, values] : new_records) {
    std::string what = old_records.contains(id) ? "" : added_with(values);
    if (what.empty()) {
      for (const std::string& change : changed_values(after, id.first, old_records[id], values))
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
