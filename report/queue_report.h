#pragma once

#include <string>

#include "report/text.h"
#include "verifier/queue/effects.h"

// What a change does to a snapshot's jobs, as a section of the report of `diff`.
namespace sverify {

// "Today's queue (7 running, 8 pending): 2 stranded, 1 reordered"
std::string queue_heading(const QueueEffects& queue);
// "job 15 (wide, erin) could never start: PartitionTimeLimit", not yet printable
std::string effect_sentence(const JobEffect& effect);

std::string queue_text(const QueueEffects& queue, const TextOptions& options);
std::string queue_markdown(const QueueEffects& queue);

}  // namespace sverify
