#pragma once

#include <memory>

#include "formats/site_sources.h"
#include "model/site.h"

namespace sverify::moab {

// The folder's moab.cfg or maui.cfg; null if it has neither.
const TextFile* find_configuration(conf::Folder& folder);
// By its name, or else by its keys.
bool is_configuration(const TextFile& file);
// By the name of its main file, or else of the one beside it.
bool is_for_maui(const SiteSources& sources);

// From sources->main, and Torque's files beside it. Throws InputError with every error found.
Site build_site(const std::shared_ptr<SiteSources>& sources, bool is_maui);

}  // namespace sverify::moab
