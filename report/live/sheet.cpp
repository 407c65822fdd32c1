#include "report/live/sheet.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/job_size.h"
#include "report/job_explanation.h"
#include "report/live/words.h"

namespace sverify {
namespace {

constexpr std::size_t kLabelWidth = 11;
constexpr std::size_t kTextWidth = 86;
constexpr std::size_t kPageWidth = 100;
constexpr std::size_t kMostJobs = 6;
constexpr std::size_t kLongestName = 24;

}  // namespace

void Sheet::headline(const std::string& words) {
  for (const std::string& line : wrap(printable(words), kPageWidth))
    text += style_.paint(Ink::Bold, line) + "\n";
  text += "\n";
}

void Sheet::add(std::string_view label, const std::string& words) {
  for (const std::string& line : wrap(printable(words), kTextWidth)) {
    text += fmt::format("  {} {}\n", style_.paint(Ink::Cyan, pad(label, kLabelWidth)), line);
    label = "";
  }
}

void Sheet::add_each(std::string_view label, const std::vector<std::string>& paragraphs) {
  for (const std::string& words : paragraphs) add(&words == paragraphs.data() ? label : "", words);
}

std::string Sheet::job_line(const LiveJob& job) const {
  const std::string who =
      fmt::format("{} {} ({})", job.label, shorten(printable(job.name), kLongestName), job.user);
  if (job.phase == JobPhase::Pending)
    return who + " pends" + (job.reason.empty() ? "" : ": " + job.reason);
  if (job.phase != JobPhase::Running || job.shares.empty())
    return who + " " + fate_text(cluster_, job);
  NodeShare total;
  std::vector<NodeId> nodes;
  Count gpus = 0;
  for (const NodeShare& share : job.shares) {
    nodes.push_back(share.node);
    total.cpus += share.cpus;
    total.memory += share.memory;
    gpus += gpu_count(share.gres);
  }
  if (gpus > 0) total.gres.push_back({"gpu", "", gpus});
  const std::string amounts = amounts_text(total.cpus, total.memory, total.gres);
  const bool ends = job.end != kNever && job.request.time.value_or(0) < kUnlimited;
  return fmt::format("{} {} {}{}", who, amounts.empty() ? "runs on" : "holds " + amounts + " on",
                     some_nodes(cluster_.site, nodes),
                     ends ? " until " + time_of(cluster_.state, job.end) : "");
}

void Sheet::add_jobs(std::string_view label, const std::vector<JobId>& jobs) {
  std::vector<std::string> lines;
  for (std::size_t index = 0; index < std::min(jobs.size(), kMostJobs); ++index)
    lines.push_back(job_line(cluster_.state.jobs[jobs[index]]));
  if (jobs.size() > kMostJobs) lines.push_back(fmt::format("and {} more", jobs.size() - kMostJobs));
  add_each(label, lines);
}

void Sheet::add_causes(const JobAnswer& answer) {
  const std::vector<Hindrance>& hindrances = answer.prospects.hindrances;
  if (!hindrances.empty()) {
    std::vector<std::string> places;
    for (const Origin& origin : hindrances.front().settings)
      places.push_back(fmt::format("{} at {}:{}", origin->setting, origin->file, origin->line));
    add_each("setting", places);
  }
  add_jobs("in the way", blockers_of(answer.prospects));
  for (std::size_t index = 1; index < hindrances.size(); ++index)
    add("also", cause_text(cluster_, answer, hindrances[index]));
  add_queue(answer);
}

void Sheet::add_queue(const JobAnswer& answer) {
  const Prospects& prospects = answer.prospects;
  if (prospects.position == 0 || prospects.hindrances.empty() ||
      prospects.hindrances.front().kind < Hindrance::Kind::Limit ||
      cluster_.state.lacks(Unseen::Topic::Jobs)) {
    return;
  }
  std::string words = fmt::format("number {} of {}", prospects.position, prospects.queue_length);
  if (const std::optional<Plan>& plan = prospects.plan; plan && !plan->nodes.empty()) {
    words +=
        fmt::format("; backfill reserves {} for it from {}", some_nodes(cluster_.site, plan->nodes),
                    time_of(cluster_.state, plan->start));
  } else if (plan) {
    words += "; backfill reserves nothing for it";
    if (!plan->rule.empty()) words += ": " + obstacle_words(*plan);
  }
  add("queue", words);
}

void Sheet::add_suggestions(const JobAnswer& answer) {
  const Prospects& prospects = answer.prospects;
  std::vector<std::string> lines;
  const auto where = [&](const Start& start) {
    return "on " + some_nodes(cluster_.site, start.nodes) +
           (start.victims.empty() ? ""
                                  : ", by preempting " + some_jobs(cluster_.state, start.victims));
  };
  for (const Suggestion& suggestion : answer.suggestions) {
    lines.push_back(fmt::format("{}with {}, {}", lines.empty() ? "" : "or ",
                                listed(suggestion.changes), where(suggestion.start)));
  }
  if (answer.tried_changes && lines.empty())
    lines.emplace_back(
        "none of the smaller or shorter requests tried would, nor another partition, QOS or "
        "account");
  if (prospects.start && prospects.start->at == 0 && prospects.hindrances.size() == 1 &&
      prospects.hindrances.front().defers())
    lines.push_back("but for that it would start now, " + where(*prospects.start));
  add_each("start now", lines);
}

void Sheet::add_source() {
  const LiveState& state = cluster_.state;
  const Site& site = cluster_.site;
  std::vector<std::string> files = site.files;
  for (const std::string& file : state.files) {
    if (std::count(files.begin(), files.end(), file) == 0) files.push_back(file);
  }
  const std::string words =
      fmt::format("Slurm {}{}; read {}", to_string(site.release),
                  !has_moment(state) ? "" : " at " + date_of(state, 0), listed(files, 2));
  text += "\n";
  for (const std::string& line : wrap(printable(words), kPageWidth))
    text += style_.paint(Ink::Dim, line) + "\n";
}

}  // namespace sverify
