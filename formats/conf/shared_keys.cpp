#include "formats/conf/shared_keys.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

namespace sverify::conf {
namespace {

// "0.25G" is the weight of a gigabyte, or of 1024^3 of anything else.
std::optional<double> weight_of(std::string_view text, bool of_memory) {
  constexpr double kHeaviest = 1e12;
  const char* const end = text.data() + text.size();
  double weight = 0;
  const auto [stop, error] = std::from_chars(text.data(), end, weight);
  if (error != std::errc() || !(std::abs(weight) < kHeaviest)) return std::nullopt;
  if (stop == end) return weight;
  const std::size_t letter = std::string_view("kmgtp").find(lower(*stop));
  if (letter == std::string_view::npos) return std::nullopt;
  return std::ldexp(weight, -10 * (static_cast<int>(letter) + (of_memory ? -1 : 1)));
}

// Slurm always tracks these, and no job asks for them.
bool only_measured(const std::string& tres) {
  return tres == "energy" || tres == "vmem" || tres == "pages" || tres == "fs/disk";
}

}  // namespace

void report_unknown_word(const Pair& pair, std::string_view word,
                         const std::vector<std::string_view>& known, Problems& problems) {
  std::string choices;
  for (const std::string_view name : known) {
    choices.append(choices.empty() ? "write one of " : ", ").append(name);
  }
  problems.error(pair, fmt::format("'{}' is not a value of {}", excerpt(word), pair.key),
                 suggest(word, known, choices));
}

bool overruled(const Record& record, std::string_view weaker, std::string_view stronger,
               Problems& problems) {
  const Pair* loser = record.find(weaker);
  const Pair* winner = record.find(stronger);
  if (loser == nullptr || winner == nullptr) return false;
  problems.warn(*loser,
                fmt::format("Slurm ignores {}, because {} is set at {}:{}", loser->key, winner->key,
                            winner->file->name, winner->line),
                "keep one of the two");
  return true;
}

JobDefaults read_job_defaults(const Record& record, Problems& problems) {
  JobDefaults defaults;
  each_job_default(defaults, [&](std::string_view key, Setting<Count>& field) {
    const Pair* pair = record.find(key);
    if (pair != nullptr && pair->number != 0 && pair->number != kUnlimited)
      read_number(pair, field);
  });
  if (overruled(record, "DefMemPerCPU", "DefMemPerNode", problems)) defaults.def_mem_per_cpu = {};
  if (overruled(record, "MaxMemPerCPU", "MaxMemPerNode", problems)) defaults.max_mem_per_cpu = {};
  return defaults;
}

// SYN-13
std::optional<PreemptModeList> read_preempt_modes(const Pair& pair, Problems& problems) {
  PreemptModeList list;
  int modes = 0;
  for (const std::string& item : items_of(pair.value)) {
    if (const auto mode = meaning_of(item, kPreemptModes)) {
      list.mode = *mode;
      ++modes;
    } else if (same_word(item, "GANG")) {
      list.gang = true;
    } else if (same_word(item, "WITHIN")) {
      list.within = true;
    } else if (same_word(item, "PRIORITY")) {
      list.by_priority = true;
    } else {
      report_unknown_word(pair, item,
                          {"OFF", "CANCEL", "REQUEUE", "SUSPEND", "GANG", "WITHIN", "PRIORITY"},
                          problems);
      return std::nullopt;
    }
  }
  if (modes <= 1 && !(list.gang && list.within)) return list;
  problems.error(pair, quote(pair) + " combines modes that exclude each other",
                 "keep one of OFF, CANCEL, REQUEUE and SUSPEND, and one of GANG and WITHIN");
  return std::nullopt;
}

std::string tres_name(std::string_view text) { return lower(trim(text)); }

Setting<std::vector<TresWeight>> read_tres_weights(const Pair* pair, const Site& site,
                                                   Problems& problems) {
  if (pair == nullptr) return {};
  std::vector<TresWeight> weights;
  for (const std::string& item : items_of(pair->value)) {
    const std::size_t equals = item.find('=');
    const std::string tres = tres_name(item.substr(0, equals));
    const auto weight = equals == std::string::npos
                            ? std::nullopt
                            : weight_of(trim(item.substr(equals + 1)), tres == "mem");
    if (!weight) {
      problems.error(
          *pair, fmt::format("'{}' in {} is not a TRES and its weight", excerpt(item), pair->key),
          "write entries such as CPU=1.0,Mem=0.25G,GRES/gpu=2");
    } else if (site.find_tres(tres) != kNone) {
      weights.push_back({tres, *weight});
    } else if (!only_measured(tres)) {
      problems.refused(*pair,
                       fmt::format("Slurm refuses the weight of {} in {}, since it is not tracked",
                                   excerpt(tres), pair->key),
                       "add it to AccountingStorageTRES");
    }
  }
  return pair->gives(std::move(weights));
}

std::optional<std::pair<AllocationUnit, bool>> allocation_of(std::string_view word) {
  constexpr std::string_view kSuffix = "_memory";
  const bool memory = lower(word).ends_with(kSuffix);
  if (memory) word.remove_suffix(kSuffix.size());
  const auto unit = meaning_of(word, kAllocationUnits);
  return unit ? std::optional(std::pair(*unit, memory)) : std::nullopt;
}

}  // namespace sverify::conf
