#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/site.h"
#include "model/trace.h"

// The values in what Slurm's commands print. A queue has millions, so nothing here copies text.
namespace sverify::live {

// `Key=value`. The key is empty for any other word.
struct Word {
  std::string_view text;
  std::string_view key;
  std::string_view value;
};

// Takes the first word off `text`. Its own text is empty once none is left.
Word take_word(std::string_view& text);
// Likewise up to a comma that is not in parentheses.
std::string_view take_item(std::string_view& list);
// The 4 of "cpu=4,mem=1G"; empty if it is not there.
std::string_view entry_of(std::string_view list, std::string_view name);
// The whole of it if `marks` are not there.
std::string_view before(std::string_view text, std::string_view marks);
// Empty if `mark` is not there.
std::string_view after(std::string_view text, char mark);
bool holds(std::string_view text, std::string_view part);
// Empty for "(null)", "N/A" and the like.
std::string_view if_set(std::string_view value);

std::optional<Count> number_in(std::string_view text);
// "187.50G" in megabytes, or "2K" of anything else.
std::optional<Count> amount_in(std::string_view text, bool is_memory);
// "2026-01-05T09:00:00" as Unix time in no time zone; kNever for anything else.
Seconds moment_in(std::string_view text);
// How many "0-3,8" are.
Count count_of_ranges(std::string_view text);

// "gpu:a100:2(IDX:0-1),gpu(IDX:3)", without the entries that are zero.
std::vector<GresRequest> gres_held(std::string_view text);
// The indices of the GPUs in "shard:3(IDX:1)" or, since 23.11, "shard:3(0/4,3/4)"; also for mps.
std::vector<Count> shared_gpus_in(std::string_view text);
// The devices in "cpu=4,gres/gpu=3,gres/gpu:a100=2": two a100 and one untyped.
std::vector<GresRequest> gres_in_tres(std::string_view text);
// Gives a type to each entry that has none of the node's, where the node has only one.
void type_as_on(const NodeClass& node, std::vector<GresRequest>& gres);

}  // namespace sverify::live
