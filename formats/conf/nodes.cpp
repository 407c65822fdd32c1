#include "formats/conf/nodes.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "formats/conf/node_order.h"
#include "formats/conf/node_shape.h"
#include "formats/conf/values.h"
#include "formats/strings.h"
#include "model/hostlist.h"

namespace sverify::conf {
namespace {

using NodeSets = std::unordered_map<std::string, std::vector<NodeId>>;

// Something that sets some nodes apart from the other nodes of their line.
struct Mark {
  PartitionId partition = kNone;
  const StateChange* change = nullptr;
  const Statement* gres = nullptr;
};

// Nodes start in one group for each line, and every marked set splits the groups that it cuts. The
// work is the sum of the sets' sizes, however many classes result.
class Groups {
 public:
  Groups(std::vector<int> line_of, std::size_t lines)
      : group_of_(std::move(line_of)), groups_(lines) {}

  void split(const std::vector<NodeId>& nodes, Mark mark) {
    marks_.push_back(mark);
    const int id = static_cast<int>(marks_.size()) - 1;
    for (const NodeId node : nodes) {
      const int old = group_of_[node];
      if (groups_[old].child == kNone || groups_[groups_[old].child].mark != id) {
        groups_[old].child = static_cast<int>(groups_.size());
        groups_.push_back({old, id});
      }
      group_of_[node] = groups_[old].child;
    }
  }

  int of(NodeId node) const { return group_of_[node]; }
  std::size_t size() const { return groups_.size(); }

  // The group's line, and its marks in the order in which they were made.
  std::pair<int, std::vector<Mark>> history(int group) const {
    std::vector<Mark> marks;
    for (; groups_[group].parent != kNone; group = groups_[group].parent) {
      marks.push_back(marks_[groups_[group].mark]);
    }
    std::reverse(marks.begin(), marks.end());
    return {group, std::move(marks)};
  }

