#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "formats/conf/fields.h"
#include "formats/conf/problems.h"
#include "formats/conf/statement.h"
#include "formats/strings.h"

// Values that are read alike for the cluster and for a partition.
namespace sverify::conf {

template <class Value, std::size_t kSize>
std::optional<Value> meaning_of(std::string_view text, const Word<Value> (&words)[kSize]) {
  for (const Word<Value>& word : words) {
    if (same_word(word.text, text)) return word.value;
  }
  return std::nullopt;
}

template <class Value, std::size_t kSize>
std::vector<std::string_view> spellings(const Word<Value> (&words)[kSize]) {
  std::vector<std::string_view> texts;
  for (const Word<Value>& word : words) texts.push_back(word.text);
  return texts;
}

void report_unknown_word(const Pair& pair, std::string_view word,
                         const std::vector<std::string_view>& known, Problems& problems);

// Sets the field if the key is there, and reports a value that is not one of the words.
template <class Value, std::size_t kSize>
void read_word(const Pair* pair, const Word<Value> (&words)[kSize], Setting<Value>& field,
               Problems& problems) {
  if (pair == nullptr) return;
  if (const auto value = meaning_of(pair->value, words)) {
    field = pair->gives(*value);
  } else {
    report_unknown_word(*pair, pair->value, spellings(words), problems);
  }
}

template <class Value>
void read_number(const Pair* pair, Setting<Value>& field) {
  if (pair != nullptr) field = pair->gives(static_cast<Value>(pair->number));
}

// SYN-11: of two keys that compete, the stronger wins. Gives whether the weaker is overruled.
bool overruled(const Record& record, std::string_view weaker, std::string_view stronger,
               Problems& problems);

JobDefaults read_job_defaults(const Record& record, Problems& problems);

struct PreemptModeList {
  PreemptMode mode = PreemptMode::Off;
  bool gang = false;
  bool within = false;
  bool by_priority = false;
};
std::optional<PreemptModeList> read_preempt_modes(const Pair& pair, Problems& problems);

// "GRES/gpu:A100" is "gres/gpu:a100".
std::string tres_name(std::string_view text);
// PriorityWeightTRES and TRESBillingWeights. Entries for a TRES that is not tracked are left out.
Setting<std::vector<TresWeight>> read_tres_weights(const Pair* pair, const Site& site,
                                                   Problems& problems);

// "CR_Core_Memory" is Core, with memory.
std::optional<std::pair<AllocationUnit, bool>> allocation_of(std::string_view word);

}  // namespace sverify::conf
