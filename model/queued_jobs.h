#pragma once

#include "model/site.h"

namespace sverify {

// The site as it treats jobs that it has already taken: they stay queued in a drained partition,
// and pend where new ones are refused.
Site without_submission_rules(Site site);

}  // namespace sverify
