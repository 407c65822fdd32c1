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
      stranding(),

      // idle

      // never-runs
      never_runs(),

      // limits
      limits(),
  };
}

}  // namespace sverify
