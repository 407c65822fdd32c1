#include "report/lessons.h"

#include <algorithm>

#include "formats/strings.h"
#include "report/embedded.h"

namespace sverify {
namespace {

constexpr std::string_view kFolder = "examples/";
constexpr std::string_view kReadme = "/README.md";

// What follows `start`, up to `end`.
std::string_view between(std::string_view text, std::string_view start, std::string_view end) {
  const std::size_t at = text.find(start);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + start.size());
  return text.substr(0, text.find(end));
}

Lesson read_lesson(const std::string& name, std::string_view readme) {
  Lesson lesson{name, std::string(between(readme, "# ", "\n")),
                std::string(between(readme, "\n", "\n## ")),
                std::string(between(readme, "\n$ ", "\n"))};
  const std::vector<std::string_view> pieces = split(between(readme, "\nTopics:", "\n\n"), '`');
  for (std::size_t index = 1; index < pieces.size(); index += 2)
    lesson.topics.emplace_back(pieces[index]);
  const std::string folder = std::string(kFolder) + name + "/";
  for (const auto& [path, text] : embedded_files()) {
    if (path.starts_with(folder)) lesson.files.emplace(path.substr(folder.size()), text);
  }
  return lesson;
}

}  // namespace

const std::vector<Lesson>& lessons() {
  static const std::vector<Lesson> all = [] {
    std::vector<Lesson> found;
    for (const auto& [path, text] : embedded_files()) {
      const std::string name(between(path, kFolder, "/"));
      if (path == std::string(kFolder) + name + std::string(kReadme))
        found.push_back(read_lesson(name, text));
    }
    const std::string_view guide = embedded_files().at("docs/teaching.md");
    std::ranges::stable_sort(found, {}, [&](const Lesson& lesson) {
      return guide.find(std::string(kFolder) + lesson.name + std::string(kReadme));
    });
    return found;
  }();
  return all;
}

}  // namespace sverify
