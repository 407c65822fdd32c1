#pragma once

#include <span>

#include "formats/accounting/records.h"

// The words of one sacctmgr command (CMD-1).
namespace sverify::accounting {

// In any letter case.
bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words);
bool is_sacctmgr(std::string_view word);
bool is_option(std::string_view word);
std::optional<Command::Verb> verb_of(std::string_view word);
// A verb that changes no setting, such as `show`.
bool only_reads(std::string_view word);
std::optional<Entity> entity_of(std::string_view word);
// Whether the words, after the program's name, begin a command that changes something.
bool starts_command(std::span<const std::string_view> words);
// A command without the program's name.
bool is_bare(std::string_view line);
// None for a command that changes no setting, and for a bad one, which is reported.
std::optional<Command> parse_command(NameList words, const Place& at, Problems& problems);

}  // namespace sverify::accounting
