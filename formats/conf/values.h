#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "formats/conf/problems.h"
#include "formats/conf/statement.h"

namespace sverify::conf {

// The names in all the host lists of a site together.
inline constexpr Count kMaxListedNodes = 20'000'000;
inline constexpr Count kMaxPartitions = 10'000;

// Looks each key up in the table and checks its value against its type (SYN-3, SYN-4, SYN-6,
// SYN-7), and the sizes of host lists before any is expanded. A pair that fails keeps a null
// `known`, so the rest of the reader passes it by.
void check_values(std::vector<Statement>& statements, Problems& problems);

// SYN-6, for one of the unsigned types.
std::optional<Count> parse_unsigned(std::string_view text, Type type);
// GRS-2: digits, with an optional K, M, G, T or P.
std::optional<Count> parse_scaled(std::string_view text);

}  // namespace sverify::conf
