#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

// Reads JSON in place. The queue of a large cluster is hundreds of megabytes, of which a tenth is
// needed, so no tree is built, and a value that is passed over is only checked for its extent.
namespace sverify::live {

struct BadJson {
  const char* cause;
};

// A value as it is written; empty for one that is absent.
struct JsonView {
  std::string_view raw;

  bool is_string() const { return raw.starts_with('"'); }
  bool is_object() const { return raw.starts_with('{'); }
  bool is_array() const { return raw.starts_with('['); }
  std::string string() const;
};

class JsonObject;

// Goes through an object or an array. Any other value has no items. Throws BadJson.
class JsonItems {
 public:
  // Only the start of `whole` has to be that of the value.
  explicit JsonItems(JsonView whole);

  bool next();
  // For an array of objects.
  bool next(JsonObject& object);
  // The first half of next(). Then take the value, or go through it between enter() and leave().
  bool next_key();
  void take_value();
  JsonItems enter() const { return JsonItems({rest_}); }
  void leave(const JsonItems& inner) { rest_ = inner.rest_; }
  std::string_view rest() const { return rest_; }

  std::string_view key;  // as it is written, without the quotes
  JsonView value;

 private:
  std::string_view rest_;
  char close_ = 0;
  bool is_first_ = true;
};

// The members of an object, by name. Reading objects with the same keys into one is cheapest.
class JsonObject {
 public:
  // "a/b" is member b of member a.
  JsonView at(std::string_view path) const;

 private:
  friend class JsonItems;

  std::vector<std::string_view> keys_;
  std::vector<JsonView> values_;
  std::unordered_map<std::string_view, std::size_t> places_;
};

}  // namespace sverify::live
