#include "formats/moab/values.h"

#include <fmt/format.h>

#include <charconv>

#include "formats/moab/lines.h"
#include "model/duration.h"

namespace sverify::moab {
namespace {

using Text = std::string_view;

template <class T>
std::optional<T> within(Text text, T least, T most) {
  if (text.starts_with('+')) text.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool whole = error == std::errc{} && end == text.data() + text.size();
  return whole && value >= least && value <= most ? std::optional(value) : std::nullopt;
}

}  // namespace

std::optional<Count> Number::read(Text text) const { return within(text, least, most); }

std::string Number::expected() const {
  return fmt::format("a whole number from {} to {}", least, most);
}

std::optional<double> Fraction::read(Text text) const { return within(text, 0.0, most); }

std::string Fraction::write(double value) { return fmt::format("{}", value); }

std::string Fraction::expected() const { return fmt::format("a number from 0 to {}", most); }

std::optional<Seconds> Duration::read(Text text) const {
  constexpr Seconds kUnits[] = {1, kMinute, kHour, kDay};
  constexpr Seconds kLongest = 100 * kYear;
  if (same_word(text, "INFINITY")) return kLongest;
  const std::vector<Text> fields = split(text, ':');
  if (fields.size() > std::size(kUnits)) return std::nullopt;
  Seconds total = 0;
  for (std::size_t unit = 0; unit < fields.size(); ++unit) {
    const std::optional<Count> count = Number{0, kLongest}.read(fields[fields.size() - 1 - unit]);
    if (!count) return std::nullopt;
    total += *count * kUnits[unit];
  }
  return total >= least ? std::optional(std::min(total, kLongest)) : std::nullopt;
}

std::string Duration::write(std::optional<Seconds> value) {
  if (!value) return "unknown";
  return fmt::format("{}:{:02}:{:02}", *value / kHour, *value % kHour / kMinute, *value % kMinute);
}

std::string Duration::expected() const {
  return std::string("[[[DD:]HH:]MM:]SS") + (least > 0 ? ", above zero" : "");
}

std::optional<Minutes> Walltime::read(Text text) {
  const std::optional<Seconds> time = Duration{}.read(text);
  if (!time) return std::nullopt;
  return *time == 0 || *time > 10 * kYear ? kUnlimited : to_minutes(*time);
}

std::string Walltime::write(std::optional<Minutes> value) {
  return value.value_or(kUnlimited) >= kUnlimited ? "INFINITY" : Duration::write(*value * kMinute);
}

std::optional<bool> Switch::read(Text text) {
  static const Choice<bool> words{{{"TRUE", true},
                                   {"ON", true},
                                   {"YES", true},
                                   {"T", true},
                                   {"Y", true},
                                   {"1", true},
                                   {"FALSE", false},
                                   {"OFF", false},
                                   {"NO", false},
                                   {"F", false},
                                   {"N", false},
                                   {"0", false}}};
  return words.read(text);
}

std::optional<std::string> Name::read(Text text) {
  constexpr std::size_t kLongest = 256;
  const auto is_plain = [](char letter) {
    return (lower(letter) >= 'a' && lower(letter) <= 'z') || (letter >= '0' && letter <= '9') ||
           Text("._-@+").find(letter) != Text::npos;
  };
  if (text.empty() || text.size() > kLongest || !std::ranges::all_of(text, is_plain))
    return std::nullopt;
  return std::string(text);
}

std::optional<NameList> Names::read(Text text) {
  NameList names = pieces(text, ",: \t");
  const auto is_name = [](const std::string& name) { return Name::read(name).has_value(); };
  if (names.empty() || !std::ranges::all_of(names, is_name)) return std::nullopt;
  return names;
}

std::string Names::write(const NameList& value) { return fmt::format("{}", fmt::join(value, ",")); }

std::optional<Count> bytes_in(Text text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  std::string unit = lower(text.substr(digits));
  if (unit.ends_with('b')) unit.pop_back();
  const std::size_t power = unit.empty() ? 0 : Text(" kmgt").find(unit);
  if (unit.size() > 1 || power == Text::npos) return std::nullopt;
  const std::optional<Count> count =
      Number{0, Count{1} << (50 - 10 * power)}.read(text.substr(0, digits));
  return count ? std::optional(*count << (10 * power)) : std::nullopt;
}

}  // namespace sverify::moab
