#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "cli/commands.h"
#include "formats/spelling.h"
#include "formats/strings.h"
#include "formats/text_file.h"
#include "report/glossary.h"
#include "report/lessons.h"

namespace sverify {
namespace {

namespace fs = std::filesystem;

std::string list_of_lessons() {
  std::size_t width = 0;
  for (const Lesson& lesson : lessons()) width = std::max(width, lesson.name.size());
  std::string text = "sverify example NAME copies a lesson to a folder of that name:\n\n";
  for (const Lesson& lesson : lessons())
    text += "  " + pad(lesson.name, width + 2) + lesson.title + "\n";
  return text;
}

const Lesson& find_lesson(const std::string& name) {
  std::vector<std::string> names;
  for (const Lesson& lesson : lessons()) {
    if (same_word(lesson.name, name)) return lesson;
    names.push_back(lesson.name);
  }
  const std::string nearest = nearest_spelling(name, names);
  throw InputError("", 0, fmt::format("'{}' is not a lesson", name),
                   nearest.empty() ? "`sverify example` lists them"
                                   : fmt::format("did you mean `{}`?", nearest));
}

// Writes nothing unless every file is new, or is there already and unchanged.
void copy_lesson(const Lesson& lesson, const fs::path& folder) {
  std::error_code error;
  for (const auto& [name, text] : lesson.files) {
    const fs::path path = folder / name;
    if (fs::exists(fs::symlink_status(path, error)) && read_text_file(path).bytes != text) {
      throw InputError(path, 0, "exists already, and would be overwritten",
                       fmt::format("name a new folder: sverify example {} DIR", lesson.name));
    }
  }
  for (const auto& [name, text] : lesson.files) {
    fs::create_directories((folder / name).parent_path(), error);
    if (error)
      throw InputError(folder, 0, "cannot make the folder: " + error.message(), "name another");
    write_text_file(folder / name, text);
  }
}

int run(const Arguments& arguments) {
  if (arguments.operands.empty()) {
    emit(list_of_lessons(), arguments);
    return kPassed;
  }
  const Lesson& lesson = find_lesson(arguments.operands[0]);
  const std::string folder = arguments.operands.size() > 1 ? arguments.operands[1] : lesson.name;
  copy_lesson(lesson, folder);
  const Style style{wants_colour(arguments)};
  const std::string command =
      fmt::format("cd {} && {}", printable(shell_word(folder)), lesson.command);
  emit(fmt::format("{}\n\n{}\nFind out:\n    {}\n\nREADME.md there has the answer, and a setting "
                   "to change.\n",
                   style.paint(Ink::Bold, lesson.title), plain_text(lesson.question, style),
                   style.paint(Ink::Cyan, command)),
       arguments);
  return kPassed;
}

}  // namespace

Subcommand example_command() {
  return {.name = "example",
          .operands = "[NAME [DIR]]",
          .summary = "list the lessons on scheduling, or copy one out",
          .max_operands = 2,
          .run = run,
          .formats = {},
          .details =
              "A lesson is a small site, a trace and a question. It is copied to DIR, by default a "
              "folder of its name. No file is overwritten.",
          .examples = {"example", "example backfill"},
          .reads_site = false};
}

}  // namespace sverify
