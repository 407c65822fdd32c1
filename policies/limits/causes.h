#pragma once

#include "policies/limits/intended.h"
#include "policies/property.h"

// Each way in which a limit fails to bind: whom it blames, its words and its remedies.
namespace sverify {

Severity severity_of(const Site& site, const Submitter& who, const IntendedLimit& intended);
Cause cause_of(const Site& site, const Submitter& who, const IntendedLimit& intended);
Wording wording_of(const Site& site, const Submitter& who, const IntendedLimit& intended);
std::vector<Remedy> remedies_for(const Inquiry& inquiry, const IntendedLimit& intended);

}  // namespace sverify
