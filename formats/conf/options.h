#pragma once

#include "formats/conf/problems.h"
#include "formats/conf/statement.h"
#include "model/site.h"

namespace sverify::conf {

// SchedulerParameters, PreemptParameters and PriorityFlags, with the defaults of site.release.
void read_options(const Record& globals, Site& site, Problems& problems);

}  // namespace sverify::conf
