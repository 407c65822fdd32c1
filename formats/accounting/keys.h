#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "model/accounting.h"

// sacctmgr's keys, under every spelling that its commands and listings use (CMD-2).
namespace sverify::accounting {

enum class Meaning {
  Limit,
  Priority,
  Shares,
  QosList,
  DefaultQos,
  DefaultAccount,
  Parent,
  Usage,
  Preempt,
  PreemptMode,
  ExemptTime,
  GraceTime,
  Flags,
  UsageFactor,
  LimitFactor,
  UsageThreshold,
  RunMinutes,
  Rename,
  Name,
  Cluster,
  Account,
  User,
  Partition,
  Nothing,
};

enum Scope { kOfQos = 1, kOfAssociation = 2, kOfBoth = 3 };

// One bit for each thing that an entry can say.
using Slots = std::uint64_t;
constexpr Slots slot(LimitKind kind) { return Slots{1} << static_cast<int>(kind); }
constexpr Slots slot(Meaning meaning) { return Slots{1} << (32 + static_cast<int>(meaning)); }

struct Key {
  std::string_view name;
  std::size_t shortest;
  Scope scope;
  Meaning meaning;
  LimitKind kind = LimitKind::GrpJobs;
  std::string_view tres{};  // for an old spelling of one entry of a TRES list

  Slots slots() const { return meaning == Meaning::Limit ? slot(kind) : slot(meaning); }
};

// Whether `word` is `name`, or its first `shortest` letters or more.
bool abbreviates(std::string_view word, std::string_view name, std::size_t shortest);
// Null if there is none.
const Key* find_key(std::string_view word, Scope scope);
// The spelling that every release's sacctmgr takes; empty if the scope has no such key.
std::string_view spelling(Slots one, Scope scope);
// What to do about a key that find_key does not know.
std::string key_remedy(std::string_view word, Scope scope);

bool counts_tres(LimitKind kind);
bool is_wall(LimitKind kind);

struct Flag {
  std::string_view name;
  std::string_view json_name;
  Setting<bool> Qos::*member;  // null if the model has no place for it
  std::string_view effect{};   // what is then left out; empty if nothing
};
std::span<const Flag> qos_flags();

}  // namespace sverify::accounting
