#pragma once

#include "model/access.h"

// Who may preempt whom, and how, as far as the site alone decides it.
namespace sverify {

enum class MayPreempt { No, Yes, IfHigherPriority, IfNotLowerPriority };

// PRE-2
MayPreempt may_preempt(const Site& site, const Credentials& preemptor, const Credentials& victim);
// PRE-4
Setting<PreemptMode> preempt_mode(const Site& site, const Credentials& victim);
// PRE-6
Setting<Seconds> exempt_time(const Site& site, const Credentials& victim);
// PRE-8
Setting<Seconds> grace_time(const Site& site, const Credentials& victim);

}  // namespace sverify
