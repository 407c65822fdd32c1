#pragma once

#include <string>
#include <vector>

#include "formats/text_file.h"
#include "model/site.h"
#include "model/trace.h"

namespace sverify {

// Writes a case that is complete in itself, from the model: only keys that bear on scheduling, and
// the accounting that the trace's users need, invented entries included.
void write_case(const std::string& folder, const Site& site, const Trace& trace);
// The same files, in memory.
std::vector<TextFile> case_files(const Site& site, const Trace& trace);

}  // namespace sverify
