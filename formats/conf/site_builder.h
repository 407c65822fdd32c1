#pragma once

#include "formats/site_sources.h"
#include "model/site.h"

namespace sverify::conf {

// Reads sources->main, or without one the saved scontrol output in the folder, and all that is
// picked up beside it. Throws InputError with every error found.
Site build_site(const std::shared_ptr<SiteSources>& sources);

}  // namespace sverify::conf
