#include "formats/conf/values.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "formats/strings.h"
#include "model/duration.h"
#include "model/hostlist.h"

namespace sverify::conf {
namespace {

constexpr std::size_t kMaxValueBytes = std::size_t{1} << 20;
constexpr std::ptrdiff_t kMaxOptions = 1000;
// Leaves room to add up two million nodes.
constexpr Count kLargestAmount = Count{1} << 40;

Count largest(Type type) {
  return type == Type::U16 ? 65'535 : type == Type::U32 ? 4'294'967'295 : kLargestAmount;
}

std::optional<Count> parse_yes_no(std::string_view text) {
  for (const std::string_view word : {"yes", "up", "true", "1"}) {
    if (same_word(text, word)) return 1;
  }
  for (const std::string_view word : {"no", "down", "false", "0"}) {
    if (same_word(text, word)) return 0;
  }
  return std::nullopt;
}

class Checker {
 public:
  explicit Checker(Problems& problems) : problems_(problems) {}

  void check(Statement& statement) {
    if (statement.scope == Scope::Partition && ++partitions_ > kMaxPartitions) {
      problems_.give_up(statement.head(),
                        fmt::format("there are more than {} partitions", kMaxPartitions),
                        "check a part of the site");
    }
    if (statement.scope != Scope::Global) on_line_.clear();
    for (Pair& pair : statement.pairs) {
      const bool first = &pair == &statement.head() && statement.scope != Scope::GresConf;
      if (!first && statement.scope == Scope::Global) {
        problems_.error(pair,
                        fmt::format("{} follows {} on one line", excerpt(pair.key),
                                    excerpt(statement.head().key)),
                        find_key(Scope::Global, statement.head().key) != nullptr
                            ? "give each cluster-wide key a line of its own"
                            : "start the line with NodeName= or PartitionName=");
        return;
      }
      const Scope scope = first ? Scope::Global : statement.scope;
      if (pair.known == nullptr) pair.known = find_key(scope, pair.key);
      if (pair.known == nullptr) {
        explain_unknown(pair, scope);
        if (first) return;
      } else if (!read_value(pair)) {
        pair.known = nullptr;
      } else if (!pair.is("SlurmctldHost")) {
        note_repeat(pair, statement.scope == Scope::Global ? globals_ : on_line_);
      }
    }
  }

 private:
  void explain_unknown(const Pair& pair, Scope scope) {
    const std::string where = scope == Scope::Global || scope == Scope::GresConf
                                  ? std::string(scope_name(scope))
                                  : fmt::format("a {} line", scope_name(scope));
    std::string remedy = suggest(pair.key, key_names(scope), "remove it");
    for (const Key& key : all_keys()) {
      if (!same_word(key.name, pair.key) || key.scope == Scope::GresConf) continue;
      remedy = key.scope == Scope::Global ? "put it first on a line of its own"
               : is_option(key.scope)
                   ? fmt::format("it belongs in {}", scope_name(key.scope))
                   : fmt::format("it belongs on a {} line", scope_name(key.scope));
      break;
    }
    problems_.error(pair, fmt::format("{} is not a key of {}", excerpt(pair.key), where), remedy);
  }

  // SYN-4
  void note_repeat(const Pair& pair, std::vector<const Pair*>& earlier) {
    const auto old = std::find_if(earlier.begin(), earlier.end(),
                                  [&](const Pair* other) { return other->known == pair.known; });
    if (old == earlier.end()) return earlier.push_back(&pair);
    problems_.warn(pair,
                   fmt::format("{} is set again, so Slurm drops the value at {}:{}", pair.key,
                               (*old)->file->name, (*old)->line),
                   "keep one of the two");
    *old = &pair;
  }

  // Slurm would take the keys that follow as part of this value.
  bool swallows_keys(const Pair& pair) {
    const bool is_name = pair.known->type == Type::Hosts || pair.is("PartitionName");
    if (pair.value.find("\xC2\xA0") != std::string::npos && !pair.is("Reason")) {
      problems_.error(pair, quote(pair) + " holds a no-break space", "type a plain space there");
    } else if (is_name && pair.value.find('=') != std::string::npos) {
      problems_.error(pair, quote(pair) + " takes another key into its value",
                      "give it a value of its own, and end any quotes after that");
    } else {
      return false;
    }
    return true;
  }

