#pragma once

#include "policies/policy_file.h"
#include "policies/properties.h"

// The same questions are asked of every scheduler; the proofs, searches and remedies are its own.
namespace sverify {

Properties properties_for(Product product);
// Throws InputError, as promised_properties does.
Properties promises_for(const PolicyFile& policy, const Site& site);

}  // namespace sverify
