#pragma once

#include <map>
#include <string>
#include <vector>

// The folders of examples/ that have a README.md.
namespace sverify {

struct Lesson {
  std::string name;
  std::string title;
  std::string question;             // Markdown: the README up to its first section
  std::string command;              // that answers it, run in the lesson's folder
  std::vector<std::string> topics;  // the ids for `sverify explain` on its "Topics:" line
  std::map<std::string, std::string_view> files;
};

// In the order in which docs/teaching.md first links to them; the others last.
const std::vector<Lesson>& lessons();

}  // namespace sverify
