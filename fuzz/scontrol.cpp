// What `scontrol show config`, `node` and `partition` print, as a site.
#include "formats/site_reader.h"
#include "fuzz/input.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace sverify;
  try {
    read_site(fuzz::files_of(data, size,
                             {"scontrol-show-config.txt", "scontrol-show-node.txt",
                              "scontrol-show-partition.txt", "scontrol-show-reservation.txt"}));
  } catch (const InputError&) {
    // A refusal is an answer.
  }
  return 0;
}
