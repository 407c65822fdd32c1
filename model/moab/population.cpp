// Moab's credentials are independent, so their combinations are too many to list. A kind varies one
// of user, group and account from those that have no entry. Every class, QOS, limit and flag is
// then some kind's, and so is each QOS with each preemption flag, which is all that the proofs
// need.

#include <algorithm>
#include <set>

#include "model/moab/credentials.h"
#include "model/named.h"
#include "model/product.h"
#include "model/stop.h"

namespace sverify::moab {
namespace {

// A victim, a rival, a holder and one who waits ahead.
constexpr std::size_t kMembers = 4;

// The users of one kind, and the flags that they all type.
struct Persona {
  NameList users;
  Request request;
  CredentialKind varies = CredentialKind::User;
};

// What decides who may preempt whom, beside the class: a QOS, and the two flags.
using Offers = std::set<std::tuple<QosId, bool, bool>>;

bool same_throttle(const Throttle& one, const Throttle& other) {
  return one.same_kind(other) && one.soft == other.soft && one.hard == other.hard;
}

auto settings_of(const MoabCredential& entry) {
  return std::tie(*entry.priority, *entry.fairshare_target, *entry.qos_list, *entry.default_qos,
                  *entry.default_account, *entry.preemptor, *entry.preemptee, *entry.no_reservation,
                  *entry.reserve_always, *entry.no_backfill, *entry.dedicated);
}

// The wanted names, and one for each distinct entry; two for users, who may share a QOS.
NameList distinct_names(const Site& site, CredentialKind kind, NameList names = {}) {
  std::vector<const MoabCredential*> seen;
  for (const MoabCredential& entry : site.moab->named[kind]) {
    const auto alike = [&](const MoabCredential* other) {
      return settings_of(entry) == settings_of(*other) &&
             std::ranges::equal(entry.throttles, other->throttles, same_throttle);
    };
    if (std::ranges::count_if(seen, alike) >= (kind == CredentialKind::User ? 2 : 1)) continue;
    seen.push_back(&entry);
    if (std::ranges::count(names, entry.name) == 0) names.push_back(entry.name);
  }
  return names;
}

// user1, user2, ... leaving out the names that have an entry.
NameList unlisted_names(const Site& site, CredentialKind kind, std::size_t count) {
  NameList names;
  for (int serial = 1; names.size() < count; ++serial) {
    const std::string name = noun_of(kind) + std::to_string(serial);
    if (site.moab->credential(kind, name).name != name) names.push_back(name);
  }
  return names;
}

std::vector<Persona> personas_of(const Site& site, const Named& named) {
  using enum CredentialKind;
  const NameList anyone = unlisted_names(site, User, kMembers);
  std::vector<Persona> personas{{anyone, {}}};
  const auto add_each = [&](CredentialKind kind, NameList names, std::string Request::*flag) {
    const MoabCredential& usual = site.moab->defaults[kind];
    if (usual.origin || !usual.throttles.empty())
      names.push_back(unlisted_names(site, kind, 1).front());
    for (std::string& name : names)
      personas.emplace_back(Persona{anyone, {}, kind}).request.*flag = std::move(name);
  };
  add_each(Group, distinct_names(site, Group), &Request::group);
  add_each(Account, distinct_names(site, Account, named.accounts), &Request::account);
  for (const std::string& user : distinct_names(site, User, named.users))
    personas.push_back({{user}, {}});
  return personas;
}

// Where a class is closed to some groups, each group that it admits is a kind.
std::vector<Persona> admitted(const Partition& queue, const std::vector<Persona>& personas) {
  if (queue.allow_groups->empty()) return personas;
  std::vector<Persona> result;
  for (const Persona& persona : personas) {
    if (!persona.request.group.empty()) continue;
    for (const std::string& group : *queue.allow_groups) {
      result.push_back(persona);
      result.back().request.group = group;
      if (&persona != &personas.front()) break;
      result.back().varies = CredentialKind::Group;
    }
  }
  return result;
}

const std::string& varied_name(const Persona& persona) {
  if (persona.varies == CredentialKind::User) return persona.users.front();
  return persona.varies == CredentialKind::Group ? persona.request.group : persona.request.account;
}

// A job can have its preemption flag from one credential and its QOS from another (MOAB-11).
std::vector<Persona> with_flagged_pairs(const Site& site, const std::vector<Persona>& personas) {
  std::vector<Persona> result = personas;
  std::set<std::tuple<CredentialKind, bool, bool>> seen;
  for (const Persona& flagged : personas) {
    const MoabCredential& entry = site.moab->credential(flagged.varies, varied_name(flagged));
    if ((!*entry.preemptor && !*entry.preemptee) ||
        !seen.emplace(flagged.varies, *entry.preemptor, *entry.preemptee).second)
      continue;
    for (Persona pair : personas) {
      if (pair.varies == flagged.varies) continue;
      if (flagged.varies == CredentialKind::User) pair.users = flagged.users;
      if (flagged.varies == CredentialKind::Group) pair.request.group = flagged.request.group;
      if (flagged.varies == CredentialKind::Account) pair.request.account = flagged.request.account;
      result.push_back(std::move(pair));
    }
  }
  return result;
}

Count available_nodes(const Site& site, const Partition& queue) {
  Count total = 0;
  for (const NodeClassId id : *queue.classes)
    total += *site.node_classes[id].available ? site.node_classes[id].size() : 0;
  return total;
}

Submitter submitter_of(const Site& site, const Workload& workload, const Credentials& credentials,
                       Request request) {
  const Partition& queue = site.partitions[credentials.partition];
  Submitter who{
      .user = credentials.identity->user,
      .credentials = credentials,
      .request = std::move(request),
      .limits = moab::effective_limits(site, credentials),
      .pools = moab::charged_pools(site, credentials),
      .longest = {std::min(*queue.max_time, workload.max_time), queue.max_time.origin},
      .widest = std::min({available_nodes(site, queue), *queue.max_nodes, workload.max_nodes}),
      .fixed_priority = credential_priority(site, credentials)};
  for (const EffectiveLimit& limit : who.limits) {
    if (limit.tres == kNode || limit.tres == kCpu) who.widest = std::min(who.widest, limit.value);
  }
  return who;
}

// With its default QOS, and with each that no earlier kind of several users has in this class with
// the same flags.
void add_kinds(Population& population, const Workload& workload, PartitionId id,
               const Persona& persona, Offers& offered) {
  const Site& site = *population.site;
  Request request = persona.request;
  request.command = Command::Qsub;
  if (!*site.partitions[id].is_default) request.partitions = {site.partitions[id].name};
  const Credentials usual = default_credentials(site, id, persona.users.front(), request);
  for (const QosId qos : usable_qos(site, usual)) {
    stop_point();
    Credentials first = usual;
    first.qos = qos;
    const Offers::value_type offer{qos, *flag_of(site, first, &MoabCredential::preemptor),
                                   *flag_of(site, first, &MoabCredential::preemptee)};
    if (offered.contains(offer) && qos != usual.qos) continue;
    if (persona.users.size() > 1) offered.insert(offer);
    const int kind = population.submitters.empty() ? 0 : population.submitters.back().kind + 1;
    request.qos = qos == usual.qos ? "" : site.accounting.qos[qos].name;
    for (const std::string& user : persona.users) {
      Credentials credentials = default_credentials(site, id, user, request);
      credentials.qos = qos;
      population.submitters.push_back(submitter_of(site, workload, credentials, request));
      population.submitters.back().kind = kind;
    }
  }
}

}  // namespace

Population populate(const Site& given, const Workload& workload, const Named& named) {
  Population population{.site = std::make_shared<Site>(given)};
  const std::vector<Persona> personas = personas_of(given, named);
  for (const bool is_default : {true, false}) {
    for (PartitionId id = 0; id < std::ssize(given.partitions); ++id) {
      const Partition& queue = given.partitions[id];
      if (*queue.is_default != is_default || *queue.state != PartitionState::Up ||
          available_nodes(given, queue) == 0)
        continue;
      Offers offered;
      for (const Persona& persona : with_flagged_pairs(given, admitted(queue, personas)))
        add_kinds(population, workload, id, persona, offered);
    }
  }
  return population;
}

}  // namespace sverify::moab