 private:
  struct Group {
    int parent = kNone;
    int mark = kNone;
    int child = kNone;  // the latest
  };
  std::vector<int> group_of_;
  std::vector<Group> groups_;
  std::vector<Mark> marks_;
};

// SYN-9
std::vector<Record> node_lines(const std::vector<Statement>& statements, Problems& problems) {
  std::vector<Record> lines;
  Record defaults;
  for (const Statement& line : statements) {
    if (line.scope != Scope::Node || line.head().known == nullptr) continue;
    if (line.sets_defaults()) {
      defaults.add(line);
    } else if (same_word(line.head().value, "ALL")) {
      problems.error(line.head(), "ALL is not a valid node name", "write DEFAULT, or the names");
    } else {
      lines.push_back(defaults);
      lines.back().add(line);
    }
  }
  return lines;
}

// Fills the table's names in slurmctld's order, and gives the line of each.
std::vector<int> name_nodes(const std::vector<Record>& lines, NodeTable& table,
                            Problems& problems) {
  std::vector<std::pair<std::string, int>> nodes;
  for (std::size_t line = 0; line < lines.size(); ++line) {
    for (std::string& name : expand_hostlist(lines[line].find("NodeName")->value).names) {
      nodes.emplace_back(std::move(name), line);
    }
  }
  const auto before = [](const auto& a, const auto& b) { return node_before(a.first, b.first); };
  if (!std::is_sorted(nodes.begin(), nodes.end(), before)) {
    std::stable_sort(nodes.begin(), nodes.end(), before);
  }
  std::vector<int> line_of;
  std::vector<bool> reported(lines.size());
  table.names.reserve(nodes.size());
  table.by_name.reserve(nodes.size());
  for (auto& [name, line] : nodes) {
    if (table.by_name.emplace(name, table.names.size()).second) {
      table.names.push_back(std::move(name));
      line_of.push_back(line);
    } else if (!reported[line]) {
      reported[line] = true;
      const Pair& earlier = *lines[line_of.back()].find("NodeName");
      problems.error(*lines[line].find("NodeName"),
                     fmt::format("node {} is already defined at {}:{}", excerpt(name),
                                 earlier.file->name, earlier.line),
                     "name each node once");
    }
  }
  return line_of;
}

void sort_unique(std::vector<NodeId>& nodes) {
  if (!std::is_sorted(nodes.begin(), nodes.end())) std::sort(nodes.begin(), nodes.end());
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
}

// SYN-12
std::vector<NodeId> resolve(const Pair& list, const Site& site, const NodeSets& sets,
                            std::vector<std::string>& unknown) {
  std::vector<NodeId> nodes;
  if (same_word(list.value, "ALL")) {
    nodes.resize(site.node_count());
    std::iota(nodes.begin(), nodes.end(), 0);
    return nodes;
  }
  const std::vector<std::string>& names = site.nodes->names;
  std::vector<const std::vector<NodeId>*> used;
  for (std::string& name : expand_hostlist(list.value).names) {
    // Lists mostly run in the table's order, which spares the look-up.
    const std::size_t next = nodes.empty() ? 0 : nodes.back() + 1;
    const NodeId node = next < names.size() && names[next] == name ? next : site.find_node(name);
    if (node != kNone) {
      nodes.push_back(node);
    } else if (const auto set = sets.find(name); set == sets.end()) {
      unknown.push_back(std::move(name));
    } else if (std::find(used.begin(), used.end(), &set->second) == used.end()) {
      used.push_back(&set->second);
      nodes.insert(nodes.end(), set->second.begin(), set->second.end());
    }
  }
  sort_unique(nodes);
  return nodes;
}

std::vector<NodeId> resolve_defined(const Pair& list, const Site& site, const NodeSets& sets,
                                    Problems& problems) {
  std::vector<std::string> unknown;
  std::vector<NodeId> nodes = resolve(list, site, sets, unknown);
  if (!unknown.empty()) {
    problems.error(list,
                   fmt::format("{} names {}, which no NodeName line defines", list.key,
                               excerpt(compress_hostlist(unknown))),
                   "define the nodes, or take them out of the list");
  }
  return nodes;
}

// Everything in which two classes can differ.
std::string signature(const NodeClass& node) {
  std::string text = fmt::format(
      "{} {} {} {} {} {} {} {} {} {} {} {}", *node.cpus, node.sockets, node.cores_per_socket,
      node.threads_per_core, *node.real_memory, *node.withheld_cores, *node.withheld_memory,
      *node.restricted_cores_per_gpu, node.tmp_disk, *node.weight, *node.available, node.future);
  for (const std::string& feature : *node.features) text.append("\nf").append(feature);
  for (const PartitionId partition : node.partitions) text += "\np" + std::to_string(partition);
  for (const Gres& gres : node.gres) {
    text += fmt::format("\ng{}:{}:{} {} {}", gres.name, gres.type, gres.count, gres.no_consume,
                        gres.is_explicit);
    for (const int core : *gres.cores) text += " " + std::to_string(core);
  }
  return text;
}

class NodeReader {
 public:
  NodeReader(const NodeInput& input, Site& site, Problems& problems)
      : input_(input),
        site_(site),
        problems_(problems),
        lines_(node_lines(input.statements, problems)),
        line_of_(name_nodes(lines_, *table_, problems)),
        groups_(line_of_, lines_.size()) {
    site.nodes = table_;
  }

  void read() {
    read_node_sets();
    mark_partitions();
    mark_states();
    mark_gres_lines();
    make_classes();
  }

 private:
  // ALL and a NodeSet are short to write, however many nodes they stand for.
  void charge(const Pair& list, std::size_t nodes) {
    listed_ += static_cast<Count>(nodes);
    if (listed_ <= kMaxListedNodes) return;
    problems_.give_up(list,
                      fmt::format("the host lists name more than {} nodes in all", kMaxListedNodes),
                      "check a part of the site");
  }

  std::vector<NodeId> members(const Pair& list) {
    std::vector<NodeId> nodes = resolve_defined(list, site_, sets_, problems_);
    charge(list, nodes.size());
    return nodes;
  }

  std::vector<NodeId> with_feature(const Pair& feature) {
    std::vector<bool> has_it;
    for (const Record& line : lines_) {
      const std::vector<std::string> features = features_of(line);
      has_it.push_back(std::binary_search(features.begin(), features.end(), feature.value));
    }
    charge(feature, line_of_.size());
    std::vector<NodeId> nodes;
    for (std::size_t node = 0; node < line_of_.size(); ++node) {
      if (has_it[line_of_[node]]) nodes.push_back(static_cast<NodeId>(node));
    }
    return nodes;
  }

