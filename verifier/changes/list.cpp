#include "verifier/changes/list.h"

#include <fmt/format.h>

#include <algorithm>

#include "formats/trace_file.h"

namespace sverify {
namespace changes {
namespace {

constexpr std::size_t kMostOtherPartitions = 4;

std::size_t most_examples(ChangeList::Sort sort) {
  return sort <= ChangeList::NowRefused ? 8 : sort == ChangeList::NowRuns ? 4 : 3;
}

std::string also_in(const NameList& partitions) {
  if (partitions.size() < 2) return {};
  const std::size_t named = std::min(partitions.size() - 1, kMostOtherPartitions);
  const std::size_t rest = partitions.size() - 1 - named;
  return fmt::format("; likewise in {}{}", fmt::join(&partitions[1], &partitions[1] + named, ", "),
                     rest == 0 ? "" : fmt::format(" and {} more", rest));
}

}  // namespace

std::string ChangeList::command(const TraceJob& job) const {
  const std::string flags = to_flags(job.request);
  return fmt::format("`{}{}{}`{}", to_string(job.request.command), flags.empty() ? "" : " ", flags,
                     routes_.real_users ? " by " + job.user : "");
}

void ChangeList::add(Sort sort, const std::string& gist, const std::string& partition,
                     Change change) {
  std::vector<Example>& examples = examples_[sort];
  const auto same = std::ranges::find(examples, gist, &Example::gist);
  if (same == examples.end()) {
    examples.push_back({gist, {partition}, std::move(change)});
  } else if (std::ranges::count(same->partitions, partition) == 0) {
    same->partitions.push_back(partition);
  }
}

bool ChangeList::is_full(Sort sort) const {
  return examples_.contains(sort) && examples_.at(sort).size() > most_examples(sort);
}

std::vector<Change> ChangeList::all() const {
  std::vector<Change> result;
  for (const auto& [sort, examples] : examples_) {
    for (std::size_t index = 0; index < std::min(examples.size(), most_examples(sort)); ++index) {
      result.push_back(examples[index].change);
      result.back().message += also_in(examples[index].partitions);
    }
    if (is_full(sort)) result.back().message += " (and more like it)";
  }
  return result;
}

}  // namespace changes

std::vector<Change> changes_for_users(const Site& before, const Site& after) {
  // An example is not worth a long search: a question that takes more goes unanswered.
  Solver solver({.effort = 300'000});
  const changes::Routes routes(before, after);
  changes::ChangeList list(routes);
  compare_single_jobs(routes, solver, list);
  compare_pairs(routes, solver, list);
  return list.all();
}

}  // namespace sverify
