// What scontrol, squeue and sprio print of a cluster's state.
#include "formats/cluster_reader.h"
#include "fuzz/input.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace sverify;
  try {
    read_cluster(fuzz::files_of(data, size, {"nodes.txt", "jobs.txt", "more.txt"}));
  } catch (const InputError&) {
    // A refusal is an answer.
  }
  return 0;
}
