#include "formats/accounting/commands.h"

#include <fmt/core.h>

#include "formats/accounting/keys.h"
#include "formats/strings.h"

namespace sverify::accounting {
namespace {

bool is_other_entity(std::string_view word) {
  return abbreviates(word, "coordinators", 2) || abbreviates(word, "resources", 3) ||
         abbreviates(word, "federation", 3) || is_one_of(word, {"job", "tres", "wckey"});
}

Field field_of(const std::string& word) {
  const std::size_t equals = word.find('=');
  // Quotes that the shell let through are sacctmgr's to remove.
  const std::string_view value = std::string_view(word).substr(equals + 1);
  const bool is_quoted =
      value.size() > 1 && value.front() == value.back() && value.find_first_of("'\"") == 0;
  Field field{.value = std::string(is_quoted ? value.substr(1, value.size() - 2) : value)};
  if (equals == std::string::npos) return field;
  field.key = equals == 0 ? "=" : word.substr(0, equals);
  if (field.key.size() > 1 && (field.key.back() == '+' || field.key.back() == '-')) {
    field.sign = field.key.back();
    field.key.pop_back();
  }
  return field;
}

}  // namespace

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::any_of(words.begin(), words.end(),
                     [&](auto other) { return same_word(word, other); });
}

std::optional<Command::Verb> verb_of(std::string_view word) {
  if (same_word(word, "add") || abbreviates(word, "create", 3)) return Command::Verb::Add;
  if (abbreviates(word, "modify", 1) || abbreviates(word, "update", 1))
    return Command::Verb::Modify;
  if (abbreviates(word, "delete", 3) || abbreviates(word, "remove", 3))
    return Command::Verb::Delete;
  if (same_word(word, "load")) return Command::Verb::Load;
  return std::nullopt;
}

bool only_reads(std::string_view word) {
  return abbreviates(word, "show", 3) || abbreviates(word, "list", 3) ||
         is_one_of(word, {"dump", "help", "version", "ping", "archive", "clear", "reconfigure",
                          "rollup", "shutdown", "exit", "quit", "verbose", "quiet"});
}

std::optional<Entity> entity_of(std::string_view word) {
  if (abbreviates(word, "accounts", 1) || same_word(word, "acct")) return Entity::Account;
  if (abbreviates(word, "users", 1)) return Entity::User;
  if (abbreviates(word, "qos", 1)) return Entity::Qos;
  if (abbreviates(word, "clusters", 2)) return Entity::Cluster;
  return std::nullopt;
}

bool is_sacctmgr(std::string_view word) {
  return is_one_of(word.substr(word.find_last_of('/') + 1), {"sacctmgr", "sacctmgr:"});
}

bool is_option(std::string_view word) { return word.starts_with('-'); }

bool starts_command(std::span<const std::string_view> words) {
  while (!words.empty() && is_option(words.front())) words = words.subspan(1);
  if (words.size() < 2 || !verb_of(words[0])) return false;
  if (verb_of(words[0]) != Command::Verb::Load)
    return entity_of(words[1]) || is_other_entity(words[1]);
  return words.size() == 2 || words[2] == "clean" ||
         words[2].find_first_of("=#") != std::string_view::npos;
}

bool is_bare(std::string_view line) {
  constexpr std::size_t kEnoughBytes = 512;
  return starts_command(words_in(trim(line).substr(0, kEnoughBytes)));
}

std::optional<Command> parse_command(NameList words, const Place& at, Problems& problems) {
  std::erase_if(words, is_option);
  if (words.empty() || only_reads(words[0])) return std::nullopt;
  const std::optional<Command::Verb> verb = verb_of(words[0]);
  if (!verb || words.size() < 2) {
    problems.error(at, fmt::format("`{}` is not a sacctmgr command", at.text),
                   "start it with add, modify, delete or load, or with # for a comment");
    return std::nullopt;
  }
  Command command{.verb = *verb, .at = at};
  const bool loads = verb == Command::Verb::Load;
  if (const std::optional<Entity> entity = entity_of(words[1]); entity || loads) {
    command.entity = entity.value_or(Entity::Cluster);
  } else {
    if (!is_other_entity(words[1])) {
      problems.error(at, fmt::format("sacctmgr has no '{}'", excerpt(words[1])),
                     "write account, user, qos or cluster");
    }
    return std::nullopt;
  }
  bool sets = false;
  for (std::size_t index = loads ? 1 : 2; index < words.size(); ++index) {
    if (same_word(words[index], "set"))
      sets = verb == Command::Verb::Modify;
    else if (same_word(words[index], "where"))
      sets = false;
    else
      (sets ? command.set : command.where).push_back(field_of(words[index]));
  }
  return command;
}

}  // namespace sverify::accounting
