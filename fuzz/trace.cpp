// trace.yaml, `sacct -P` history, sbatch flags, and the policy file.
#include "formats/trace_file.h"
#include "fuzz/input.h"
#include "policies/policy_file.h"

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
  try {
    read_policy(file);
  } catch (const InputError&) {
    // And this one.
  }
  return 0;
}