  bool read_value(Pair& pair) {
    if (swallows_keys(pair)) return false;
    const Type type = pair.known->type;
    if (type == Type::Hosts) return check_hosts(pair);
    const bool has_options = is_option(scope_opened_by(pair.key));
    if (pair.value.size() > kMaxValueBytes ||
        (has_options && std::count(pair.value.begin(), pair.value.end(), ',') >= kMaxOptions)) {
      problems_.give_up(pair,
                        fmt::format("the value of {} is past the limit of 1 MB or {} options",
                                    pair.key, kMaxOptions),
                        "shorten it");
    }
    if (type == Type::Text) return true;
    const std::optional<Count> number = type == Type::YesNo  ? parse_yes_no(pair.value)
                                        : type == Type::Time ? parse_slurm_time(pair.value)
                                                             : parse_unsigned(pair.value, type);
    if (number) {
      pair.number = *number;
      warn_of_octal(pair);
    } else {
      explain_value(pair);
    }
    return number.has_value();
  }

  void warn_of_octal(const Pair& pair) {
    const std::string& text = pair.value;
    if (pair.known->type == Type::Time || pair.number < 8 || text[0] != '0' ||
        lower(text[1]) == 'x') {
      return;
    }
    problems_.warn(pair,
                   fmt::format("{} is octal to Slurm, and means {}", quote(pair), pair.number),
                   "remove the leading zero");
  }

  void explain_value(const Pair& pair) {
    const Type type = pair.known->type;
    if (type == Type::YesNo) {
      problems_.error(pair, quote(pair) + " is neither yes nor no", "write YES or NO");
    } else if (type == Type::Time) {
      problems_.error(pair, quote(pair) + " is not a time of at most 68 years",
                      "write minutes, HH:MM:SS, D-HH:MM:SS or UNLIMITED");
    } else {
      problems_.error(
          pair, fmt::format("{} is not a whole number from 0 to {}", quote(pair), largest(type)),
          pair.known->name.find("Mem") != std::string_view::npos
              ? "write megabytes, with no unit"
              : "write plain digits, or UNLIMITED");
    }
  }

  bool check_hosts(const Pair& pair) {
    const HostlistSize size = measure_hostlist(pair.value);
    if (!size.problem.empty()) {
      problems_.error(pair,
                      fmt::format("{} is not a valid host list: {}", quote(pair), size.problem),
                      "write names and ascending ranges, as in n[01-16],gpu3");
      return false;
    }
    if (pair.known->scope == Scope::Global && pair.is("NodeName")) nodes_ += size.names;
    listed_ += size.names;
    if (nodes_ > kMaxNodes) {
      problems_.give_up(pair, fmt::format("the site has more than {} nodes", kMaxNodes),
                        "check the ranges");
    }
    if (listed_ > kMaxListedNodes) {
      problems_.give_up(
          pair, fmt::format("the host lists name more than {} nodes in all", kMaxListedNodes),
          "check the ranges");
    }
    return true;
  }

  Problems& problems_;
  std::vector<const Pair*> globals_;
  std::vector<const Pair*> on_line_;
  Count partitions_ = 0;
  Count nodes_ = 0;
  Count listed_ = 0;
};

}  // namespace

void check_values(std::vector<Statement>& statements, Problems& problems) {
  Checker checker(problems);
  for (Statement& statement : statements) checker.check(statement);
}

std::optional<Count> parse_unsigned(std::string_view text, Type type) {
  if (same_word(text, "UNLIMITED") || same_word(text, "INFINITE")) return kUnlimited;
  if (text.starts_with('+')) text.remove_prefix(1);
  const bool thousands = type != Type::U16 && !text.empty() && lower(text.back()) == 'k';
  if (thousands) text.remove_suffix(1);
  const bool hex = same_word(text.substr(0, 2), "0x");
  const int base = hex ? 16 : text.starts_with('0') ? 8 : 10;
  if (hex) text.remove_prefix(2);
  Count value = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  const Count scale = thousands ? 1024 : 1;
  if (error != std::errc() || stop != text.data() + text.size() || text[0] == '-' ||
      value > largest(type) / scale) {
    return std::nullopt;
  }
  return value * scale;
}

std::optional<Count> parse_scaled(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const std::size_t power = std::string_view("kmgtp").find(lower(text.back())) + 1;
  if (power > 0) text.remove_suffix(1);
  Count value = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const Count scale = Count{1} << (10 * power);
  if (error != std::errc() || stop != text.data() + text.size() || value < 0 ||
      value > (4 * kLargestAmount) / scale) {
    return std::nullopt;
  }
  return value * scale;
}

}  // namespace sverify::conf
