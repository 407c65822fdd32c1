#pragma once

#include "policies/stranding/holder.h"
#include "policies/venues.h"

// For each excess: whom it blames, its words and its remedies.
namespace sverify {

// At its gravest.
Severity severity_of(const Site& site, const Seat& holder, Excess excess);
Cause cause_of(const Site& site, const Seat& holder, Excess excess);
Wording describe_stranding(const Evidence& evidence);
std::vector<Remedy> stranding_remedies(const Inquiry& inquiry, Excess excess);

}  // namespace sverify
