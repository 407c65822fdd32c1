#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/moab/keys.h"
#include "formats/moab/lines.h"
#include "model/site.h"

// What the readers of a Moab site's files share.
namespace sverify::moab {

// The nodes that a class may use: those that are in `hosts`, if it is set, and have the features.
struct ClassNodes {
  std::optional<Pair> hosts;
  Setting<NameList> features{};
};

struct Reading {
  Site site;
  MoabSettings settings;
  conf::Problems problems{false};
  std::map<std::string, ClassNodes> class_nodes;

  // `refuses`: it could keep a trace's jobs from being submitted as they are.
  void leave_out(const Pair& at, std::string_view effect, bool refuses = false) {
    site.not_modelled.push_back({*at.origin(), std::string(effect), refuses});
  }

  // A limit on active jobs, or an override of one: nothing about limits is then proved.
  void leave_out_limit(const Pair& at, std::string_view effect, bool refuses = false) {
    leave_out(at, effect, refuses);
    if (!settings.other_limit) settings.other_limit = at.origin();
  }

  // Names ignore case, and values do not.
  void note_case(const Pair& at, std::string_view written, std::string_view word) {
    if (written != word)
      leave_out(at, "a value in lower case may be ignored; read as " + std::string(word));
  }

  // A text that is not of its kind is an error.
  template <class Kind>
  auto value(const Pair& at, const Kind& kind, std::string_view text) {
    auto result = kind.read(text);
    if (!result) {
      problems.error(
          at,
          conf::excerpt(at.key) +
              (text.empty() ? " has no value" : " cannot be '" + conf::excerpt(text) + "'"),
          "write " + kind.expected());
    } else if constexpr (requires { kind.find(text); }) {
      const auto& word = *kind.find(text);
      if (!word.caveat.empty()) leave_out(at, word.caveat);
      note_case(at, text, word.text);
    }
    return result;
  }

  template <class T, class Kind>
  void set(Setting<T>& setting, const Pair& at, const Kind& kind) {
    if (auto result = value(at, kind, at.value)) setting = {std::move(*result), at.origin()};
  }

  // Made if there is none yet.
  MoabCredential& credential(CredentialKind kind, const std::string& name, const Pair& at);

 private:
  std::map<std::pair<CredentialKind, std::string>, std::size_t> places_;
};

// The keys of the whole cluster, and what is not modelled.
void read_keys(const std::vector<Line>& lines, Reading& reading);
// USERCFG and its kin. Classes get their bounds, so read_queues comes first.
void read_credentials(const std::vector<Line>& lines, Reading& reading);
// Throws InputError if the weights multiply to more than can be counted.
void check_priority_scale(const Reading& reading);
void set_throttle(MoabCredential& credential, Throttle throttle);
// Lists a line that the model leaves out, unless it has no bearing on scheduling.
void consider_unmodelled(const Line& line, Reading& reading);
void consider_unmodelled(const Pair& attribute, CredentialKind kind, Reading& reading);

// `qmgr -c 'print server'`: makes the site's partitions.
void read_queues(const std::vector<const TextFile*>& files, Reading& reading);

enum class NodeList { None, NodesFile, Pbsnodes };
NodeList node_list_in(const TextFile& file);
// Comes last: it gives each partition its nodes.
void read_nodes(const TextFile& file, const std::vector<Line>& lines, Reading& reading);

}  // namespace sverify::moab
