#include "policies/properties.h"

namespace sverify {

Properties built_in_properties() {
  return {
      // starvation
      starvation(),
      starvation_by_age(),

      preemption_property(),

      protection_property(),

      // inversion
      inversion(),
      priority_without_effect(),

      // stranding
      stranding(),

      // idle
      idle(),

      // never-runs
      never_runs(),

      // limits
      limits(),
  };
}

}  // namespace sverify
