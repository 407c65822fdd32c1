#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/trace.h"

// The flags of Torque's qsub.
namespace sverify::trace {

// Throws InputError at file:line for a flag that is malformed or not modelled.
Request parse_qsub(const std::vector<std::string>& words, const std::string& file, int line);
// The words after `qsub`, not yet quoted for a shell.
std::vector<std::string> qsub_words(const Request& request);

}  // namespace sverify::trace
