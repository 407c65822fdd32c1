#include "policies/properties.h"

namespace sverify {

Properties built_in_properties() {
  return {
      // starvation
      starvation(),

      preemption_property(),

      protection_property(),

      // inversion
      inversion(),

      // stranding

      // idle

      // never-runs

      // limits
  };
}

}  // namespace sverify
