#include "model/hostlist.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>

namespace sverify {
namespace {

constexpr std::size_t kMaxDigits = 18;
constexpr Count kMaxNameLength = 255;
constexpr Count kMaxListBytes = Count{64} << 20;
constexpr std::string_view kSeparators = ", \t\r\n";

struct Range {
  Count first = 0;
  Count last = 0;
  std::size_t width = 0;  // of the lower bound, which sets the padding
};

// "r[1-2]" in "r[1-2]n[08-09]". Text after the last bracket has no ranges.
struct Part {
  std::string_view text;
  std::vector<Range> ranges;
};

std::optional<Count> number(std::string_view digits) {
  Count value = 0;
  const char* const end = digits.data() + digits.size();
  if (digits.empty() || digits.size() > kMaxDigits || digits[0] == '-') return std::nullopt;
  if (std::from_chars(digits.data(), end, value).ptr != end) return std::nullopt;
  return value;
}

std::string padded(Count value, std::size_t width) {
  const std::string digits = std::to_string(value);
  return digits.size() < width ? std::string(width - digits.size(), '0') + digits : digits;
}

// Each of these gives the problem, or nothing.
std::string read_ranges(std::string_view text, std::vector<Range>& ranges) {
  while (true) {
    const std::string_view piece = text.substr(0, text.find(','));
    const std::size_t dash = piece.find('-');
    const std::string_view lower = piece.substr(0, dash);
    const auto first = number(lower);
    const auto last = dash == std::string_view::npos ? first : number(piece.substr(dash + 1));
    if (!first || !last) {
      return fmt::format("[{:.40}] is not a number or a range of up to {} digits", piece,
                         kMaxDigits);
    }
    if (*first > *last) return fmt::format("the range [{}] runs downwards", piece);
    ranges.push_back({*first, *last, lower.size()});
    if (piece.size() == text.size()) return {};
    if (static_cast<Count>(ranges.size()) > kMaxNodes) return {};  // refused by its size
    text.remove_prefix(piece.size() + 1);
  }
}

// Takes one item off the front of `text`.
std::string read_item(std::string_view& text, std::vector<Part>& parts) {
  parts.clear();
  while (!text.empty() && kSeparators.find(text[0]) == std::string_view::npos) {
    if (static_cast<Count>(parts.size()) > kMaxNameLength) return {};  // refused by its length
    const std::size_t end = std::min(text.find_first_of("[], \t\r\n"), text.size());
    parts.push_back({text.substr(0, end), {}});
    text.remove_prefix(end);
    if (text.starts_with(']')) return "a ] has no [ before it";
    if (!text.starts_with('[')) break;
    const std::size_t close = text.find_first_of("[]", 1);
    if (close == std::string_view::npos) return "a [ is not closed";
    if (text[close] == '[') return "brackets cannot be nested";
    std::string problem = read_ranges(text.substr(1, close - 1), parts.back().ranges);
    if (!problem.empty()) return problem;
    text.remove_prefix(close + 1);
  }
  return {};
}

template <class Visit>
std::string for_each_item(std::string_view text, Visit visit) {
  std::vector<Part> parts;
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(kSeparators), text.size()));
    if (text.empty()) return {};
    std::string problem = read_item(text, parts);
    if (problem.empty()) problem = visit(parts);
    if (!problem.empty()) return problem;
  }
}

std::string add_size(const std::vector<Part>& parts, HostlistSize& size) {
  Count names = 1;
  Count length = 0;
  for (const Part& part : parts) {
    Count choices = part.ranges.empty() ? 1 : 0;
    std::size_t digits = 0;
    for (const Range& range : part.ranges) {
      choices = std::min(choices + (range.last - range.first + 1), kMaxNodes + 1);
      digits = std::max({digits, range.width, std::to_string(range.last).size()});
    }
    names = std::min(names * choices, kMaxNodes + 1);
    length += static_cast<Count>(part.text.size() + digits);
  }
  size.names += names;
  size.bytes += names * length;
  if (size.names > kMaxNodes) return fmt::format("it names more than {} nodes", kMaxNodes);
  if (length > kMaxNameLength) {
    return fmt::format("a name is longer than {} characters", kMaxNameLength);
  }
  if (size.bytes > kMaxListBytes) return "its names take more than 64 MB";
  return {};
}

void expand(const std::vector<Part>& parts, std::size_t index, std::string name,
            std::vector<std::string>& names) {
  if (index < parts.size()) name += parts[index].text;
  if (index == parts.size() || parts[index].ranges.empty()) {
    names.push_back(std::move(name));
    return;
  }
  for (const Range& range : parts[index].ranges) {
    for (Count value = range.first; value <= range.last; ++value) {
      expand(parts, index + 1, name + padded(value, range.width), names);
    }
  }
}

// The name without the number that ends it; all of the name if there is none.
std::string_view stem(std::string_view name) {
  const std::size_t digits = name.size() - (name.find_last_not_of("0123456789") + 1);
  return digits > kMaxDigits ? name : name.substr(0, name.size() - digits);
}

// "1-3,07" for the names from `begin` to `end`, which share their first `skip` characters.
std::string ranges_of(const std::vector<std::string>& names, std::size_t begin, std::size_t end,
                      std::size_t skip) {
  const auto digits = [&](std::size_t index) {
    return std::string_view(names[index]).substr(skip);
  };
  std::string text;
  while (begin < end) {
    std::size_t last = begin;
    Count value = *number(digits(begin));
    while (last + 1 < end && digits(last + 1) == padded(++value, digits(begin).size())) ++last;
    if (!text.empty()) text += ',';
    text += digits(begin);
    if (last > begin) text.append("-").append(digits(last));
    begin = last + 1;
  }
  return text;
}

}  // namespace

HostlistSize measure_hostlist(std::string_view text) {
  HostlistSize size;
  size.problem = for_each_item(text, [&](const auto& parts) { return add_size(parts, size); });
  return size;
}

Hostlist expand_hostlist(std::string_view text) {
  const HostlistSize size = measure_hostlist(text);
  Hostlist list{{}, size.problem};
  if (!list.problem.empty()) return list;
  list.names.reserve(size.names);
  for_each_item(text, [&](const auto& parts) {
    expand(parts, 0, {}, list.names);
    return std::string();
  });
  return list;
}

std::string compress_hostlist(const std::vector<std::string>& names) {
  std::string text;
  for (std::size_t begin = 0, end = 0; begin < names.size(); begin = end) {
    const std::string_view prefix = stem(names[begin]);
    const auto joins = [&](const std::string& name) {
      return name.size() > prefix.size() && stem(name) == prefix;
    };
    end = begin + 1;
    while (end < names.size() && joins(names[begin]) && joins(names[end])) ++end;
    if (begin > 0) text += ',';
    text += end == begin + 1
                ? names[begin]
                : fmt::format("{}[{}]", prefix, ranges_of(names, begin, end, prefix.size()));
  }
  return text;
}

}  // namespace sverify
