#pragma once

#include "verifier/confirm.h"

namespace sverify {

// Drops the jobs and flags that the harm does not need. Identical jobs change together, so a loop
// stays a loop. `best` is a confirmed trace throughout, so a stop loses nothing.
void shrink(Confirmed& best, const Confirmer& confirm);

}  // namespace sverify
