#include "formats/live/words.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstring>

#include "formats/strings.h"

namespace sverify::live {
namespace {

constexpr std::size_t kEnd = std::string_view::npos;
// Past any node or job, and small enough to be added up over a whole queue.
constexpr Count kMostAmount = Count{1} << 44;

constexpr bool is_blank(char letter) {
  return static_cast<unsigned char>(letter) <= ' ' &&
         (letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n');
}

// Skips letters above the space other than `mark`, eight at a time. It can stop early.
const char* past_plain(const char* at, const char* end, char mark) {
  constexpr std::uint64_t kOnes = 0x0101'0101'0101'0101;
  for (std::uint64_t eight = 0; std::endian::native == std::endian::little && end - at >= 8;
       at += 8) {
    std::memcpy(&eight, at, 8);
    const std::uint64_t marked = eight ^ (kOnes * mark);
    const std::uint64_t stops =
        (((eight - kOnes * '!') & ~eight) | ((marked - kOnes) & ~marked)) & (kOnes << 7);
    if (stops != 0) return at + std::countr_zero(stops) / 8;
  }
  return at;
}

}  // namespace

Word take_word(std::string_view& text) {
  const char* at = text.data();
  const char* const end = at + text.size();
  while (at != end && is_blank(*at)) ++at;
  const char* const first = at;
  at = past_plain(at, end, '=');
  while (at != end && *at != '=' && !is_blank(*at)) ++at;
  const char* const equals = at;
  at = past_plain(at, end, ' ');
  while (at != end && !is_blank(*at)) ++at;
  text = {at, end};
  if (equals == at) return {{first, at}, {}, {}};
  return {{first, at}, {first, equals}, {equals + 1, at}};
}

std::string_view take_item(std::string_view& list) {
  std::size_t end = 0;
  for (bool inside = false; end < list.size() && (inside || list[end] != ','); ++end) {
    inside = list[end] == '(' || (inside && list[end] != ')');
  }
  const std::string_view item = list.substr(0, end);
  list.remove_prefix(std::min(end + 1, list.size()));
  return item;
}

std::string_view entry_of(std::string_view list, std::string_view name) {
  while (!list.empty()) {
    if (const std::string_view item = take_item(list); before(item, "=") == name)
      return after(item, '=');
  }
  return {};
}

std::string_view before(std::string_view text, std::string_view marks) {
  const auto end = std::find_first_of(text.begin(), text.end(), marks.begin(), marks.end());
  return {text.begin(), end};
}

std::string_view after(std::string_view text, char mark) {
  const std::size_t at = text.find(mark);
  return at == kEnd ? std::string_view() : text.substr(at + 1);
}

bool holds(std::string_view text, std::string_view part) {
  // find() stops at each copy of the first letter, which a whole file has millions of.
  constexpr std::size_t kLong = 4096;
  if (text.size() < kLong) return text.find(part) != kEnd;
  return memmem(text.data(), text.size(), part.data(), part.size()) != nullptr;
}

std::string_view if_set(std::string_view value) {
  const bool unset = value == "(null)" || value == "N/A" || value == "n/a" || value == "*";
  return unset ? std::string_view() : value;
}

std::optional<Count> number_in(std::string_view text) {
  Count number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool whole = error == std::errc() && end == text.data() + text.size();
  if (!whole || number > kMostAmount || number < -kMostAmount) return std::nullopt;
  return number;
}

std::optional<Count> amount_in(std::string_view text, bool is_memory) {
  if (const auto plain = number_in(text)) return *plain < 0 ? std::nullopt : plain;
  double amount = 0;
  const auto [unit, error] = std::from_chars(text.data(), text.data() + text.size(), amount);
  if (error != std::errc() || amount < 0) return std::nullopt;
  if (unit != text.data() + text.size()) {
    const std::size_t power = std::string_view("kmgtp").find(lower(*unit));
    if (power == kEnd || unit + 1 != text.data() + text.size()) return std::nullopt;
    amount = std::ldexp(amount, 10 * (static_cast<int>(power) + (is_memory ? -1 : 1)));
  }
  if (!(amount <= static_cast<double>(kMostAmount))) return std::nullopt;
  return std::llround(amount);
}

Seconds moment_in(std::string_view text) {
  if (text.size() != 19 || text[4] != '-' || text[10] != 'T') return kNever;
  bool valid = true;
  const auto part = [&](std::size_t at, std::size_t size) {
    unsigned value = 0;
    for (const char digit : text.substr(at, size)) {
      valid = valid && digit >= '0' && digit <= '9';
      value = value * 10 + (digit & 15);
    }
    return value;
  };
  const std::chrono::year_month_day date(std::chrono::year(static_cast<int>(part(0, 4))),
                                         std::chrono::month(part(5, 2)),
                                         std::chrono::day(part(8, 2)));
  const Seconds time = part(11, 2) * kHour + part(14, 2) * kMinute + part(17, 2);
  if (!valid || !date.ok()) return kNever;
  return std::chrono::sys_days(date).time_since_epoch().count() * kDay + time;
}

Count count_of_ranges(std::string_view text) {
  Count count = 0;
  while (!text.empty() && count < kMostAmount) {
    const std::string_view range = take_item(text);
    const std::optional<Count> first = number_in(before(range, "-"));
    if (first) count += std::max(number_in(after(range, '-')).value_or(0), *first) - *first + 1;
  }
  return count;
}

std::vector<GresRequest> gres_held(std::string_view text) {
  std::vector<GresRequest> held;
  for (text = if_set(text); !text.empty();) {
    const std::string_view item = take_item(text);
    const std::string_view head = before(item, "(");
    const std::string_view note = before(after(item, '('), ")");
    std::string_view type = after(head, ':');
    const std::size_t last = type.rfind(':');
    std::optional<Count> count = amount_in(type.substr(last + 1), false);
    if (count) {
      type = type.substr(0, last == kEnd ? 0 : last);
    } else if (note.starts_with("IDX:")) {
      count = count_of_ranges(note.substr(4));
    } else if (note.starts_with("CNT:")) {
      count = amount_in(note.substr(4), false);
    } else if (head.ends_with(':')) {  // "gpu:(null):2(IDX:0-1)"
      type = {};
      count = amount_in(before(after(after(item, ')'), ':'), "("), false);
    }
    if (count > 0) held.push_back({std::string(before(head, ":")), std::string(type), *count});
  }
  return held;
}

std::vector<Count> shared_gpus_in(std::string_view text) {
  constexpr Count kMostGpus = 1024;
  std::vector<Count> gpus;
  while (!text.empty()) {
    const std::string_view item = take_item(text);
    if (!item.starts_with("shard:") && !item.starts_with("mps:")) continue;
    std::string_view note = before(item.substr(item.rfind('(') + 1), ")");
    const bool by_index = note.starts_with("IDX:");
    if (!by_index && !holds(note, "/")) continue;
    if (by_index) note = after(note, ':');
    for (Count place = 0; !note.empty() && std::ssize(gpus) < kMostGpus; ++place) {
      const std::string_view entry = take_item(note);
      const std::optional<Count> first = number_in(before(entry, "-/"));
      if (!first) continue;
      if (!by_index && *first > 0) gpus.push_back(place);
      const Count last = std::min(number_in(after(entry, '-')).value_or(*first), kMostGpus);
      for (Count gpu = *first; by_index && gpu <= last; ++gpu) gpus.push_back(gpu);
    }
  }
  return gpus;
}

std::vector<GresRequest> gres_in_tres(std::string_view text) {
  std::vector<GresRequest> held;
  while (!text.empty()) {
    const std::string_view item = take_item(text);
    if (!item.starts_with("gres/")) continue;
    const std::string_view name = before(item.substr(5), "=");
    held.push_back({std::string(before(name, ":")), std::string(after(name, ':')),
                    amount_in(after(item, '='), false).value_or(0)});
  }
  for (GresRequest& total : held) {
    for (const GresRequest& part : held) {
      if (total.type.empty() && !part.type.empty() && part.name == total.name)
        total.count -= part.count;
    }
  }
  std::erase_if(held, [](const GresRequest& entry) { return entry.count <= 0; });
  return held;
}

void type_as_on(const NodeClass& node, std::vector<GresRequest>& gres) {
  for (GresRequest& entry : gres) {
    if (node.gres_count(entry.name, entry.type) > 0 && !entry.type.empty()) continue;
    const auto found = std::ranges::find(node.gres, entry.name, &Gres::name);
    if (found != node.gres.end() &&
        node.gres_count(entry.name, found->type) == node.gres_count(entry.name)) {
      entry.type = found->type;
    }
  }
}

}  // namespace sverify::live
