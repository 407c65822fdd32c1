#pragma once

#include <string>
#include <vector>

#include "model/site.h"
#include "model/timeline.h"

// What `holds_at_most` and `keeps_free` count.
namespace sverify::promises {

struct Resource {
  enum class Kind { Cpus, Memory, Nodes, Gres, Jobs, Submitted, Time };

  // As Amount::resource.
  explicit Resource(const std::string& text);

  bool is_physical() const { return kind <= Kind::Gres; }
  // What one node has. Each job takes at least one CPU.
  Count on(const NodeClass& node) const;
  Count in(const NodeShare& share) const;
  // Of the nodes that are in service.
  Count total(const Site& site, const std::vector<NodeClassId>& classes) const;
  // "4 GPUs"
  std::string words(Count amount) const;

  Kind kind = Kind::Gres;
  std::string tres;  // without a type, which a request need not name (LIM-5)
  std::string gres;
  std::string type;
};

// Ascending.
std::vector<NodeClassId> classes_of(const Site& site, const NameList& partitions);

}  // namespace sverify::promises
