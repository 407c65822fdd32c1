#pragma once

#include "verifier/confirm.h"

namespace sverify {

// Drops the jobs and flags that the harm does not need. Identical jobs change together, so a loop
// stays a loop.
Confirmed shrink(Confirmed confirmed, const Confirmer& confirm,
                 const std::function<bool()>& stopped);

}  // namespace sverify
