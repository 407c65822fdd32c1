#include "report/patch_lines.h"

#include "formats/strings.h"
#include "report/printable.h"

namespace sverify {

std::vector<std::string> patch_lines(const std::string& patch) {
  std::vector<std::string> lines;
  for (std::string_view line : split(patch, '\n')) {
    if (line.empty()) continue;
    const std::string end = line.ends_with('\r') ? "\r" : "";
    line.remove_suffix(end.size());
    std::vector<std::string> cells;
    for (const std::string_view cell : split(line, '\t')) cells.push_back(printable(cell));
    lines.push_back(join(cells, "\t") + end);
  }
  return lines;
}

}  // namespace sverify
