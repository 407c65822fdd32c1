#include "report/show_moab.h"

#include <fmt/core.h>

#include "formats/moab/entries.h"
#include "formats/moab/keys.h"
#include "model/moab/credentials.h"
#include "report/show_words.h"
#include "report/vocabulary.h"

namespace sverify::moab {
namespace {

using Layout = ShowTable::Layout;

std::string place(const Origin& origin) {
  return origin ? fmt::format("{}:{}", origin->file, origin->line) : "";
}

bool is_of_priority(const std::string& key) {
  return key.ends_with("WEIGHT") || key.ends_with("CAP") || key.starts_with("FS") ||
         key.starts_with("XF") || key.find("NEG") != std::string::npos;
}

// Of the priority's many keys, only the weights that count and what is written down.
ShownSection keys_section(const Site& site, bool of_priority) {
  ShowTable table({{""}, {""}, {"", Layout::Dim}});
  for (const Entry& entry : cluster_entries(*site.moab)) {
    if (is_of_priority(entry.key) != of_priority) continue;
    if (of_priority && entry.is_default && (entry.value == "0" || !entry.key.ends_with("WEIGHT")))
      continue;
    table.add({entry.key, entry.value, entry.origin ? place(entry.origin) : "default"});
  }
  return {of_priority ? "Priority" : "Scheduling", table, of_priority ? "other weights are 0" : ""};
}

ShownSection nodes_section(const Site& site) {
  const bool has_memory = *site.select.tracks_memory;
  ShowTable table({{"nodes", Layout::Right},
                   {"np", Layout::Right},
                   {has_memory ? "memory" : "", Layout::Right},
                   {"names and properties", Layout::Wrapped},
                   {"", Layout::Dim}});
  for (const NodeClass& nodes : site.node_classes) {
    NameList words{shorten(printable(node_names(site, nodes)), 48)};
    if (!*nodes.available) words.emplace_back("(unavailable)");
    if (const Count gpus = nodes.gres_count("gpu"); gpus > 0)
      words.push_back(fmt::format("gpus={}", gpus));
    words.insert(words.end(), nodes.features->begin(), nodes.features->end());
    if (nodes.partitions.empty()) words.emplace_back("(in no class)");
    table.add({std::to_string(nodes.size()), std::to_string(*nodes.cpus),
               has_memory && *nodes.available ? memory_text(*nodes.real_memory) : "",
               join(words, " "), place(nodes.origin)});
  }
  return {plural(site.node_count(), "node"), table,
          has_memory ? "" : "their memory is not known, so it is not counted"};
}

ShownSection classes_section(const Site& site) {
  ShowTable table(
      {{"name"}, {"nodes", Layout::Right}, {"settings", Layout::Wrapped}, {"", Layout::Dim}});
  for (PartitionId id = 0; id < std::ssize(site.partitions); ++id) {
    const Partition& queue = site.partitions[id];
    NameList words = entry_words(bound_entries(site, queue));
    for (std::string& word : entry_words(credential_entries(
             CredentialKind::Class, site.moab->credential(CredentialKind::Class, queue.name))))
      words.push_back(std::move(word));
    if (!queue.allow_groups->empty())
      words.push_back("acl_groups=" + join(*queue.allow_groups, ","));
    if (*queue.state != PartitionState::Up)
      words.emplace_back(*queue.state == PartitionState::Down ? "(not started)" : "(not enabled)");
    table.add({queue.name + (*queue.is_default ? "*" : ""), std::to_string(site.node_count(id)),
               join(words, " "), place(queue.origin)});
  }
  return {partitions_text(site), table,
          site.default_partition() == kNone ? "none is the default" : "* is the default"};
}

void add_credentials(const MoabSettings& settings, std::vector<ShownSection>& sections) {
  ShowTable table({{"name"}, {"settings", Layout::Wrapped}, {"", Layout::Dim}});
  bool has_any = false;
  for (const CredentialKind kind : kCredentialKinds) {
    const auto add = [&](const MoabCredential& credential) {
      if (kind == CredentialKind::Class || !credential.origin) return;
      has_any = true;
      table.add({entry_name(kind, credential.name),
                 join(entry_words(credential_entries(kind, credential)), " "),
                 place(credential.origin)});
    };
    add(settings.defaults[kind]);
    std::ranges::for_each(settings.named[kind], add);
  }
  if (has_any) sections.push_back({"Credentials", table, "each with what DEFAULT gives it"});
}

void add_throttles(const Site& site, CredentialKind kind, const std::string& name,
                   const std::string& user, LimitAnswer& answer) {
  const MoabCredential& credential = site.moab->credential(kind, name);
  const std::vector<Entry> entries = credential_entries(kind, credential);
  const std::string owner =
      name.empty() ? fmt::format("each {}", noun_of(kind)) : noun_of(kind) + (" " + name);
  for (const Throttle& throttle : credential.throttles) {
    const Entry& entry = *std::ranges::find(entries, attribute_name(throttle), &Entry::key);
    const std::string member = user.empty() ? "each user" : "user " + user;
    answer.limits.push_back({entry.key, "", throttle.hard, entry.key + "=" + entry.value,
                             throttle.per_user ? fmt::format("{} in {}", member, owner) : owner,
                             entry_name(kind, credential.name), throttle.origin});
  }
}

[[noreturn]] void refuse_name(std::string_view kind, const std::string& name) {
  throw InputError("", 0, fmt::format("the site has no {} '{}'", kind, name),
                   "`sverify show` lists those that it has");
}

}  // namespace

std::vector<ShownSection> shown_sections(const Site& site) {
  std::vector<ShownSection> sections{keys_section(site, false), keys_section(site, true),
                                     nodes_section(site), classes_section(site)};
  add_credentials(*site.moab, sections);
  return sections;
}

LimitAnswer answer_limits(const Site& site, const LimitQuestion& question) {
  const PartitionId id = question.partition.empty() ? std::max(site.default_partition(), 0)
                                                    : site.find_partition(question.partition);
  if (id == kNone) refuse_name("class", question.partition);
  Credentials job = default_credentials(site, id, question.user,
                                        {.account = question.account, .group = question.group});
  const std::vector<QosId> usable = usable_qos(site, job);
  if (!question.qos.empty()) job.qos = site.accounting.find_qos(question.qos);
  if (job.qos == kNone) refuse_name("QOS", question.qos);

  const Partition& queue = site.partitions[id];
  LimitAnswer answer{question,
                     {.user = question.user,
                      .account = name_of(site, job, CredentialKind::Account),
                      .qos = name_of(site, job, CredentialKind::Qos),
                      .partition = queue.name,
                      .group = question.group}};
  for (const QosId qos : usable) {
    if (qos != job.qos) answer.other_qos.push_back(site.accounting.qos[qos].name);
  }
  if (answer.other_qos.size() == usable.size())
    answer.refusals.push_back({{}, "no QLIST of its credentials has QOS " + question.qos});
  for (const Entry& bound : bound_entries(site, queue)) {
    if (bound.key.starts_with("DEFAULT")) continue;
    const std::optional<Count> number = Number{}.read(bound.value);
    answer.limits.push_back({bound.key, "", number.value_or(*queue.max_time),
                             bound.key + "=" + bound.value, "each job", "class " + queue.name,
                             bound.origin});
  }
  for (const CredentialKind kind : kCredentialKinds) {
    const std::string& name =
        kind == CredentialKind::Group ? question.group : name_of(site, job, kind);
    if (kind != CredentialKind::Account || !name.empty())
      add_throttles(site, kind, name, question.user, answer);
  }
  return answer;
}

}  // namespace sverify::moab
