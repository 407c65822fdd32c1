#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/units.h"

namespace sverify {

// SYN-7: a bare number is minutes. Gives kUnlimited for UNLIMITED, INFINITE and -1.
std::optional<Seconds> parse_slurm_time(std::string_view text);
// Slurm's formats, or 90s, 10m, 4h, 2d.
std::optional<Seconds> parse_duration(std::string_view text);
// Rounds up; unlimited stays unlimited.
Minutes to_minutes(Seconds time);

// "[D-]HH:MM:SS" or "UNLIMITED"
std::string slurm_time(Seconds time);
// "30 seconds", "90 minutes", "1 hour", "2 days 4 hours"
std::string spoken_time(Seconds time);

}  // namespace sverify
