#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/text_file.h"
#include "model/site.h"
#include "model/trace.h"

namespace sverify {

// trace.yaml, or `sacct -P` history. Throws InputError.
Trace read_trace(const TextFile& file);
std::string write_trace(const Trace& trace);

// Throws InputError at file:line for a flag that is malformed or not modelled.
Request parse_flags(std::string_view flags, const std::string& file = {}, int line = 0);
// The same for any command.
Request parse_flags(Command command, std::string_view flags, const std::string& file, int line);
// The same from words that a shell has already split.
Request parse_flags(const std::vector<std::string>& words, const std::string& file, int line);
// "sbatch", "srun", "salloc" or "qsub"
std::string_view to_string(Command command);
// The shortest usual spelling, without the command: "-N30 -t 60". Reads back to the same request.
std::string to_flags(const Request& request);

}  // namespace sverify
