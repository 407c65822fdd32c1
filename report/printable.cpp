#include "report/printable.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/strings.h"
#include "report/json_writer.h"

namespace sverify {
namespace {

bool continues(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

std::string_view first_character(std::string_view text) {
  std::size_t size = 1;
  while (size < text.size() && continues(text[size])) ++size;
  return text.substr(0, size);
}

// UTF-8 sorts as its code points do.
bool is_control(std::string_view character) {
  const auto within = [&](std::string_view first, std::string_view last) {
    return first <= character && character <= last;
  };
  const bool steers_direction =
      within("\xE2\x80\xA8", "\xE2\x80\xAF") || within("\xE2\x81\xA5", "\xE2\x81\xAA");
  return character < " " || within("\x7F", "\xC2\x9F") || steers_direction ||
         within("\xEF\xBF\xBE", "\xEF\xBF\xBF");
}

}  // namespace

std::string printable(std::string_view text) {
  if (std::ranges::all_of(text, [](char byte) { return byte >= ' ' && byte <= '~'; })) {
    return std::string(text);
  }
  const auto valid = Json::parse(dump_json(Json(text))).get<std::string>();
  std::string result;
  for (std::string_view rest = valid; !rest.empty();) {
    const std::string_view character = first_character(rest);
    rest.remove_prefix(character.size());
    if (character == "\t") {
      result += ' ';
    } else if (is_control(character)) {
      for (char byte : character)
        result += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    } else {
      result += character;
    }
  }
  return result;
}

std::size_t width_of(std::string_view text) {
  return text.size() - std::ranges::count_if(text, continues);
}

std::string pad(std::string_view text, std::size_t width) {
  return std::string(text) + std::string(width - std::min(width, width_of(text)), ' ');
}

std::string pad_left(std::string_view text, std::size_t width) {
  return std::string(width - std::min(width, width_of(text)), ' ') + std::string(text);
}

std::string shorten(std::string_view text, std::size_t width) {
  if (width_of(text) <= width) return std::string(text);
  std::size_t size = 0;
  for (std::size_t kept = 3; kept < width; ++kept)
    size += first_character(text.substr(size)).size();
  return std::string(text.substr(0, size)) + "...";
}

std::vector<std::string> wrap(std::string_view text, std::size_t width) {
  std::vector<std::string> lines(1);
  for (std::string_view word : split(text, ' ')) {
    if (lines.back().empty()) {
      lines.back() = word;
    } else if (width_of(lines.back()) + 1 + width_of(word) > width) {
      lines.emplace_back(word);
    } else {
      lines.back().append(" ").append(word);
    }
  }
  return lines;
}

std::string join(const std::vector<std::string>& items, std::string_view separator) {
  std::string text;
  for (const std::string& item : items) {
    if (&item != items.data()) text += separator;
    text += item;
  }
  return text;
}

std::string listed(const std::vector<std::string>& items, std::size_t most) {
  if (items.size() < 2) return join(items, "");
  const bool all = items.size() <= most + 1;
  const std::size_t shown = all ? items.size() - 1 : most;
  return join({items.begin(), items.begin() + static_cast<std::ptrdiff_t>(shown)}, ", ") + " and " +
         (all ? items.back() : fmt::format("{} more", items.size() - shown));
}

std::string plural(Count count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string clock_time(Seconds time, bool seconds) {
  if (time >= kNever) return "never";
  if (time < 0) return "-" + clock_time(-time, seconds);
  const Seconds hours = time % kDay / kHour;
  const Seconds minutes = time % kHour / kMinute;
  const std::string text = time < kDay
                               ? fmt::format("{}:{:02}", hours, minutes)
                               : fmt::format("{}d {:02}:{:02}", time / kDay, hours, minutes);
  return seconds ? fmt::format("{}:{:02}", text, time % kMinute) : text;
}

std::string shell_word(const std::string& word) {
  constexpr std::string_view kPlain = "abcdefghijklmnopqrstuvwxyz0123456789_-+=.,:/@%";
  if (!word.empty() && lower(word).find_first_not_of(kPlain) == std::string::npos) return word;
  std::string quoted = "'";
  for (char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

std::string Style::paint(Ink ink, const std::string& text) const {
  constexpr const char* kCodes[] = {"1", "2", "1;31", "32", "1;33", "1;34", "36"};
  if (!colour || text.empty()) return text;
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes[static_cast<int>(ink)], text);
}

}  // namespace sverify
