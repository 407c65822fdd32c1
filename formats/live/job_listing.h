#pragma once

#include <functional>
#include <string>
#include <unordered_map>

#include "formats/live/job_fields.h"
#include "formats/text_file.h"

// What `scontrol show job` prints, with or without -d and -o. Slurm quotes nothing, so a name or a
// comment can look like fields: these count only in their own part of a record that is whole.
namespace sverify::live {

// A job's name and comment, known from elsewhere, which settle where they end.
struct JobTexts {
  std::string_view name;
  std::string_view comment;
};
using KnownTexts = std::unordered_map<std::string_view, JobTexts>;  // by JobId

// Also true for Slurm's words for an empty queue.
bool lists_jobs(const TextFile& file);
// Throws InputError for a record that is cut short.
void scan_jobs(const TextFile& file, const std::function<void(const JobFields&)>& visit,
               const KnownTexts& known = {});
// As scontrol would print it, but with line breaks in values written as \n.
void write_job(const JobFields& job, std::string& text);
std::string_view key_name(JobKey key);

inline constexpr std::string_view kNoJobs = "No jobs in the system";

}  // namespace sverify::live
