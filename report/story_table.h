#pragma once

#include <string>

#include "report/printable.h"
#include "report/story.h"

namespace sverify {

// Aligned columns within `width`, with a bracket beside the loop.
std::string story_table(const Story& story, const Style& style, std::size_t width);

}  // namespace sverify
