#pragma once

#include <optional>
#include <string>

#include "formats/site_reader.h"

namespace sverify {

// A site with no nodes or partitions, if `path` is a file of accounting data or a folder of nothing
// else, or if it is empty and options.accounting is all there is. Throws InputError.
std::optional<Site> read_accounting_alone(const std::string& path, const ReadOptions& options);

}  // namespace sverify
