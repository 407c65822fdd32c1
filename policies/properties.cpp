#include "policies/properties.h"

namespace sverify {

Properties built_in_properties() {
  return {
      // starvation

      // preemption

      // protection

      // inversion

      // stranding

      // idle

      // never-runs

      // limits
  };
}

}  // namespace sverify
