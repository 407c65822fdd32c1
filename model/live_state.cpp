#include "model/live_state.h"

#include <algorithm>
#include <charconv>

namespace sverify {
namespace {

std::optional<Count> whole_number(std::string_view text) {
  Count number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

}  // namespace

bool LiveNode::is(std::string_view flag) const {
  return std::find(flags.begin(), flags.end(), flag) != flags.end();
}

bool LiveState::lacks(Unseen::Topic topic) const {
  return std::any_of(unseen.begin(), unseen.end(),
                     [&](const Unseen& entry) { return entry.topic == topic; });
}

int LiveState::find_job(std::string_view id) const {
  const auto first = [&](const auto& matches) {
    const auto found = std::find_if(jobs.begin(), jobs.end(), matches);
    return found == jobs.end() ? kNone : static_cast<int>(found - jobs.begin());
  };
  const std::size_t mark = id.find('_');
  const std::optional<Count> number = whole_number(id.substr(0, mark));
  int found = first([&](const LiveJob& job) { return job.label == id; });
  if (found != kNone || !number || *number <= 0) return found;
  if (mark != std::string_view::npos) {
    const std::optional<Count> task = whole_number(id.substr(mark + 1));
    return first([&](const LiveJob& job) {
      const std::vector<Count>& tasks = job.request.array;
      return job.array_id == number && std::find(tasks.begin(), tasks.end(), task) != tasks.end();
    });
  }
  found = first(
      [&](const LiveJob& job) { return job.array_id == number && job.phase == JobPhase::Pending; });
  if (found == kNone) found = first([&](const LiveJob& job) { return job.id == number; });
  if (found != kNone) return found;
  return first([&](const LiveJob& job) { return job.array_id == number || job.het_id == number; });
}

}  // namespace sverify
