#pragma once

#include "formats/accounting/records.h"

// One reader for each form of accounting data, and the test that recognises it.
namespace sverify::accounting {

bool is_dump(const Lines& lines);
Listing read_dump(const TextFile& file, const Lines& lines, Problems& problems);

bool has_commands(const Lines& lines);
// A list of commands, or a shell script that holds some.
std::vector<Command> read_commands(const TextFile& file, const Lines& lines, Problems& problems);

}  // namespace sverify::accounting
