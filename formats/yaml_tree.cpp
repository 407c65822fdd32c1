#include "formats/yaml_tree.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <sstream>

#include "formats/trace/flag_values.h"
#include "model/diagnostic.h"

namespace sverify {
namespace {

using Kind = YamlValue::Kind;

constexpr std::size_t kMaxBytes = std::size_t{1} << 20;
constexpr std::size_t kMaxExpandedBytes = 32 * kMaxBytes;
constexpr std::size_t kMaxDepth = 16;

class Builder : public YAML::EventHandler {
 public:
  explicit Builder(const std::string& file) : file_(file) {}

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add({.line = mark.line + 1}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) fail(mark.line + 1, "an alias stands for itself", "write it out");
    add(found->second, YAML::NullAnchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    add({.kind = Kind::Text, .line = mark.line + 1, .text = value}, anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({{.kind = Kind::List, .line = mark.line + 1}, anchor});
  }

  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({{.kind = Kind::Mapping, .line = mark.line + 1}, anchor});
  }

  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

  YamlValue root;

 private:
  struct Open {
    YamlValue value;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::optional<YamlValue> key;
    std::set<std::string> keys;
  };

  [[noreturn]] void fail(int line, std::string problem, std::string remedy) const {
    throw InputError(file_, line, std::move(problem), std::move(remedy));
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    add(std::move(done.value), done.anchor);
  }

  void spend(const YamlValue& value, std::size_t depth) {
    bytes_ += sizeof(value) + value.key.size() + value.text.size();
    if (bytes_ > kMaxExpandedBytes || depth > kMaxDepth)
      fail(value.line, "the file nests or expands too far", "use fewer aliases and brackets");
    for (const YamlValue& item : value.items) spend(item, depth + 1);
  }

  void add(YamlValue value, YAML::anchor_t anchor) {
    spend(value, open_.size());
    if (anchor != YAML::NullAnchor) anchors_[anchor] = value;
    if (open_.empty()) {
      if (value.kind == Kind::Empty) return;
      if (root.kind != Kind::Empty) fail(value.line, "a second YAML document starts", "keep one");
      root = std::move(value);
      return;
    }
    Open& parent = open_.back();
    if (parent.value.kind == Kind::Mapping) {
      if (!parent.key) return set_key(parent, std::move(value));
      value.key = parent.key->text;
      value.line = parent.key->line;
      parent.key.reset();
    }
    parent.value.items.push_back(std::move(value));
  }

  void set_key(Open& mapping, YamlValue key) const {
    if (key.kind != Kind::Text)
      fail(key.line, "a key is missing", "check that each bracket is closed");
    if (!mapping.keys.insert(key.text).second)
      fail(key.line, trace::excerpt(key.text) + " is given twice", "keep one");
    mapping.key = std::move(key);
  }

  const std::string& file_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, YamlValue> anchors_;
  std::size_t bytes_ = 0;
};

}  // namespace

const YamlValue* YamlValue::find(const std::string& name) const {
  const auto found = std::find_if(items.begin(), items.end(),
                                  [&](const YamlValue& item) { return item.key == name; });
  return found == items.end() ? nullptr : &*found;
}

YamlValue read_yaml_tree(const TextFile& file) {
  if (file.bytes.size() > kMaxBytes)
    throw InputError(file.path, 0, "the file is larger than 1 MB",
                     "check that it is the right one");
  std::istringstream stream(file.bytes);
  Builder builder(file.path);
  try {
    YAML::Parser parser(stream);
    // yaml-cpp can report an empty document for ever at a stray comma, so the count is bounded.
    for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
      if (documents == 2)
        throw InputError(file.path, 0, "the file is not one YAML document", "keep one");
    }
  } catch (const YAML::Exception& error) {
    throw InputError(file.path, error.mark.line + 1, "this is not valid YAML (" + error.msg + ")",
                     "put text in quotes, close each bracket, and indent with spaces");
  }
  return std::move(builder.root);
}

}  // namespace sverify
