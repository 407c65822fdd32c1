#pragma once

#include "formats/accounting/records.h"

// One reader for each form of accounting data, and the test that recognises it. Those named take_
// blank the lines that they read, since a file may hold other forms too.
namespace sverify::accounting {

bool is_dump(const Lines& lines);
Listing take_dump(const TextFile& file, Lines& lines, Problems& problems);

bool has_table(const Lines& lines);

std::vector<Listing> take_tables(const TextFile& file, Lines& lines, Problems& problems);

bool is_json(const TextFile& file, const Lines& lines);
std::vector<Listing> read_json(const TextFile& file, const Lines& lines, Problems& problems);

bool is_manager_state(const Lines& lines);
Listing read_manager_state(const TextFile& file, const Lines& lines, Problems& problems);

bool has_commands(const Lines& lines);
// A list of commands, or a shell script that holds some.
std::vector<Command> read_commands(const TextFile& file, const Lines& lines, Problems& problems);

}  // namespace sverify::accounting
