#pragma once

#include "report/json_writer.h"
#include "verifier/queue/effects.h"

namespace sverify {

Json to_json(const QueueEffects& queue);

}  // namespace sverify
