#include <fmt/core.h>
#include <regex.h>

#include <filesystem>
#include <numeric>
#include <utility>

#include "formats/moab/qmgr.h"
#include "formats/moab/reading.h"
#include "model/hostlist.h"

namespace sverify::moab {
namespace {

using conf::excerpt;
using Text = std::string_view;

constexpr Count kMaxTorqueNodes = 200'000;
constexpr Count kMaxMatches = 20'000'000;
constexpr Number kProcessors{1, 65'535};

struct Node {
  std::string name;
  NodeClass shape;
};

// "np = 8", as pbsnodes prints it.
std::optional<std::pair<std::string, Text>> attribute_in(Text line) {
  const std::size_t equals = line.find(" =");
  const Text key = trim(line.substr(0, equals));
  if (equals == Text::npos || !Name::read(key)) return std::nullopt;
  return std::pair{lower(key), trim(line.substr(equals + 2))};
}

class NodeReader {
 public:
  NodeReader(const TextFile& file, Reading& reading) : file_(file), reading_(reading) {}

  // "n01 np=8 gpus=2 bigmem"
  void read_nodes_file() {
    for (const Text whole : lines_of(file_)) {
      ++number_;
      const Text line = trim(whole.substr(0, whole.find('#')));
      if (line.empty() || is_prompt(whole)) continue;
      const std::vector<std::string> words = pieces(line);
      NodeClass shape{.origin = at(line, words[0]).origin()};
      for (std::size_t index = 1; index < words.size(); ++index) {
        const std::string& word = words[index];
        const std::size_t equals = word.find('=');
        const Pair pair = equals == Text::npos
                              ? at(line, "properties", word)
                              : at(line, lower(word.substr(0, equals)), word.substr(equals + 1));
        if (!set(pair, shape)) reading_.leave_out(pair, "it may change which jobs the node takes");
      }
      add(at(line, "the node's name", words[0]), shape);
    }
  }

  void read_pbsnodes() {
    std::optional<Pair> name;
    NodeClass shape;
    bool has_attributes = false;
    const auto close = [&] {
      if (!name || !has_attributes) return;  // a title
      if (!shape.cpus.is_set()) {
        reading_.problems.error(*name, excerpt(name->value) + " has no line `np = N`",
                                "save all that Torque's `pbsnodes -a` prints");
      }
      add(*name, shape);
    };
    for (const Text whole : lines_of(file_)) {
      ++number_;
      const Text line = trim(whole);
      if (line.empty() || line.starts_with('#')) continue;
      if (const auto attribute = attribute_in(line)) {
        const Pair pair = at(line, attribute->first, std::string(attribute->second));
        if (!name) reading_.problems.give_up(pair, "no node's name stands above this", "add it");
        has_attributes = true;
        set(pair, shape);
      } else if (!has_attributes || whole.front() > ' ') {  // else the rest of a wrapped line
        close();
        name = at(line, "the node's name", std::string(line));
        shape = {.origin = at(line, std::string(line)).origin()};
        has_attributes = false;
      }
    }
    close();
  }

  void add_features(const std::vector<Line>& lines) {
    for (const Line& line : lines) {
      for (const Pair& word : line.words) {
        if (line.name != "NODECFG" || !word.key.starts_with("FEATURES")) continue;
        const NameList features = reading_.value(word, Names{}, word.value).value_or(NameList{});
        for (const NodeId node : nodes_named(word, line.index == "DEFAULT" ? "ALL" : line.index)) {
          NameList& own = nodes_[node].shape.features.value;
          own.insert(own.end(), features.begin(), features.end());
        }
      }
    }
  }

  void finish() {
    Site& site = reading_.site;
    if (nodes_.empty()) {
      reading_.problems.error({.file = &file_, .line = 1}, "the node list holds no node",
                              "save `pbsnodes -a`, or copy Torque's server_priv/nodes");
    }
    for (std::size_t id = 0; id < site.partitions.size(); ++id)
      mark_members(static_cast<PartitionId>(id));
    const bool has_memory = std::ranges::all_of(nodes_, [](const Node& node) {
      return node.shape.real_memory.is_set() || !*node.shape.available;
    });
    site.select = {.type = {SelectType::ConsTres},
                   .unit = {AllocationUnit::Cpu},
                   .tracks_memory = {has_memory}};
    std::map<std::string, NodeClassId> by_signature;
    for (Node& node : nodes_) {
      if (!has_memory) node.shape.real_memory = {1};
      const auto [entry, is_new] =
          by_signature.emplace(signature(node.shape), site.node_classes.size());
      if (is_new) add_class(node.shape);
      site.node_classes[entry->second].nodes.push_back(static_cast<NodeId>(table_->names.size()));
      table_->class_of.push_back(entry->second);
      table_->names.push_back(node.name);
    }
    site.nodes = table_;
  }

 private:
  Pair at(Text line, std::string key, std::string value = {}) const {
    return pair_at(file_, number_, line, std::move(key), std::move(value));
  }

  bool set(const Pair& pair, NodeClass& shape) {
    if (pair.key == "np") {
      shape.cpus = pair.gives(reading_.value(pair, kProcessors, pair.value).value_or(1));
    } else if (pair.key == "gpus") {
      const Count gpus = reading_.value(pair, Number{0, kProcessors.most}, pair.value).value_or(0);
      if (gpus > 0) shape.gres = {{.name = "gpu", .count = gpus, .origin = pair.origin()}};
    } else if (pair.key == "properties" && !pair.value.empty()) {
      for (const std::string& name : reading_.value(pair, Names{}, pair.value).value_or(NameList{}))
        shape.features.value.push_back(name);
      shape.features.origin = pair.origin();
    } else if (pair.key == "state") {
      for (const std::string& state : pieces(lower(pair.value), ", ")) {
        if (state == "down" || state == "offline" || state.ends_with("unknown"))
          shape.available = pair.gives(false);
      }
    } else if (pair.key == "status") {
      for (const std::string& entry : pieces(pair.value, ",")) {
        if (!entry.starts_with("physmem=")) continue;
        if (const std::optional<Count> bytes = bytes_in(entry.substr(entry.find('=') + 1)))
          shape.real_memory = pair.gives(std::max<Megabytes>(1, *bytes >> 20));
      }
    } else {
      return false;
    }
    return true;
  }

  // Torque takes a range, as in n[01-16].
  void add(const Pair& name, const NodeClass& shape) {
    if (measure_hostlist(name.value).names + std::ssize(nodes_) > kMaxTorqueNodes) {
      reading_.problems.give_up(name, fmt::format("there are more than {} nodes", kMaxTorqueNodes),
                                "check a part of the site");
    }
    NameList names = expand_hostlist(name.value).names;
    if (names.empty() || name.value.find(' ') != Text::npos) names = {name.value};
    for (const std::string& each : names) {
      if (!reading_.value(name, Name{}, each)) return;
      if (!table_->by_name.emplace(each, nodes_.size()).second)
        return reading_.problems.error(name, excerpt(each) + " is listed twice", "keep one");
      nodes_.push_back({each, shape});
    }
  }

  // A name or a range, or else a regular expression.
  void add_matches(const Pair& at, std::string item, std::vector<NodeId>& found) {
    if (item.starts_with("r:") || item.starts_with("x:")) item.erase(0, 2);
    const std::size_t before = found.size();
    if (const Count size = measure_hostlist(item).names; size <= kMaxTorqueNodes) {
      charge(at, size);
      for (const std::string& name : expand_hostlist(item).names) {
        if (const auto node = table_->by_name.find(name); node != table_->by_name.end())
          found.push_back(node->second);
      }
    }
    // Counted repeats and back-references can take without end.
    regex_t pattern;
    if (found.size() == before && item.size() < 256 && item.find_first_of("{\\") == Text::npos &&
        std::ranges::count(item, '+') < 8) {
      charge(at, 10 * std::ssize(nodes_));
      if (regcomp(&pattern, item == "ALL" ? "." : item.c_str(), REG_EXTENDED | REG_NOSUB) == 0) {
        for (NodeId node = 0; node < std::ssize(nodes_); ++node) {
          if (regexec(&pattern, nodes_[node].name.c_str(), 0, nullptr, 0) == 0)
            found.push_back(node);
        }
        regfree(&pattern);
      }
    }
    if (found.size() == before)
      reading_.problems.warn(at, excerpt(item) + " names no node",
                             "check it against " + file_.name);
  }

  void charge(const Pair& at, Count matches) {
    matches_ += matches;
    if (matches_ > kMaxMatches)
      reading_.problems.give_up(at, "the host lists are too long to match", "shorten them");
  }

  std::vector<NodeId> nodes_named(const Pair& at, const std::string& list) {
    std::vector<NodeId> found;
    std::string item;
    int depth = 0;
    for (const char letter : list + ",") {
      depth += letter == '[' ? 1 : letter == ']' ? -1 : 0;
      if (letter != ',' || depth > 0) {
        item += letter;
      } else if (!item.empty()) {
        add_matches(at, std::exchange(item, {}), found);
      }
    }
    if (depth > 0) reading_.problems.error(at, "a [ in the host list is not closed", "close it");
    std::ranges::sort(found);
    found.erase(std::unique(found.begin(), found.end()), found.end());
    return found;
  }

  void mark_members(PartitionId id) {
    Partition& partition = reading_.site.partitions[id];
    ClassNodes wanted = reading_.class_nodes[partition.name];
    const ClassNodes& usual = reading_.class_nodes["DEFAULT"];
    if (!wanted.hosts) wanted.hosts = usual.hosts;
    if (!wanted.features.is_set()) wanted.features = usual.features;
    std::vector<NodeId> members(nodes_.size());
    std::iota(members.begin(), members.end(), 0);
    if (wanted.hosts) members = nodes_named(*wanted.hosts, wanted.hosts->value);
    partition.classes.origin = wanted.hosts ? wanted.hosts->origin() : wanted.features.origin;
    for (const NodeId node : members) {
      NodeClass& shape = nodes_[node].shape;
      const auto has = [&](const std::string& feature) {
        return std::ranges::count(*shape.features, feature) > 0;
      };
      if (std::ranges::all_of(*wanted.features, has)) shape.partitions.push_back(id);
    }
  }

  // Sorts the features too.
  static std::string signature(NodeClass& shape) {
    NameList& features = shape.features.value;
    std::ranges::sort(features);
    features.erase(std::unique(features.begin(), features.end()), features.end());
    std::string text =
        fmt::format("{} {} {} {} {}", *shape.cpus, *shape.real_memory, *shape.available,
                    shape.gres_count("gpu"), Names::write(features));
    for (const PartitionId partition : shape.partitions) text += " " + std::to_string(partition);
    return text;
  }

  void add_class(NodeClass shape) {
    Site& site = reading_.site;
    shape.cores_per_socket = *shape.cpus;
    for (const PartitionId partition : shape.partitions)
      site.partitions[partition].classes.value.push_back(
          static_cast<NodeClassId>(site.node_classes.size()));
    if (!shape.gres.empty()) site.gres_types.value = {"gpu"};
    site.node_classes.push_back(std::move(shape));
  }

  const TextFile& file_;
  Reading& reading_;
  int number_ = 0;
  std::vector<Node> nodes_;
  std::shared_ptr<NodeTable> table_ = std::make_shared<NodeTable>();
  Count matches_ = 0;
};

}  // namespace

NodeList node_list_in(const TextFile& file) {
  bool has_counts = false;
  for (const Text line : lines_of(file)) {
    const auto attribute = attribute_in(line);
    if (attribute && (attribute->first == "np" || attribute->first == "ntype"))
      return NodeList::Pbsnodes;
    const std::vector<std::string> words = pieces(lower(line.substr(0, line.find('#'))));
    has_counts = has_counts || (words.size() > 1 && words[1].starts_with("np="));
  }
  const bool by_name = std::filesystem::path(file.name).filename() == "nodes";
  return has_counts || by_name ? NodeList::NodesFile : NodeList::None;
}

void read_nodes(const TextFile& file, const std::vector<Line>& lines, Reading& reading) {
  NodeReader reader(file, reading);
  if (node_list_in(file) == NodeList::Pbsnodes) {
    reader.read_pbsnodes();
  } else {
    reader.read_nodes_file();
  }
  reader.add_features(lines);
  reader.finish();
}

}  // namespace sverify::moab
