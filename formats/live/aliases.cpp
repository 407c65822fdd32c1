#include "formats/live/aliases.h"

#include <fmt/core.h>

#include <optional>

#include "formats/conf/node_order.h"
#include "formats/live/words.h"
#include "formats/strings.h"
#include "model/hostlist.h"

namespace sverify::live {
namespace {

using Kind = Aliases::Kind;

// By Kind: how its aliases start, and the keys and columns that hold such names.
constexpr std::pair<std::string_view, std::string_view> kKinds[] = {
    {"user", "User Users UserId UserName Owner"},
    {"group", "Groups AllowGroups"},
    {"account",
     "Account Accounts AllowAccounts DenyAccounts DefAccount ParentAccount ParentName ParName"},
    {"qos", "QOS QOSName Name DefQOS AllowQos DenyQos Preempt"},
    {"part", "Partition Partitions PartitionName Alternate SuspendExcParts"},
    {"node", "NodeName Nodes NodeList ReqNodeList ExcNodeList SchedNodeList"},
    {"feature", "Features AvailableFeatures ActiveFeatures Prefer"},
    {"license", "Licenses LicenseName"},
    {"reservation", "Reservation ReservationName"},
    {"cluster", "Cluster ClusterName"},
    {"job", "JobName"},
    {"text", "Reason"}};

std::optional<Kind> kind_of(std::string_view key) {
  static const auto kinds = [] {
    std::unordered_map<std::string, Kind> table;
    for (std::size_t index = 0; index < std::size(kKinds); ++index) {
      for (const std::string_view name : split(kKinds[index].second, ' '))
        table.emplace(lower(name), static_cast<Kind>(index));
    }
    return table;
  }();
  const auto found = kinds.find(lower(key));
  return found == kinds.end() ? std::nullopt : std::optional(found->second);
}

// Slurm gives these a meaning of their own.
bool is_slurms_own(Kind kind, std::string_view name) {
  if (name.empty() || name == "ALL") return kind != Kind::Job;
  if (name == "root") return kind == Kind::User || kind == Kind::Account || kind == Kind::Group;
  return name == "normal" && kind == Kind::Qos;
}

}  // namespace

Aliases::Aliases(std::vector<std::string> nodes) {
  std::ranges::sort(nodes, conf::node_before);
  for (const std::string& node : nodes) of(Kind::Node, node);
}

bool Aliases::holds_names(std::string_view key) { return kind_of(key).has_value(); }

const std::string& Aliases::of(Kind kind, std::string_view name) {
  auto& names = names_[static_cast<int>(kind)];
  const bool any_case = kind == Kind::User || kind == Kind::Account || kind == Kind::Qos ||
                        kind == Kind::License || kind == Kind::Cluster;
  const auto [found, is_new] = names.try_emplace(any_case ? lower(name) : std::string(name));
  if (is_new) {
    found->second = is_slurms_own(kind, name)
                        ? std::string(name)
                        : fmt::format("{}{}", kKinds[static_cast<int>(kind)].first, names.size());
  }
  return found->second;
}

std::string Aliases::in_value(std::string_view key, std::string_view value) {
  const std::optional<Kind> kind = kind_of(key);
  return kind ? in_list(*kind, value) : in_tres(value);
}

std::string Aliases::in_list(Kind kind, std::string_view list) {
  if (if_set(list).empty()) return std::string(list);
  if (kind == Kind::Job || kind == Kind::Text) return of(kind, list);
  if (kind == Kind::Node) return in_nodes(list);
  if (kind == Kind::Feature) return in_constraint(list);
  std::string result;
  while (!list.empty()) {
    const std::string_view lead = list.substr(0, list.find_first_not_of(" +-,|;"));
    list.remove_prefix(lead.size());
    const std::string_view name = before(list, kind == Kind::License ? ",|;:=*" : ",(");
    const std::string_view rest = before(list.substr(name.size()), ",|;");
    list.remove_prefix(name.size() + rest.size());
    result.append(lead).append(of(kind, name));
    if (kind != Kind::User) result += rest;  // a user's number names them too
  }
  return result;
}

std::string Aliases::in_nodes(std::string_view list) {
  std::vector<std::string> names = expand_hostlist(list).names;
  for (std::string& name : names) name = of(Kind::Node, name);
  return compress_hostlist(names);
}

// "[a*2&b]|c"
std::string Aliases::in_constraint(std::string_view text) {
  std::string result;
  for (bool is_count = false; !text.empty();) {
    const std::string_view name = before(text, "&|,[]()*");
    const std::string_view mark = text.substr(name.size(), 1);
    result.append(is_count ? name : std::string_view(of(Kind::Feature, name))).append(mark);
    is_count = mark == "*";
    text.remove_prefix(name.size() + mark.size());
  }
  return result;
}

std::string Aliases::in_tres(std::string_view list) {
  constexpr std::string_view kMark = "license/";
  const std::string lowered = lower(list);
  std::string result;
  std::size_t done = 0;
  for (std::size_t at = 0; (at = lowered.find(kMark, done)) != std::string::npos;) {
    const std::string_view name = before(list.substr(at + kMark.size()), "=,:");
    result.append(list.substr(done, at - done)).append(kMark).append(of(Kind::License, name));
    done = at + kMark.size() + name.size();
  }
  return result.append(list.substr(done));
}

}  // namespace sverify::live
