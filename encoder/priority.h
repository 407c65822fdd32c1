#pragma once

#include "encoder/scene.h"

// Job priority (PRI-1 to PRI-7). Fair share is the same for all in a search, where every user
// starts without usage, and free within its range in a proof.
namespace sverify {

// Priorities are compared in these fractions of a point, so that the factors stay integers.
inline constexpr Count kPriorityScale = 100'000;
inline constexpr Count kFirstBasicPriority = 0xffff0000;

// How much of each TRES a job asks for.
using Requested = std::function<Term(TresId)>;

Term scaled_priority(const Site& site, const Submitter& who, const Requested& asks,
                     const Term& age);
Term scaled_priority(const Scene& scene, const Wave& wave, const Term& age);
// ORD-1 to ORD-5, where `older` was submitted first.
Term outranks(const Scene& scene, const Wave& older, const Term& older_age, const Wave& newer,
              const Term& newer_age);

// What size, TRES and fair share can add to a priority, at most.
Count priority_leeway(const Site& site);

}  // namespace sverify
