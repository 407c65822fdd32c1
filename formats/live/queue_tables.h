#pragma once

#include <string>
#include <vector>

#include "formats/live/job_fields.h"
#include "formats/text_file.h"
#include "model/live_state.h"

// What squeue and sprio print, with any columns (SHO-11).
namespace sverify::live {

struct QueueTable {
  struct Row {
    int line = 0;
    int last_line = 0;
    std::vector<std::string_view> cells;
  };
  const TextFile* file = nullptr;
  std::vector<std::string> columns;  // in lower case
  std::vector<Row> rows;
  bool of_priorities = false;
  Seconds taken = kNever;  // the date above `squeue -l`
};

// Throws InputError for a row that does not fit its header.
std::vector<QueueTable> queue_tables(const TextFile& file);

struct ListedJob {
  const TextFile* file = nullptr;
  JobFields fields;
};
// One for each job, with what any of squeue's tables says of it.
std::vector<ListedJob> jobs_in(const Site& site, std::vector<const QueueTable*> tables);
// From sprio's table, for the jobs that have none yet. False if it gave nothing.
bool add_priority_terms(const Site& site, const QueueTable& table, std::vector<LiveJob>& jobs);

}  // namespace sverify::live
