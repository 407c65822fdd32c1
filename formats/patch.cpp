#include "formats/patch.h"

#include <fmt/core.h>

#include <algorithm>
#include <dtl/dtl.hpp>
#include <nlohmann/json.hpp>
#include <vector>

namespace sverify {
namespace {

// Each keeps its line end, so that a patch does too.
std::vector<std::string_view> whole_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

using Step = std::pair<std::string_view, dtl::elemInfo>;

std::string hunk(const std::vector<Step>& steps, std::size_t begin, std::size_t end, int& old_line,
                 int& new_line) {
  std::string body;
  int old_count = 0;
  int new_count = 0;
  for (std::size_t index = begin; index < end; ++index) {
    const auto& [line, info] = steps[index];
    old_count += info.type != dtl::SES_ADD ? 1 : 0;
    new_count += info.type != dtl::SES_DELETE ? 1 : 0;
    body += info.type == dtl::SES_ADD ? '+' : info.type == dtl::SES_DELETE ? '-' : ' ';
    body += line;
    if (!line.ends_with('\n')) body += "\n\\ No newline at end of file\n";
  }
  const std::string header = fmt::format("@@ -{},{} +{},{} @@\n", old_line + std::min(old_count, 1),
                                         old_count, new_line + std::min(new_count, 1), new_count);
  old_line += old_count;
  new_line += new_count;
  return header + body;
}

// Reports spell out control characters and replace what is not UTF-8, such as a Latin-1 comment.
bool survives_a_report(std::string_view line) {
  using Errors = nlohmann::json::error_handler_t;
  const nlohmann::json text = line;
  const auto is_control = [](unsigned char byte) {
    return byte < ' ' && byte != '\t' && byte != '\r' && byte != '\n';
  };
  return std::ranges::none_of(line, is_control) &&
         text.dump(-1, ' ', false, Errors::ignore) == text.dump(-1, ' ', false, Errors::replace);
}

// Three lines, or as many as leave out every line that would no longer match.
std::size_t context_for(const std::vector<Step>& steps) {
  std::size_t context = 3;
  for (std::size_t at = 0; at < steps.size(); ++at) {
    if (steps[at].second.type == dtl::SES_COMMON) continue;
    const auto is_fit = [&](std::size_t index) {
      return index >= steps.size() || steps[index].second.type != dtl::SES_COMMON ||
             survives_a_report(steps[index].first);
    };
    for (std::size_t distance = 1; distance <= context; ++distance) {
      if (!is_fit(at + distance) || (distance <= at && !is_fit(at - distance)))
        context = distance - 1;
    }
  }
  return context;
}

}  // namespace

// dtl's own printer knows nothing of line ends, so only its edit script is used.
std::string unified_diff(const std::string& name, std::string_view before, std::string_view after) {
  if (before == after) return {};
  dtl::Diff<std::string_view> diff(whole_lines(before), whole_lines(after));
  diff.compose();
  const std::vector<Step> steps = diff.getSes().getSequence();
  const std::size_t context = context_for(steps);
  const auto changed = [&](std::size_t index) {
    return steps[index].second.type != dtl::SES_COMMON;
  };

  const char* const name_end = name.find(' ') == std::string::npos ? "" : "\t";
  std::string patch = fmt::format("--- a/{0}{1}\n+++ b/{0}{1}\n", name, name_end);
  int old_line = 0;
  int new_line = 0;
  for (std::size_t at = 0, done = 0; at < steps.size(); ++at) {
    if (!changed(at)) continue;
    const std::size_t begin = at - std::min(at, context);
    for (std::size_t next = at; next < steps.size() && next <= at + 2 * context + 1; ++next) {
      if (changed(next)) at = next;
    }
    old_line += static_cast<int>(begin - done);
    new_line += static_cast<int>(begin - done);
    done = std::min(at + context + 1, steps.size());
    patch += hunk(steps, begin, done, old_line, new_line);
  }
  return patch;
}

}  // namespace sverify
