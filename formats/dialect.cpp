#include "formats/dialect.h"

namespace sverify {

const Dialect& dialect_of(const Site& site) {
  static constexpr Dialect kDialects[] = {{Command::Sbatch, slurm::edit_files, slurm::edits_for,
                                           slurm::files_of, slurm::records_of, slurm::origin_of},
                                          {Command::Qsub, moab::edit_files, moab::edits_for,
                                           moab::files_of, moab::records_of, moab::origin_of}};
  return kDialects[static_cast<int>(site.product)];
}

EditedSite apply_edits(const Site& site, const std::vector<Edit>& edits) {
  if (!site.sources)
    throw InputError("", 0, "the site was not read from files", "there is nothing to edit");
  return dialect_of(site).apply_edits(site, edits);
}

std::vector<Edit> parse_setting(const Site& site, const std::string& text) {
  return dialect_of(site).parse_setting(site, text);
}

}  // namespace sverify
