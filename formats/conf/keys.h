#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/release.h"

// The one table of Slurm's keys and options. It drives the reader, the list of what is not
// modelled, and docs/keys.md.
namespace sverify::conf {

enum class Scope {
  Global,
  Node,
  Partition,
  NodeSet,
  DownNodes,
  Frontend,
  PowerAction,
  GresConf,
  SchedulerParameters,
  PreemptParameters,
  PriorityFlags,
  SelectTypeParameters,
};

enum class Type { Text, Hosts, U16, U32, U64, YesNo, Time, Flag, Integer };

enum class Use {
  Modelled,
  NotModelled,  // can change who starts when
  Rewrites,     // not modelled, and can change or refuse a request
  NoEffect,
};

inline constexpr int kCurrent = 9999;

struct Key {
  Scope scope;
  std::string_view name;
  Type type;
  Use use;
  std::string_view fallback{};  // Slurm's default
  std::string_view note{};      // for a key that is not modelled, its effect
  int first = 0;                // the releases in which it has an effect
  int last = kCurrent;
  int tolerated_until = last;  // accepted and ignored after `last`

  bool works_in(Release release) const { return first <= release.number && release.number <= last; }
};

std::span<const Key> all_keys();
// Ignores case. Null if there is none.
const Key* find_key(Scope scope, std::string_view name);
std::vector<std::string_view> key_names(Scope scope);
// The scope of the pairs after a key such as NodeName, or of the options in a list such as
// SchedulerParameters. Global for any other key.
Scope scope_opened_by(std::string_view key);
constexpr bool is_option(Scope scope) { return scope >= Scope::SchedulerParameters; }
// "PartitionName", "SchedulerParameters", "gres.conf"
std::string_view scope_name(Scope scope);

// The text of docs/keys.md.
std::string key_reference();

}  // namespace sverify::conf
