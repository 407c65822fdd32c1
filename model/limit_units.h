#pragma once

#include "model/accounting.h"

namespace sverify {

// Past use counts against it (LIM-7).
inline bool is_budget(LimitKind kind) {
  return kind == LimitKind::GrpTresMins || kind == LimitKind::GrpWall;
}

// What counts against it changes with time alone (LIM-6, LIM-7).
inline bool decays(LimitKind kind) {
  return is_budget(kind) || kind == LimitKind::GrpTresRunMins ||
         kind == LimitKind::MaxTresRunMinsPerUser || kind == LimitKind::MaxTresRunMinsPerAccount;
}

inline bool counts_minutes(LimitKind kind) {
  return decays(kind) || kind == LimitKind::MaxTresMinsPerJob || kind == LimitKind::MaxWall;
}

}  // namespace sverify
