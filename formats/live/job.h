#pragma once

#include "formats/live/job_fields.h"
#include "formats/text_file.h"
#include "model/live_state.h"

namespace sverify::live {

// Gives fields their meaning at a site. The jobs' times are Unix times still.
class JobReader {
 public:
  JobReader(const Site& site, const std::vector<LiveNode>& nodes) : site_(site), nodes_(nodes) {}

  // Throws InputError once the lists of nodes and tasks are past any real queue's.
  LiveJob read(const TextFile& file, const JobFields& fields);

 private:
  const Site& site_;
  const std::vector<LiveNode>& nodes_;
  Count listed_ = 0;
};

// The flags behind the fields. `job` has its phase already.
void read_request(const Site& site, const JobFields& fields, LiveJob& job);
// "12", "10_3", "10_[5-8%2]" or "20+1"
std::string label_of(const JobFields& fields);

}  // namespace sverify::live
