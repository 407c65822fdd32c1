// Every form of accounting data, up to three files together.
#include <cstdlib>

#include "formats/accounting_reader.h"
#include "fuzz/input.h"
#include "model/limits.h"

namespace {

using namespace sverify;

// What the rest of the program relies on.
void check_shape(const Site& site) {
  const Accounting& accounting = site.accounting;
  if (accounting.qos.front().name != "normal" || accounting.associations.front().account != "root")
    std::abort();
  for (AssociationId id = 0; id < static_cast<AssociationId>(accounting.associations.size());
       ++id) {
    const Association& row = accounting.associations[id];
    if (row.parent >= id || (row.parent == kNone) != (id == 0)) std::abort();
    for (const std::string& name : *row.qos) {
      if (accounting.find_qos(name) == kNone) std::abort();
    }
    configured_limits(site, {kNone, *default_qos(site, id), id});
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::vector<TextFile> files = fuzz::files_of(data, size, {"a", "b", "c"});
  try {
    is_accounting(files.front());
  } catch (const InputError&) {
    return 0;
  }
  Site site;
  std::vector<Diagnostic> diagnostics;
  read_accounting(files, site, diagnostics);
  for (const Diagnostic& diagnostic : diagnostics) {
    if (diagnostic.level == Diagnostic::Level::Error) return 0;
  }
  check_shape(site);
  write_accounting(site, {site.accounting.associations.back().user});
  return 0;
}
