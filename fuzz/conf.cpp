// slurm.conf, gres.conf and an included file, on every release.
#include "formats/site_reader.h"
#include "fuzz/input.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace sverify;
  ReadOptions options;
  const std::size_t choice = size % (2 * known_releases().size());
  if (choice < known_releases().size()) options.release = known_releases()[choice];
  try {
    read_site(fuzz::files_of(data, size, {"slurm.conf", "gres.conf", "nodes.conf", "scontrol.txt"}),
              options);
  } catch (const InputError&) {
    // A refusal is an answer.
  }
  return 0;
}
