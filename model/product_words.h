#pragma once

#include "model/site.h"

namespace sverify {

// What each scheduler calls the things that shared code names.
struct ProductWords {
  const char* partition;
  const char* partitions;
  const char* interactive;  // the commands that start an interactive job
  const char* held;         // pending reasons
  const char* not_yet;
  const char* queue_rule;  // which pending jobs are in the queue
};

const ProductWords& words_of(const Site& site);

}  // namespace sverify