  void read_node_sets() {
    for (const Statement& line : input_.statements) {
      if (line.scope != Scope::NodeSet) continue;
      if (site_.find_node(line.head().value) != kNone) {
        problems_.error(line.head(), quote(line.head()) + " has the name of a node", "rename it");
      }
      std::vector<NodeId> nodes;
      if (const Pair* feature = line.find("Feature")) nodes = with_feature(*feature);
      if (const Pair* list = line.find("Nodes")) {
        const std::vector<NodeId> listed = members(*list);
        nodes.insert(nodes.end(), listed.begin(), listed.end());
      }
      sets_.emplace(line.head().value, std::move(nodes));
    }
  }

  void mark_partitions() {
    for (std::size_t id = 0; id < input_.partition_nodes.size(); ++id) {
      const Pair* list = input_.partition_nodes[id];
      if (list != nullptr)
        groups_.split(members(*list), {.partition = static_cast<PartitionId>(id)});
    }
  }

  // Slurm passes over the names here that it does not know.
  std::vector<NodeId> known_members(const Pair& list) {
    std::vector<std::string> unknown;
    std::vector<NodeId> nodes = resolve(list, site_, {}, unknown);
    charge(list, nodes.size());
    if (!unknown.empty() && list.is("DownNodes")) {
      problems_.warn(list, "Slurm ignores the unknown nodes " + excerpt(compress_hostlist(unknown)),
                     "take them out of the list");
    }
    return nodes;
  }

  void mark_states() {
    for (const Statement& line : input_.statements) {
      if (line.scope == Scope::DownNodes && line.head().known != nullptr) {
        changes_.push_back({&line.head(), line.find("State")});
      }
    }
    changes_.insert(changes_.end(), input_.changes.begin(), input_.changes.end());
    for (const StateChange& change : changes_) {
      const Pair& list = *change.nodes;
      groups_.split(list.is("DownNodes") ? known_members(list) : members(list),
                    {.change = &change});
    }
  }

  void mark_gres_lines() {
    for (const Statement& line : input_.gres) {
      if (const Pair* list = line.find("NodeName")) {
        groups_.split(known_members(*list), {.gres = &line});
      } else {
        charge(line.head(), lines_.size());
        common_gres_.push_back(&line);
      }
    }
  }

  NodeClass class_of_group(int group) {
    const auto [line, marks] = groups_.history(group);
    NodeClass node = read_node_shape(lines_[line], site_, problems_);
    std::vector<const Statement*> gres = common_gres_;
    for (const Mark& mark : marks) {
      if (mark.partition != kNone) node.partitions.push_back(mark.partition);
      if (mark.gres != nullptr) gres.push_back(mark.gres);
      if (mark.change == nullptr) continue;
      node.available = mark.change->nodes->gives(false);
      if (mark.change->state != nullptr) apply_state(*mark.change->state, node, problems_);
    }
    apply_gres_lines(gres, node, problems_);
    return node;
  }

  void make_classes() {
    std::vector<NodeClassId> class_ids(groups_.size(), kNone);
    std::unordered_map<std::string, NodeClassId> by_signature;
    for (NodeId node = 0; node < site_.node_count(); ++node) {
      NodeClassId& id = class_ids[groups_.of(node)];
      if (id == kNone) {
        NodeClass draft = class_of_group(groups_.of(node));
        const auto [entry, fresh] =
            by_signature.emplace(signature(draft), site_.node_classes.size());
        id = entry->second;
        if (fresh) add_class(std::move(draft));
      }
      site_.node_classes[id].nodes.push_back(node);
      table_->class_of.push_back(id);
    }
  }

  void add_class(NodeClass node) {
    const auto id = static_cast<NodeClassId>(site_.node_classes.size());
    for (const PartitionId partition : node.partitions) {
      site_.partitions[partition].classes.value.push_back(id);
    }
    site_.node_classes.push_back(std::move(node));
  }

  const NodeInput& input_;
  Site& site_;
  Problems& problems_;
  std::shared_ptr<NodeTable> table_ = std::make_shared<NodeTable>();
  std::vector<Record> lines_;
  std::vector<int> line_of_;
  Groups groups_;
  NodeSets sets_;
  std::vector<StateChange> changes_;
  std::vector<const Statement*> common_gres_;
  Count listed_ = 0;
};

}  // namespace

void read_nodes(const NodeInput& input, Site& site, Problems& problems) {
  NodeReader(input, site, problems).read();
}

std::vector<NodeId> nodes_named(const Pair& list, const Site& site, Problems& problems) {
  return resolve_defined(list, site, {}, problems);
}

}  // namespace sverify::conf
