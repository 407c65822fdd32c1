#include "formats/conf/not_modelled.h"

#include "formats/strings.h"

namespace sverify::conf {
namespace {

// Values that the model only comes near.
constexpr struct {
  std::string_view key;
  std::string_view value;
  std::string_view effect;
} kApproximated[] = {
    {"State", "CLOUD", "power saving: starts can wait for a node to boot"},
    {"Exclusive", "TOPO", "one job per topology segment; modelled as one job per node"},
    {"SchedulerType", "sched/wiki", "an outside scheduler decides; modelled as sched/builtin"},
    {"SchedulerType", "sched/wiki2", "an outside scheduler decides; modelled as sched/builtin"},
    {"SelectType", "select/serial", "only one-CPU jobs run; modelled as select/cons_res"},
};

bool changes_nothing(const Pair& pair) {
  const std::string value = lower(pair.value);
  const Key& key = *pair.known;
  if (key.type == Type::Flag) return false;
  if (key.type == Type::YesNo) return pair.number == 0;
  if (pair.is("SuspendTime") && (value == "-1" || value == "unlimited")) return true;
  if (pair.is("TopologyPlugin") && (value.ends_with("flat") || value.ends_with("default")))
    return true;
  return value.empty() || value == "none" || value.ends_with("/none") ||
         same_word(value, key.fallback);
}

void consider(const Pair& pair, const Origin& list, Site& site) {
  if (pair.known == nullptr) return;
  const auto add = [&](std::string_view effect) {
    site.not_modelled.push_back(
        {*(list ? list : pair.origin()), std::string(effect), pair.known->use == Use::Rewrites});
  };
  for (const auto& [key, value, effect] : kApproximated) {
    if (pair.is(key) && same_word(pair.value, value)) add(effect);
  }
  if (pair.is("AllowGroups") && pair.known->scope == Scope::Partition && site.groups.empty() &&
      !pair.value.empty() && !same_word(pair.value, "ALL")) {
    add("the members of Unix groups are not known, so every user is admitted");
  }
  const bool left_out = pair.known->use == Use::NotModelled || pair.known->use == Use::Rewrites;
  if (left_out && site.release.number <= pair.known->last && !changes_nothing(pair)) {
    add(pair.known->note);
  }
}

}  // namespace

void list_not_modelled(const std::vector<Statement>& statements, Site& site) {
  const Record globals = global_keys(statements);
  for (const Pair* pair : globals.pairs()) {
    consider(*pair, nullptr, site);
    const Scope scope = scope_opened_by(pair->key);
    if (!is_option(scope)) continue;
    const bool named_by_list =
        scope == Scope::PriorityFlags || scope == Scope::SelectTypeParameters;
    for (const Pair& option : options_of(*pair)) {
      if (option.known == nullptr || !option.known->works_in(site.release)) continue;
      consider(option, named_by_list ? pair->origin() : nullptr, site);
    }
  }
  for (const Statement& statement : statements) {
    if (statement.scope == Scope::Global) continue;
    for (const Pair& pair : statement.pairs) consider(pair, nullptr, site);
  }
}

}  // namespace sverify::conf
