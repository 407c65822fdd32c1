#include "formats/moab/entries.h"
#include "formats/moab/keys.h"
#include "report/scheduler_json.h"
#include "report/show.h"
#include "report/show_words.h"

namespace sverify {
namespace {

Json location(const Origin& origin) { return origin ? to_json(*origin) : Json(); }

Json bound(Count value) { return value >= kUnlimited ? Json() : Json(value); }
Json unless_zero(Count value) { return value == 0 ? Json() : Json(value); }
Json unless_empty(const std::string& text) { return text.empty() ? Json() : Json(text); }

template <class T>
Json optional_json(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

template <class Items, class Convert>
Json array_of(const Items& items, Convert convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

Json node_class_json(const Site& site, const NodeClass& nodes) {
  const auto gres_json = [](const Gres& gres) -> Json {
    return {{"name", gres.name},
            {"type", unless_empty(gres.type)},
            {"count", gres.count},
            {"no_consume", gres.no_consume}};
  };
  return {{"names", node_names(site, nodes)},
          {"nodes", nodes.size()},
          {"cpus", *nodes.cpus},
          {"sockets", nodes.sockets},
          {"cores_per_socket", nodes.cores_per_socket},
          {"threads_per_core", nodes.threads_per_core},
          {"memory_mb", *nodes.real_memory},
          {"usable_cpus", nodes.usable_cpus()},
          {"usable_memory_mb", nodes.usable_memory()},
          {"tmp_disk_mb", nodes.tmp_disk},
          {"weight", *nodes.weight},
          {"features", *nodes.features},
          {"gres", array_of(nodes.gres, gres_json)},
          {"available", *nodes.available},
          {"partitions",
           array_of(nodes.partitions, [&](PartitionId id) { return site.partitions[id].name; })},
          {"location", location(nodes.origin)}};
}

Json partition_json(const Site& site, const Partition& partition) {
  const JobDefaults& defaults = partition.defaults;
  return {{"name", partition.name},
          {"nodes", site.node_count(static_cast<PartitionId>(&partition - site.partitions.data()))},
          {"node_classes", *partition.classes},
          {"default", *partition.is_default},
          {"state", state_name(*partition.state)},
          {"max_time_minutes", bound(*partition.max_time)},
          {"default_time_minutes", bound(partition.default_time->value_or(kUnlimited))},
          {"min_nodes", *partition.min_nodes},
          {"max_nodes", bound(*partition.max_nodes)},
          {"max_cpus_per_node", bound(*partition.max_cpus_per_node)},
          {"priority_tier", *partition.priority_tier},
          {"priority_job_factor", *partition.priority_job_factor},
          {"preempt_mode", mode_name(partition.preempt_mode->value_or(*site.preempt.mode))},
          {"grace_time_seconds", *partition.grace_time},
          {"over_subscribe", over_subscribe_text(*partition.over_subscribe)},
          {"exclusive_user", *partition.exclusive_user},
          {"root_only", *partition.root_only},
          {"qos", unless_empty(*partition.qos)},
          {"allow_accounts", *partition.allow_accounts},
          {"deny_accounts", *partition.deny_accounts},
          {"allow_qos", *partition.allow_qos},
          {"deny_qos", *partition.deny_qos},
          {"allow_groups", *partition.allow_groups},
          {"def_mem_per_cpu_mb", unless_zero(*defaults.def_mem_per_cpu)},
          {"def_mem_per_node_mb", unless_zero(*defaults.def_mem_per_node)},
          {"def_mem_per_gpu_mb", unless_zero(*defaults.def_mem_per_gpu)},
          {"def_cpu_per_gpu", unless_zero(*defaults.def_cpu_per_gpu)},
          {"max_mem_per_cpu_mb", unless_zero(*defaults.max_mem_per_cpu)},
          {"max_mem_per_node_mb", unless_zero(*defaults.max_mem_per_node)},
          {"location", location(partition.origin)}};
}

Json limits_json(const std::vector<Limit>& limits, bool of_qos) {
  return array_of(limits, [&](const Limit& limit) -> Json {
    return {{"name", limit_name(limit.kind, of_qos)},
            {"tres", unless_empty(limit.tres)},
            {"value", limit.value},
            {"location", location(limit.origin)}};
  });
}

Json qos_json(const Qos& qos) {
  if (!qos.defined)
    return {{"name", qos.name}, {"defined", false}, {"location", location(qos.origin)}};
  return {{"name", qos.name},
          {"defined", true},
          {"priority", *qos.priority},
          {"limits", limits_json(qos.limits, true)},
          {"flags", flag_names(qos)},
          {"preempt", *qos.preempt},
          {"preempt_mode",
           *qos.preempt_mode == PreemptMode::Off ? Json() : Json(mode_name(*qos.preempt_mode))},
          {"preempt_exempt_time_seconds", optional_json(*qos.preempt_exempt_time)},
          {"grace_time_seconds", *qos.grace_time},
          {"usage_factor", *qos.usage_factor},
          {"limit_factor", optional_json(*qos.limit_factor)},
          {"location", location(qos.origin)}};
}

Json association_json(const Association& row) {
  return {{"name", row.user.empty() ? row.account : row.user},
          {"shares", row.shares_from_parent ? Json("parent") : Json(*row.shares)},
          {"priority", optional_json(*row.priority)},
          {"qos", *row.qos},
          {"default_qos", unless_empty(*row.default_qos)},
          {"limits", limits_json(row.limits, false)},
          {"raw_usage", row.raw_usage},
          {"location", location(row.origin)}};
}

Json accounts_json(const Accounting& accounting) {
  const auto& rows = accounting.associations;
  Json accounts = Json::array();
  if (!accounting.associations_known && rows.size() == 1 && rows.front().limits.empty())
    return accounts;
  std::vector<std::size_t> position(rows.size());
  for (std::size_t id = 0; id < rows.size(); ++id) {
    const Association& row = rows[id];
    Json entry = association_json(row);
    if (row.user.empty()) {
      entry["parent"] = row.parent == kNone ? Json() : Json(rows[row.parent].account);
      entry["users"] = Json::array();
      position[id] = accounts.size();
      accounts.push_back(std::move(entry));
    } else {
      entry["partition"] = unless_empty(row.partition);
      entry["default"] = row.is_default;
      accounts[position[row.parent]]["users"].push_back(std::move(entry));
    }
  }
  return accounts;
}

Json explained(const NotModelled& entry) {
  Json json = to_json(entry.at);
  json["effect"] = entry.effect;
  return json;
}

Json shown_json(const ShownLimit& limit) {
  Json json = {{"name", limit.name},     {"tres", unless_empty(limit.tres)},
               {"value", limit.value},   {"text", limit.text},
               {"set_on", limit.set_by}, {"location", location(limit.origin)}};
  if (limit.applies_to.empty()) return json;
  json["counted_over"] = limit.applies_to;
  json["note"] = unless_empty(limit.note);
  json["overrides"] = array_of(limit.overrides, shown_json);
  return json;
}

Json answer_json(const Site& site, const LimitAnswer& answer) {
  return {{"user", unless_empty(answer.resolved.user)},
          {"account", unless_empty(answer.resolved.account)},
          {"qos", unless_empty(answer.resolved.qos)},
          {"partition", unless_empty(answer.resolved.partition)},
          {"enforced", has_configuration(site) ? Json(enforces_limits(site)) : Json()},
          {"refusals", array_of(answer.refusals, explained)},
          {"limits", array_of(answer.limits, shown_json)}};
}

Json entries_json(const std::vector<moab::Entry>& entries) {
  return array_of(entries, [](const moab::Entry& entry) -> Json {
    return {{"name", entry.key}, {"value", entry.value}, {"location", location(entry.origin)}};
  });
}

Json moab_json(const MoabSettings& settings) {
  Json credentials = Json::array();
  for (const CredentialKind kind : kCredentialKinds) {
    const auto add = [&](const MoabCredential& credential) {
      credentials.push_back(
          {{"kind", lower(moab::kind_word(kind))},
           {"name", credential.name},
           {"settings", entries_json(moab::credential_entries(kind, credential))}});
    };
    add(settings.defaults[kind]);
    std::ranges::for_each(settings.named[kind], add);
  }
  return {{"queues_known", settings.queues_known},
          {"settings", entries_json(moab::cluster_entries(settings))},
          {"credentials", credentials}};
}

}  // namespace

std::string site_json(const Site& site, const std::optional<LimitAnswer>& answer) {
  const Accounting& accounting = site.accounting;
  const OpenQuestions open = open_questions(site);
  std::vector<Qos> qos = accounting.qos;
  std::erase_if(qos, [](const Qos& entry) { return !entry.defined && !entry.origin; });
  Json json = {{"schema", 1},
               {"cluster", unless_empty(site.cluster_name)},
               {"slurm_version", to_string(site.release)},
               {"files", site.files},
               {"nodes", site.node_count()}};
  json["node_classes"] = array_of(
      site.node_classes, [&](const NodeClass& nodes) { return node_class_json(site, nodes); });
  json["partitions"] = array_of(
      site.partitions, [&](const Partition& entry) { return partition_json(site, entry); });
  json["qos"] = array_of(qos, qos_json);
  json["accounts"] = accounts_json(accounting);
  json["not_modelled"] = array_of(site.not_modelled, explained);
  json["accounting"] = {
      {"associations_known", accounting.associations_known},
      {"qos_known", accounting.qos_known},
      {"unknown_values",
       array_of(accounting.unknown_values, [](const Location& at) { return to_json(at); })},
      {"open_questions", open.questions},
      {"export_commands", open.commands}};
  if (site.moab) json["moab"] = moab_json(*site.moab);
  if (answer) json["effective"] = answer_json(site, *answer);
  return dump_json(naming_scheduler(site, std::move(json)));
}

}  // namespace sverify
