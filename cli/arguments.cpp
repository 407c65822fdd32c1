#include <fmt/core.h>

#include <charconv>

#include "cli/command.h"
#include "formats/strings.h"

namespace sverify {

bool Arguments::has(const std::string& name) const { return options.contains(name); }

std::optional<std::string> Arguments::value(const std::string& name) const {
  const std::vector<std::string> all = values(name);
  if (all.empty()) return std::nullopt;
  return all.back();
}

std::vector<std::string> Arguments::values(const std::string& name) const {
  const auto found = options.find(name);
  return found == options.end() ? std::vector<std::string>{} : found->second;
}

std::optional<Count> Arguments::number(const std::string& name, Count least, Count most) const {
  const std::optional<std::string> text = value(name);
  if (!text) return std::nullopt;
  Count number = 0;
  const char* const end = text->data() + text->size();
  const auto parsed = std::from_chars(text->data(), end, number);
  if (parsed.ec != std::errc() || parsed.ptr != end || number < least || number > most) {
    throw InputError("", 0, fmt::format("--{} cannot be '{}'", name, *text),
                     fmt::format("give a whole number from {} to {}", least, most));
  }
  return number;
}

std::string Arguments::choice(const std::string& name,
                              const std::vector<std::string>& allowed) const {
  const std::string text = value(name).value_or(allowed.front());
  std::string list;
  for (const std::string& word : allowed) {
    if (same_word(word, text)) return word;
    if (!list.empty()) list += &word == &allowed.back() ? " or " : ", ";
    list += word;
  }
  throw InputError("", 0, fmt::format("--{} cannot be '{}'", name, text), "use " + list);
}

}  // namespace sverify
