#include "formats/moab/qmgr.h"

#include "formats/moab/values.h"

namespace sverify::moab {
namespace {

using Text = std::string_view;

// The words before any `=`, if they start as a command does.
std::vector<std::string> command_words(Text line) {
  std::vector<std::string> words = pieces(line.substr(0, line.find('=')), " \t");
  if (words.size() < 2) return {};
  words[0] = lower(words[0]);
  words[1] = lower(words[1]);
  const bool has_verb = words[0] == "create" || words[0] == "set" || words[0] == "unset";
  const bool has_object = words[1] == "queue" || words[1] == "server" || words[1] == "node";
  return has_verb && has_object ? words : std::vector<std::string>{};
}

}  // namespace

bool is_prompt(Text line) {
  const std::size_t mark = line.find_first_of("$#%>");
  return mark != Text::npos && (mark + 1 == line.size() || line[mark + 1] == ' ') &&
         line.substr(0, mark).find('=') == Text::npos &&
         (line[mark] != '#' || line.substr(0, mark).find('@') != Text::npos);
}

bool holds_queues(const TextFile& file) {
  return std::ranges::any_of(lines_of(file), [](Text line) {
    const std::vector<std::string> words = command_words(line);
    return !words.empty() && words[1] != "node";
  });
}

std::vector<QmgrCommand> parse_qmgr(const TextFile& file, conf::Problems& problems) {
  using enum QmgrCommand::Verb;
  std::vector<QmgrCommand> commands;
  int number = 0;
  for (const Text whole : lines_of(file)) {
    ++number;
    const Text line = trim(whole.substr(0, whole.find('#')));
    const std::vector<std::string> words = command_words(line);
    if (line.empty() || (words.empty() ? commands.empty() || is_prompt(whole) : words[1] == "node"))
      continue;
    QmgrCommand command{.attribute = pair_at(file, number, line, "", "")};
    const std::size_t key = !words.empty() && words[1] == "queue" ? 3 : 2;
    const std::size_t equals = line.find('=');
    const bool adds = equals != Text::npos && equals > 0 && line[equals - 1] == '+';
    const bool creates = !words.empty() && words[0] == "create";
    const std::size_t count =
        words.size() - (adds && !words.empty() && words.back() == "+" ? 1 : 0);
    if (words.empty() || count != (creates ? key : key + 1) ||
        (words[0] == "set") != (equals != Text::npos) || (key == 3 && !Name::read(words[2]))) {
      problems.error(command.attribute, "cannot read '" + conf::excerpt(line) + "'",
                     "write `create queue NAME` or `set queue NAME ATTRIBUTE = VALUE`");
      continue;
    }
    if (key == 3) command.queue = words[2];
    if (!creates) {
      command.verb = words[0] == "unset" ? Unset : adds ? Add : Set;
      command.attribute.key = lower(words[key]);
      if (command.attribute.key.ends_with('+')) command.attribute.key.pop_back();
    }
    if (equals != Text::npos) {
      const Text value = trim(line.substr(equals + 1));
      command.attribute.value = value;
      command.attribute.value_begin = command.attribute.end - value.size();
      std::erase(command.attribute.value, '"');
    }
    commands.push_back(std::move(command));
  }
  return commands;
}

}  // namespace sverify::moab
