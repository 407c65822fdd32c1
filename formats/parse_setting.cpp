#include <fmt/core.h>

#include "formats/conf/keys.h"
#include "formats/conf/problems.h"
#include "formats/dialect.h"
#include "formats/strings.h"

namespace sverify {
namespace {

using conf::excerpt;
using conf::find_key;
using conf::Scope;

constexpr Scope kOptionScopes[] = {Scope::SchedulerParameters, Scope::PreemptParameters,
                                   Scope::PriorityFlags, Scope::SelectTypeParameters};
constexpr std::pair<std::string_view, Edit::Scope> kPrefixes[] = {
    {"qos.", Edit::Scope::Qos},
    {"account.", Edit::Scope::Account},
    {"user.", Edit::Scope::User},
    {"node.", Edit::Scope::Node},
    {"gres.", Edit::Scope::GresConf}};

// A change to an account or user that the site lacks would read as a change without effect.
void check_target(const Site& site, const Edit& edit) {
  const bool of_user = edit.scope == Edit::Scope::User;
  if (!site.accounting.associations_known || (!of_user && edit.scope != Edit::Scope::Account))
    return;
  const std::string target = lower(edit.target);
  const std::vector<std::string_view> parts = split(target, '/');
  for (const std::string_view wanted : split(parts.front(), ',')) {
    std::vector<std::string_view> names;
    for (const Association& row : site.accounting.associations) {
      if (row.user.empty() != of_user && (parts.size() == 1 || row.account == parts[1]))
        names.emplace_back(of_user ? row.user : row.account);
    }
    if (std::find(names.begin(), names.end(), wanted) != names.end()) continue;
    throw InputError(
        "", 0,
        fmt::format("the site has no {} {}{}", of_user ? "user" : "account", excerpt(wanted),
                    parts.size() == 1 ? "" : " in " + excerpt(parts[1])),
        conf::suggest(wanted, names, "`sverify show` lists those that it has"));
  }
}

// "batch.MaxTime", "qos.normal.MaxWall"
Edit scoped_edit(const Site& site, const std::string& name,
                 const std::optional<std::string>& value) {
  const std::size_t dot = name.rfind('.');
  const std::string target = name.substr(0, dot);
  const std::string key = name.substr(dot + 1);
  if (site.find_partition(target) != kNone) return {Edit::Scope::Partition, target, key, value};
  for (const auto& [prefix, scope] : kPrefixes) {
    if (!lower(target).starts_with(prefix) || target.size() == prefix.size()) continue;
    Edit edit{scope, target.substr(prefix.size()), key, value};
    check_target(site, edit);
    return edit;
  }
  std::vector<std::string_view> names;
  for (const Partition& partition : site.partitions) names.emplace_back(partition.name);
  throw InputError(
      "", 0, fmt::format("the site has no partition {}", excerpt(target)),
      conf::suggest(
          target, names,
          "write PARTITION.KEY, qos.NAME.KEY, account.NAME.KEY, user.NAME.KEY or node.NAMES.KEY"));
}

[[noreturn]] void refuse_unknown(const std::string& name) {
  std::vector<std::string_view> names;
  for (const conf::Key& key : conf::all_keys()) names.push_back(key.name);
  throw InputError(
      "", 0,
      fmt::format("{} is not a key of slurm.conf or a partition, nor an option", excerpt(name)),
      find_key(Scope::Node, name) != nullptr ? fmt::format("write node.NAMES.{}=VALUE", name)
                                             : conf::suggest(name, names, "see docs/keys.md"));
}

}  // namespace

// A setting that ends in = is removed.
std::vector<Edit> slurm::edits_for(const Site& site, const std::string& text) {
  const std::size_t equals = text.find('=');
  const bool bare = equals == std::string::npos;
  const std::string name(trim(std::string_view(text).substr(0, equals)));
  std::optional<std::string> value =
      bare ? "" : std::string(trim(std::string_view(text).substr(equals + 1)));
  if (!bare && value->empty()) value.reset();
  const auto need_value = [&] {
    if (bare)
      throw InputError("", 0, excerpt(name) + " needs a value",
                       "write " + excerpt(name) + "=VALUE");
  };

  for (const Scope scope : kOptionScopes) {
    const conf::Key* key = find_key(scope, name);
    if (key == nullptr) continue;
    if (key->type != conf::Type::Flag) need_value();
    return {
        {Edit::Scope::Option, std::string(conf::scope_name(scope)), std::string(key->name), value}};
  }
  const bool scoped = name.find('.') != std::string::npos;
  const Scope opened = conf::scope_opened_by(name);
  const bool starts_record = opened != Scope::Global && !is_option(opened);
  const bool global = find_key(Scope::Global, name) != nullptr && !starts_record;
  if (!scoped && !global && find_key(Scope::Partition, name) == nullptr) refuse_unknown(name);
  need_value();
  if (scoped) return {scoped_edit(site, name, value)};
  if (global) return {{Edit::Scope::Global, "", name, value}};
  std::vector<Edit> edits;
  for (const Partition& partition : site.partitions)
    edits.push_back({Edit::Scope::Partition, partition.name, name, value});
  return edits;
}

}  // namespace sverify
