#pragma once

#include <memory>
#include <vector>

#include "policies/property.h"

namespace sverify {

using Properties = std::vector<std::shared_ptr<const Property>>;

std::shared_ptr<const Property> starvation();
std::shared_ptr<const Property> starvation_by_age();
std::shared_ptr<const Property> inversion();
std::shared_ptr<const Property> preemption_property();
std::shared_ptr<const Property> protection_property();
std::shared_ptr<const Property> stranding();
std::shared_ptr<const Property> never_runs();
std::shared_ptr<const Property> limits();
std::shared_ptr<const Property> priority_without_effect();
std::shared_ptr<const Property> idle();

// Gravest first: a cause is reported under the first property that it violates.
Properties built_in_properties();

}  // namespace sverify
