#pragma once

#include <string>
#include <vector>

#include "formats/text_file.h"
#include "model/site.h"

namespace sverify {

// Whether the content is accounting data in any of its forms.
bool is_accounting(const TextFile& file);

// Fills in site.accounting from the files, each recognised by its content, and adds to
// site.not_modelled. The rest of the site is complete by then. Called with no files too, so that
// the QOS that partitions name get their entries.
void read_accounting(const std::vector<TextFile>& files, Site& site,
                     std::vector<Diagnostic>& diagnostics);

// sacctmgr commands that make the QOS, and the associations of these users with their ancestors.
std::string write_accounting(const Site& site, const NameList& users);

}  // namespace sverify
