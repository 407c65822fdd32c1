#include "formats/live/json_view.h"

#include <cstring>
#include <nlohmann/json.hpp>
#include <utility>

namespace sverify::live {
namespace {

constexpr int kDeepest = 32;
constexpr BadJson kCutShort{"it is cut short"};
constexpr BadJson kMalformed{"it is not valid JSON"};

bool is_blank(char letter) { return static_cast<unsigned char>(letter) <= ' '; }

// Gives the letter that `text` then starts with.
char skip_blanks(std::string_view& text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  if (text.empty()) throw kCutShort;
  return text.front();
}

// From an opening quote to just past the closing one.
const char* past_string(const char* at, const char* end) {
  while (true) {
    at = static_cast<const char*>(std::memchr(at + 1, '"', end - at - 1));
    if (at == nullptr) throw kCutShort;
    const char* escapes = at;
    while (escapes[-1] == '\\') --escapes;
    if ((at - escapes) % 2 == 0) return at + 1;
  }
}

const char* past_brackets(const char* at, const char* end) {
  for (int depth = 0; at != end;) {
    if (*at == '"') {
      at = past_string(at, end);
      continue;
    }
    const char letter = *at++;
    if ((letter == '{' || letter == '[') && ++depth > kDeepest)
      throw BadJson{"it is nested too deeply"};
    if ((letter == '}' || letter == ']') && --depth == 0) return at;
  }
  throw kCutShort;
}

std::string_view take(std::string_view& text) {
  const char first = skip_blanks(text);
  const char* at = text.data();
  const char* const end = at + text.size();
  if (first == '"') {
    at = past_string(at, end);
  } else if (first == '{' || first == '[') {
    at = past_brackets(at, end);
  } else {
    while (at != end && !is_blank(*at) && *at != ',' && *at != '}' && *at != ']') ++at;
    if (at == text.data()) throw kMalformed;
  }
  const std::string_view value(text.data(), at);
  text = {at, end};
  return value;
}

}  // namespace

std::string JsonView::string() const {
  if (raw.find('\\') == std::string_view::npos) return std::string(raw.substr(1, raw.size() - 2));
  const nlohmann::json parsed = nlohmann::json::parse(raw, nullptr, false);
  if (!parsed.is_string()) throw kMalformed;
  return parsed;
}

JsonItems::JsonItems(JsonView whole) : rest_(whole.raw) {
  if (!whole.is_object() && !whole.is_array()) return;
  close_ = whole.is_object() ? '}' : ']';
  rest_.remove_prefix(1);
}

bool JsonItems::next_key() {
  if (close_ == 0) return false;
  const auto expect = [&](char mark) {
    if (skip_blanks(rest_) != mark) throw kMalformed;
    rest_.remove_prefix(1);
  };
  if (skip_blanks(rest_) == close_) {
    expect(std::exchange(close_, 0));
    return false;
  }
  if (!std::exchange(is_first_, false)) expect(',');
  if (close_ == '}') {
    if (skip_blanks(rest_) != '"') throw kMalformed;
    key = take(rest_);
    key = key.substr(1, key.size() - 2);
    expect(':');
  }
  skip_blanks(rest_);
  return true;
}

void JsonItems::take_value() { value = {take(rest_)}; }

bool JsonItems::next() {
  if (!next_key()) return false;
  take_value();
  return true;
}

bool JsonItems::next(JsonObject& object) {
  if (!next_key()) return false;
  if (!rest_.starts_with('{')) throw BadJson{"an entry of a list is not an object"};
  JsonItems members = enter();
  object.values_.clear();
  bool is_alike = true;
  for (std::size_t place = 0; members.next(); ++place) {
    object.values_.push_back(members.value);
    if (place < object.keys_.size() && object.keys_[place] == members.key) continue;
    object.keys_.resize(place);
    object.keys_.push_back(members.key);
    is_alike = false;
  }
  leave(members);
  if (is_alike && object.keys_.size() == object.values_.size()) return true;
  object.keys_.resize(object.values_.size());
  object.places_.clear();
  for (std::size_t place = 0; place < object.keys_.size(); ++place)
    object.places_[object.keys_[place]] = place;
  return true;
}

JsonView JsonObject::at(std::string_view path) const {
  std::size_t slash = path.find('/');
  const auto found = places_.find(path.substr(0, slash));
  JsonView value = found == places_.end() ? JsonView() : values_[found->second];
  while (slash != std::string_view::npos) {
    path.remove_prefix(slash + 1);
    slash = path.find('/');
    JsonItems members(std::exchange(value, {}));
    while (value.raw.empty() && members.next()) {
      if (members.key == path.substr(0, slash)) value = members.value;
    }
  }
  return value;
}

}  // namespace sverify::live
