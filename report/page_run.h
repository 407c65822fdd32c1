#pragma once

#include "report/gauge.h"
#include "report/json_writer.h"

namespace sverify {

// What the page draws of one run of a finding's trace. All its text is printable.
Json page_run(const Finding& finding, const Timeline& timeline);

}  // namespace sverify
