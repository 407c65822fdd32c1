#pragma once

#include <optional>

#include "formats/text_file.h"
#include "model/units.h"

// What `--json` makes of scontrol, squeue and sinfo, put as the text that scontrol would print.
namespace sverify::live {

enum class JsonKind { Jobs, Nodes, Partitions, Reservations, Licenses };

// Without parsing it. None for any other JSON, and for any other text.
std::optional<JsonKind> json_kind(const TextFile& file);
// JSON's times are UTC. `wall_clock`, unless it is kNever, is the cluster's own at about that
// moment. Throws InputError.
TextFile json_as_text(const TextFile& file, JsonKind kind, Seconds wall_clock);

}  // namespace sverify::live
