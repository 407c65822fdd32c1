#pragma once

#include "model/timeline.h"

namespace sverify {

// squeue shows the reason alone, so a change of blockers is no news. A new spell of waiting is.
bool is_news(const JobRecord& job, const Wait* last, const Wait& wait);

}  // namespace sverify
