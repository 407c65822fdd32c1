#pragma once

#include <string>
#include <vector>

#include "report/show.h"
#include "report/show_table.h"

// `sverify show` for a site that Moab or Maui runs.
namespace sverify::moab {

struct ShownSection {
  std::string title;
  ShowTable table;
  std::string remark;
};

std::vector<ShownSection> shown_sections(const Site& site);
LimitAnswer answer_limits(const Site& site, const LimitQuestion& question);

}  // namespace sverify::moab
