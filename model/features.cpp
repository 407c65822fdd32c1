// Slurm reads a constraint from left to right with no precedence, and nests neither parentheses
// nor brackets.
#include "model/features.h"

#include <algorithm>
#include <charconv>
#include <utility>

namespace sverify {
namespace {

using Classes = std::vector<bool>;

Classes combine(Classes left, char operation, const Classes& right) {
  for (std::size_t id = 0; id < left.size(); ++id) {
    left[id] = operation == '|' ? left[id] || right[id] : left[id] && right[id];
  }
  return left;
}

class Parser {
 public:
  Parser(const Site& site, std::string_view text) : site_(site), rest_(text) {}

  std::optional<FeatureMatch> parse() && {
    const Classes all(site_.node_classes.size(), true);
    std::vector<Classes> choices{all};
    for (char operation = '&'; operation != 0 && !rest_.empty(); operation = take("&,|")) {
      const std::vector<Classes> operands =
          take("[") != 0 ? bracket() : std::vector<Classes>{term()};
      std::vector<Classes> next;
      for (const Classes& left : choices) {
        for (const Classes& right : operands) next.push_back(combine(left, operation, right));
      }
      choices = std::move(next);
    }
    if (!valid_ || !rest_.empty()) return std::nullopt;
    // Beside counted features, the job's other nodes may be of any kind.
    // Several counts need brackets.
    if (!counts_.empty()) choices = {Classes(all.size(), counts_.size() == 1 || has_bracket_)};
    return FeatureMatch{std::move(choices), std::move(counts_)};
  }

 private:
  char take(std::string_view marks) {
    if (rest_.empty() || marks.find(rest_.front()) == std::string_view::npos) return 0;
    const char mark = rest_.front();
    rest_.remove_prefix(1);
    return mark;
  }

  std::vector<Classes> bracket() {
    std::vector<Classes> alternatives{term()};
    while (const char operation = take("&,|")) {
      if (operation == '|') {
        alternatives.push_back(term());
      } else {
        alternatives.back() = combine(alternatives.back(), '|', term());
      }
    }
    if (take("]") == 0 || std::exchange(has_bracket_, true)) valid_ = false;
    if (!valid_) alternatives.resize(1);
    return alternatives;
  }

  Classes term() {
    const bool grouped = take("(") != 0;
    Classes classes = feature();
    if (grouped) {
      while (const char operation = take("&,|")) classes = combine(classes, operation, feature());
      if (take(")") == 0) valid_ = false;
    }
    if (take("*") != 0) count(classes);
    return classes;
  }

  void count(const Classes& classes) {
    FeatureCount counted;
    const char* const end =
        std::from_chars(rest_.data(), rest_.data() + rest_.size(), counted.nodes).ptr;
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    if (counted.nodes <= 0 || counted.nodes > site_.node_count()) {
      valid_ = valid_ && counted.nodes > 0;
      counted.nodes = site_.node_count() + 1;
    }
    for (std::size_t id = 0; id < classes.size(); ++id) {
      if (classes[id]) counted.classes.push_back(static_cast<NodeClassId>(id));
    }
    counts_.push_back(std::move(counted));
  }

  Classes feature() {
    const std::string_view name = rest_.substr(0, rest_.find_first_of("&,|[]()*"));
    rest_.remove_prefix(name.size());
    Classes classes;
    for (const NodeClass& node : site_.node_classes) {
      classes.push_back(std::binary_search(node.features->begin(), node.features->end(), name));
    }
    if (std::find(classes.begin(), classes.end(), true) == classes.end()) valid_ = false;
    return classes;
  }

  const Site& site_;
  std::string_view rest_;
  std::vector<FeatureCount> counts_;
  bool has_bracket_ = false;
  bool valid_ = true;
};

}  // namespace

std::optional<FeatureMatch> match_features(const Site& site, std::string_view constraint) {
  return Parser(site, constraint).parse();
}

}  // namespace sverify
