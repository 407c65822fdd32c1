#pragma once

#include <string>
#include <vector>

#include "formats/conf/folder.h"
#include "formats/conf/problems.h"

// The syntax of moab.cfg and maui.cfg.
namespace sverify::moab {

using conf::Pair;

// `NAME[index] word...`, with its continuations.
struct Line {
  std::string name;           // upper case
  std::string index;          // DEFAULT, whatever its case
  std::string written_index;  // a queue or a QOS may be named `default`
  Pair whole;                 // its key is `NAME[index]`, and its value is all the words
  std::vector<Pair> words;    // ATTR=value with ATTR in upper case, or a value without a key
};

struct Configuration {
  std::vector<const TextFile*> files;
  std::vector<Line> lines;  // an included file's come at the end
};

Configuration parse_configuration(const TextFile& main, conf::Folder& folder,
                                  conf::Problems& problems);

std::string upper(std::string_view text);
// The non-empty pieces between any of the separators.
std::vector<std::string> pieces(std::string_view text, std::string_view separators = " \t");
// A pair that stands for `part`, a view into the file's bytes.
Pair pair_at(const TextFile& file, int line, std::string_view part, std::string key,
             std::string value);

}  // namespace sverify::moab
