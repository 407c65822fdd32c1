#pragma once

#include "formats/trace/sacct_table.h"
#include "model/trace.h"

namespace sverify::trace {

// A request for what the row's job held, or if it never ran for what it asked. Throws InputError.
Request request_in(const SacctTable& row);

}  // namespace sverify::trace
