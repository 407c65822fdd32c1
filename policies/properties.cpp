#include "policies/properties.h"

namespace sverify {

Properties built_in_properties() {
  return {
      // starvation
      starvation(),

      // preemption

      // protection

      // inversion
      inversion(),

      // stranding

      // idle

      // never-runs

      // limits
  };
}

}  // namespace sverify
