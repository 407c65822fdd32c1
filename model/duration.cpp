#include "model/duration.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

namespace sverify {
namespace {

// Slurm counts seconds in a signed 32-bit integer.
constexpr Seconds kLongest = 2'147'483'647;

bool is_unlimited(std::string_view text) {
  std::string word(text);
  for (char& letter : word) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  return word == "-1" || word == "UNLIMITED" || word == "INFINITE";
}

std::optional<Count> field(std::string_view digits) {
  Count value = 0;
  const char* const end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value);
  if (error != std::errc() || stop != end || digits[0] == '-' || value > kLongest) {
    return std::nullopt;
  }
  return value;
}

std::optional<Seconds> within_range(Seconds time) {
  return time <= kLongest ? std::optional(time) : std::nullopt;
}

std::string counted(Count amount, std::string_view unit) {
  return fmt::format("{} {}{}", amount, unit, amount == 1 ? "" : "s");
}

}  // namespace

std::optional<Seconds> parse_slurm_time(std::string_view text) {
  if (is_unlimited(text)) return kUnlimited;
  const std::size_t dash = text.find('-');
  const bool has_days = dash != std::string_view::npos;
  const auto days = has_days ? field(text.substr(0, dash)) : 0;
  if (has_days) text.remove_prefix(dash + 1);
  const auto colons = std::count(text.begin(), text.end(), ':');
  if (!days || colons > 2) return std::nullopt;

  Seconds time = *days * kDay;
  Seconds unit = has_days || colons == 2 ? kHour : kMinute;
  for (int index = 0; index <= colons; ++index, unit /= 60) {
    const std::string_view digits = text.substr(0, text.find(':'));
    const auto amount = field(digits);
    if (!amount) return std::nullopt;
    time += *amount * unit;
    text.remove_prefix(std::min(digits.size() + 1, text.size()));
  }
  return within_range(time);
}

std::optional<Seconds> parse_duration(std::string_view text) {
  constexpr std::string_view kLetters = "smhdSMHD";
  constexpr Seconds kUnits[] = {1, kMinute, kHour, kDay};
  const std::size_t letter = text.empty() ? std::string_view::npos : kLetters.find(text.back());
  if (letter == std::string_view::npos || is_unlimited(text)) return parse_slurm_time(text);
  const auto amount = field(text.substr(0, text.size() - 1));
  return amount ? within_range(*amount * kUnits[letter % 4]) : std::nullopt;
}

Minutes to_minutes(Seconds time) {
  return time >= kUnlimited ? kUnlimited : ceil_div(time, kMinute);
}

std::string slurm_time(Seconds time) {
  if (time >= kUnlimited) return "UNLIMITED";
  const std::string clock =
      fmt::format("{:02}:{:02}:{:02}", time % kDay / kHour, time % kHour / kMinute, time % kMinute);
  return time < kDay ? clock : fmt::format("{}-{}", time / kDay, clock);
}

std::string spoken_time(Seconds time) {
  if (time >= kUnlimited) return "an unlimited time";
  if (time < 2 * kMinute && time != kMinute) return counted(time, "second");
  if (time < 2 * kHour && time != kHour && time % kMinute == 0) {
    return counted(time / kMinute, "minute");
  }
  constexpr std::pair<Seconds, std::string_view> kUnits[] = {
      {kDay, "day"}, {kHour, "hour"}, {kMinute, "minute"}, {1, "second"}};
  std::string text;
  for (const auto& [unit, name] : kUnits) {
    if (time >= unit) text += (text.empty() ? "" : " ") + counted(time / unit, name);
    time %= unit;
  }
  return text;
}

}  // namespace sverify
