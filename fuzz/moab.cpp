// moab.cfg, an included file, and Torque's nodes and queues; then the site as a saved case.
#include <cstdlib>

#include "formats/case_writer.h"
#include "formats/edit.h"
#include "formats/site_reader.h"
#include "fuzz/input.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace sverify;
  const char* const main = size % 2 == 0 ? "moab.cfg" : "maui.cfg";
  Site site;
  try {
    site = read_site(fuzz::files_of(data, size, {main, "nodes", "qmgr.txt", "limits.cfg"}));
    apply_edits(site, {{Edit::Scope::Global, "", "DEFERTIME", "60"},
                       {Edit::Scope::Global, "USERCFG[DEFAULT]", "MAXJOB", std::nullopt}});
  } catch (const InputError&) {
    return 0;  // a refusal is an answer
  }
  if (read_site(case_files(site, {})).node_count() != site.node_count()) std::abort();
  return 0;
}
