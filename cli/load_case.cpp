#include "cli/load_case.h"

#include <filesystem>

#include "formats/edit.h"
#include "formats/trace_file.h"

namespace sverify {

Case load_case(const Arguments& arguments) {
  const std::vector<std::string>& operands = arguments.operands;
  std::string site = operands.empty() ? "" : operands.front();
  std::optional<std::string> trace = arguments.value("trace");
  if (operands.size() > 1) {
    if (trace)
      throw InputError("", 0, "two traces are given", "keep either --trace or the second operand");
    trace = operands[1];
  } else if (!trace && (site.ends_with(".yaml") || site.ends_with(".yml"))) {
    trace = site;
    site = (std::filesystem::path(site).parent_path() / "").string();
  }

  Case loaded{.site = load_site(site, arguments)};
  loaded.trace_path =
      trace.value_or((std::filesystem::path(loaded.site.folder) / "trace.yaml").string());
  if (std::error_code ignored; !trace && !std::filesystem::exists(loaded.trace_path, ignored)) {
    throw InputError(loaded.trace_path, 0, "the site has no trace beside it",
                     "write one, or name a trace or `sacct -P` history with --trace FILE");
  }
  loaded.trace = read_trace(read_text_file(loaded.trace_path));
  for (const std::string& setting : arguments.values("set")) {
    loaded.site = apply_edits(loaded.site, parse_setting(loaded.site, setting)).site;
  }
  return loaded;
}

}  // namespace sverify
