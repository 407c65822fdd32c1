#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/printable.h"
#include "verifier/live/answer.h"

namespace sverify {

// Labelled paragraphs. Takes users' text as it is.
class Sheet {
 public:
  Sheet(const Cluster& cluster, const Style& style) : cluster_(cluster), style_(style) {}

  void headline(const std::string& words);
  void add(std::string_view label, const std::string& words);
  // The label stands beside the first.
  void add_each(std::string_view label, const std::vector<std::string>& paragraphs);
  // What holds the job after its first cause, its place in the queue, and what would help.
  void add_causes(const JobAnswer& answer);
  void add_suggestions(const JobAnswer& answer);
  void add_jobs(std::string_view label, const std::vector<JobId>& jobs);
  // Which snapshot was read.
  void add_source();

  std::string text;

 private:
  void add_queue(const JobAnswer& answer);
  std::string job_line(const LiveJob& job) const;

  const Cluster& cluster_;
  const Style& style_;
};

}  // namespace sverify
