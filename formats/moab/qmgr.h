#pragma once

#include <string>
#include <vector>

#include "formats/moab/lines.h"

// The syntax of what `qmgr -c 'print server'` prints.
namespace sverify::moab {

struct QmgrCommand {
  enum class Verb { Create, Set, Add, Unset };
  Verb verb = Verb::Create;
  std::string queue;  // empty for the server
  Pair attribute;     // its key is in lower case; it begins where the line does
};

bool holds_queues(const TextFile& file);
// Commands on nodes are passed over.
std::vector<QmgrCommand> parse_qmgr(const TextFile& file, conf::Problems& problems);

// "[root@head ~]$ pbsnodes -a", left in saved output.
bool is_prompt(std::string_view line);

}  // namespace sverify::moab
