#include "report/queue_report.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/conf/case_files.h"
#include "report/check_json.h"
#include "report/markdown.h"
#include "report/queue_json.h"
#include "report/wording.h"

namespace sverify {
namespace {

using Kind = JobEffect::Kind;

constexpr Count kMostOfAKind = 10;
constexpr std::size_t kLongestName = 24;
constexpr struct {
  Kind kind;
  const char* key;
  const char* words;
} kKinds[] = {{Kind::Stranded, "stranded", "stranded"},
              {Kind::Exposed, "exposed", "exposed to preemption"},
              {Kind::Reordered, "reordered", "reordered"}};

// Printable, one for each item of a list.
std::vector<std::string> items_of(const QueueEffects& queue, bool all) {
  std::vector<std::string> items;
  for (const auto& [kind, key, words] : kKinds) {
    Count count = 0;
    for (const JobEffect& effect : queue.effects) {
      if (effect.kind != kind || (++count > kMostOfAKind && !all)) continue;
      items.push_back(
          printable(effect_sentence(effect)) +
          (effect.locations.empty() ? "" : " (" + place_of(effect.locations.front()) + ")"));
    }
    if (count > kMostOfAKind && !all)
      items.push_back(fmt::format("and {} more {} (--verbose)", count - kMostOfAKind, words));
  }
  for (const Unseen& entry : queue.unseen)
    items.push_back(printable(fmt::format("not known: {}; {}", entry.what, entry.why)));
  return items;
}

}  // namespace

std::string queue_heading(const QueueEffects& queue) {
  std::vector<std::string> counts;
  for (const auto& [kind, key, words] : kKinds) {
    const Count count = std::ranges::count(queue.effects, kind, &JobEffect::kind);
    if (count > 0) counts.push_back(fmt::format("{} {}", count, words));
  }
  return fmt::format("In the snapshot's queue ({} running, {} pending): {}", queue.running,
                     queue.pending, counts.empty() ? "no job is affected" : join(counts, ", "));
}

std::string effect_sentence(const JobEffect& effect) {
  return fmt::format("{}job {} ({}, {}) {}", effect.running ? "running " : "", effect.job,
                     shorten(printable(effect.name), kLongestName), effect.user, effect.message);
}

std::string queue_text(const QueueEffects& queue, const TextOptions& options) {
  std::string text = options.style.paint(Ink::Bold, queue_heading(queue)) + "\n";
  for (const std::string& item : items_of(queue, options.verbose))
    text += "  - " + join(wrap(item, kColumns - 4), "\n    ") + "\n";
  return text;
}

std::string queue_markdown(const QueueEffects& queue) {
  std::string text = "\n### " + queue_heading(queue) + "\n\n";
  for (const std::string& item : items_of(queue, false)) text += "- " + markdown_text(item) + "\n";
  return text;
}

Json to_json(const QueueEffects& queue) {
  Json json = {{"taken", conf::moment_text(queue.taken)},
               {"running", queue.running},
               {"pending", queue.pending}};
  for (const auto& [kind, key, words] : kKinds) {
    Json& list = json[key] = Json::array();
    for (const JobEffect& effect : queue.effects) {
      if (effect.kind != kind) continue;
      list.push_back({{"job", effect.job},
                      {"name", effect.name},
                      {"user", effect.user},
                      {"running", effect.running},
                      {"message", effect_sentence(effect)},
                      {"locations", to_json(effect.locations)}});
      if (kind == Kind::Reordered)
        list.back().update(
            {{"place_before", effect.place_before}, {"place_after", effect.place_after}});
    }
  }
  json["unknown"] = Json::array();
  for (const Unseen& entry : queue.unseen)
    json["unknown"].push_back({{"what", entry.what}, {"why", entry.why}});
  return json;
}

}  // namespace sverify
