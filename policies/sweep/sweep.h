#pragma once

#include "policies/property.h"

namespace sverify {

// The last step for a property that is neither proved nor violated: sample traces on the reference
// scheduler, under the same monitor. A search follows one suspect, and these follow none, so they
// find harm that takes several rules at once. Harm that `assumptions` leave out is passed over.
std::shared_ptr<const Property> sweep_of(std::shared_ptr<const Property> property,
                                         std::vector<std::string> assumptions);

// What such a search is given: it blames no setting, and is a note.
Suspect sweep_suspect();

}  // namespace sverify
