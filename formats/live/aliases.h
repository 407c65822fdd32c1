#pragma once

#include <array>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace sverify::live {

// Made-up names, one for each real one.
class Aliases {
 public:
  // clang-format off
  enum class Kind { User, Group, Account, Qos, Partition, Node, Feature, License, Reservation,
                    Cluster, Job, Text, End };
  // clang-format on

  // Nodes keep their order, since it decides ties (SEL-11).
  explicit Aliases(std::vector<std::string> nodes);

  // The value of a key, or the cell of a column, with every name in it replaced.
  std::string in_value(std::string_view key, std::string_view value);
  // "alice(20000),-bob"; for nodes, a host list; for features, a constraint.
  std::string in_list(Kind kind, std::string_view list);
  const std::string& of(Kind kind, std::string_view name);
  static bool holds_names(std::string_view key);

 private:
  std::string in_nodes(std::string_view list);
  std::string in_constraint(std::string_view text);
  std::string in_tres(std::string_view list);

  std::array<std::unordered_map<std::string, std::string>, static_cast<int>(Kind::End)> names_;
};

}  // namespace sverify::live
