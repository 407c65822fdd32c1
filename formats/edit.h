#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/site.h"

namespace sverify {

// One change to a site's files, in the administrator's own terms.
struct Edit {
  enum class Scope {
    Global,     // key=value on its own line
    Option,     // an entry of the list that `target` names; an empty value is a bare flag
    Partition,  // made if `target` names none
    Node,       // the NodeName lines of the nodes in the hostlist `target`
    GresConf,   // the gres.conf lines of those nodes
    Qos,        // made if `target` names none; the key may end in + or -, as in Flags+
    Account,
    User,  // `target` is "user" or "user/account"
  };
  Scope scope = Scope::Global;
  std::string target;
  std::string key;
  std::optional<std::string> value;  // none removes the key; for a TRES limit, write "node=-1"

  bool operator==(const Edit&) const = default;
};

struct EditedSite {
  Site site;  // read again from the edited text, so what is verified is what is printed
  std::string
      patch;  // a unified diff for `patch -p1` in the site's folder; keeps comments and layout
  std::vector<std::string> commands;  // the sacctmgr commands that make the accounting edits
};

// Works on copies in memory. Throws InputError if the result is not a valid site.
EditedSite apply_edits(const Site& site, const std::vector<Edit>& edits);

// `--set`: "MaxTime=60" (every partition), "batch.MaxTime=60", "bf_window=20", "defer",
// "qos.normal.MaxWall=30", "account.lab.GrpTRES=node=4". Throws InputError.
std::vector<Edit> parse_setting(const Site& site, const std::string& text);

}  // namespace sverify
