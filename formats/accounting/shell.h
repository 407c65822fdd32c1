#pragma once

#include <map>

#include "formats/accounting/records.h"

// Enough of the shell's grammar to find sacctmgr in a script. Nothing is ever run.
namespace sverify::accounting {

// One simple command, with its words as written.
struct Statement {
  Place at;
  NameList words;
  std::string_view after;  // the operator before it: "&&", "||", "|" or nothing
  bool bare = false;       // a line as sacctmgr reads it from its input, where nothing expands
  bool in_subshell = false;
  std::vector<Statement> input;  // the lines of a here-document
};

using Variables = std::map<std::string, std::string>;

// `is_bare` tells the lines that are sacctmgr's own from the shell's.
std::vector<Statement> read_statements(const TextFile& file, const Lines& lines,
                                       bool (*is_bare)(std::string_view), Problems& problems);
// The words that one word stands for; none if only running the script would tell.
std::optional<NameList> expand(std::string_view word, const Variables& variables,
                               bool splits = true);
// Only takes the quotes off.
std::string unquoted(std::string_view word);

}  // namespace sverify::accounting
