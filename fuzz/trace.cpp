// trace.yaml, `sacct -P` history, and sbatch flags.
#include "formats/trace_file.h"
#include "fuzz/input.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace sverify;
  const TextFile file = fuzz::files_of(data, size, {"trace.yaml"}).front();
  try {
    write_trace(read_trace(file));
  } catch (const InputError&) {
    // A refusal is an answer.
  }
  try {
    to_flags(parse_flags(file.bytes));
  } catch (const InputError&) {
    // So is this one.
  }
  return 0;
}
