#include "formats/conf/case_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "formats/conf/logical_line.h"
#include "formats/conf/values.h"
#include "formats/strings.h"
#include "model/duration.h"
#include "model/hostlist.h"

namespace sverify::conf {
namespace {

constexpr std::size_t kMaxCommands = 10'000;

// Split at blanks outside quotes. A word without = has only a key.
Statement words_of(const LogicalLine& line) {
  constexpr std::size_t kMaxWords = 100'000;
  const std::string_view text = line.text();
  Statement words;
  for (std::size_t at = 0; (at = text.find_first_not_of(" \t", at)) < text.size();) {
    const std::size_t begin = at;
    std::string word;
    for (char quote = 0; at < text.size() && (quote != 0 || (text[at] != ' ' && text[at] != '\t'));
         ++at) {
      if (text[at] == quote || (quote == 0 && (text[at] == '"' || text[at] == '\''))) {
        quote = quote == 0 ? text[at] : '\0';
      } else {
        word += text[at];
      }
    }
    Pair pair = line.place(begin, begin, at);
    if (words.pairs.size() == kMaxWords) {
      throw InputError(pair.file->path, pair.line,
                       fmt::format("one line has more than {} words", kMaxWords), "split it");
    }
    const std::size_t equals = word.find('=');
    pair.key = word.substr(0, equals);
    if (equals != std::string::npos) pair.value = word.substr(equals + 1);
    words.pairs.push_back(std::move(pair));
  }
  return words;
}

// scontrol takes any start of a key that is long enough to tell it apart.
const Pair* find_word(const Statement& words, std::string_view key, std::size_t shortest) {
  for (const Pair& pair : words.pairs) {
    if (pair.key.size() >= shortest && same_word(pair.key, key.substr(0, pair.key.size())) &&
        !pair.value.empty() && pair.value != "(null)") {
      return &pair;
    }
  }
  return nullptr;
}

bool only_sets_state(const Statement& words) {
  const Pair* state = find_word(words, "State", 1);
  const Pair* nodes = find_word(words, "NodeName", 3);
  const Pair* reason = find_word(words, "Reason", 1);
  return state != nullptr && nodes != nullptr &&
         words.pairs.size() == (reason != nullptr ? 3U : 2U);
}

std::optional<Seconds> time_after(std::string_view text, Seconds zero) {
  constexpr std::pair<std::string_view, Seconds> kUnits[] = {
      {"seconds", 1}, {"minutes", kMinute}, {"hours", kHour}, {"days", kDay}, {"weeks", 7 * kDay}};
  const std::string word = lower(text);
  if (word == "now") return 0;
  if (!word.starts_with("now+")) {
    const auto moment = parse_moment(text);
    return moment ? std::optional(*moment - zero) : std::nullopt;
  }
  const std::size_t unit = std::min(word.find_first_not_of("0123456789", 4), word.size());
  const auto amount = parse_scaled(word.substr(4, unit - 4));
  for (const auto& [name, length] : kUnits) {
    if (amount && *amount < 100 * kYear / length && name.starts_with(word.substr(unit)))
      return *amount * length;
  }
  return std::nullopt;
}

bool read_period(const Statement& pairs, Seconds zero, Reservation& reservation,
                 Problems& problems) {
  const auto moment = [&](std::string_view key, std::size_t shortest) {
    const Pair* pair = find_word(pairs, key, shortest);
    return pair == nullptr ? kNever : time_after(pair->value, zero).value_or(kNever);
  };
  const Pair* duration = find_word(pairs, "Duration", 3);
  const Seconds length = duration == nullptr ? -1 : parse_slurm_time(duration->value).value_or(-1);
  reservation.start = moment("StartTime", 5);
  reservation.end = moment("EndTime", 3);
  const bool has_end = reservation.end != kNever;
  if (!has_end && length >= 0 && length != kUnlimited) {
    reservation.end = reservation.start + to_minutes(length) * kMinute;
  }
  if (reservation.start == kNever || (!has_end && length < 0) ||
      reservation.end < reservation.start) {
    problems.error(pairs.head(),
                   "the reservation needs a StartTime, and a Duration or a later EndTime",
                   "write times as 2026-01-05T09:00:00 or now+2hours");
    return false;
  }
  return true;
}

bool check_hosts(const Pair& list, Count& listed, Problems& problems) {
  const HostlistSize size = measure_hostlist(list.value);
  listed += size.names;
  if (size.problem.empty() && listed <= kMaxListedNodes) return true;
  problems.error(
      list,
      fmt::format("{} is not a valid host list: {}", quote(list),
                  size.problem.empty() ? "the lists are too long together" : size.problem),
      "write names and ascending ranges, as in n[01-16],gpu3");
  return false;
}

}  // namespace

std::optional<Seconds> parse_moment(std::string_view text) {
  const std::string terminated(text);
  for (const char* format : {"%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M", "%Y-%m-%d"}) {
    std::tm parts{};
    const char* end = strptime(terminated.c_str(), format, &parts);
    if (end != nullptr && *end == '\0') return timegm(&parts);
  }
  return std::nullopt;
}

std::string moment_text(Seconds unix_time) {
  const std::time_t time = unix_time;
  std::tm parts{};
  gmtime_r(&time, &parts);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%S", &parts)};
}

std::vector<StateChange> ScontrolCommands::state_changes() const {
  std::vector<StateChange> changes;
  for (const Statement& words : node_updates) {
    changes.push_back({find_word(words, "NodeName", 3), find_word(words, "State", 1)});
  }
  return changes;
}

ScontrolCommands read_scontrol_commands(const TextFile& file, Site& site, Problems& problems) {
  ScontrolCommands commands;
  Count listed = 0;
  std::size_t count = 0;
  for (LogicalLine line(file); line.next();) {
    Statement words = words_of(line);
    if (!words.pairs.empty() && words.head().key == "scontrol")
      words.pairs.erase(words.pairs.begin());
    if (words.pairs.empty()) continue;
    const Pair verb = words.head();
    if (++count > kMaxCommands) {
      problems.give_up(verb, fmt::format("there are more than {} commands", kMaxCommands),
                       "join some");
    }
    words.pairs.erase(words.pairs.begin());
    const bool reserves = !words.pairs.empty() && lower(words.head().key).starts_with("res");
    if (same_word(verb.key, "create") && reserves) {
      commands.reservations.push_back(std::move(words));
    } else if (same_word(verb.key, "update") && only_sets_state(words)) {
      if (check_hosts(*find_word(words, "NodeName", 3), listed, problems)) {
        commands.node_updates.push_back(std::move(words));
      }
    } else {
      site.not_modelled.push_back({*verb.origin(), "this scontrol command is not applied"});
    }
  }
  return commands;
}

void read_reservation(const Statement& pairs, Seconds zero, Site& site, Problems& problems) {
  const auto value = [&](std::string_view key, std::size_t shortest) {
    const Pair* pair = find_word(pairs, key, shortest);
    return pair == nullptr ? std::string() : pair->value;
  };
  const Pair* name = find_word(pairs, "ReservationName", 3);
  Reservation reservation{.name = name != nullptr
                                      ? name->value
                                      : fmt::format("reservation_{}", site.reservations.size() + 1),
                          .users = items_of(value("Users", 1)),
                          .accounts = items_of(lower(value("Accounts", 1))),
                          .partition = value("PartitionName", 1),
                          .flags = items_of(value("Flags", 2)),
                          .origin = (name != nullptr ? *name : pairs.head()).origin()};
  for (std::string& flag : reservation.flags) {
    for (char& letter : flag)
      letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  }
  // Slurm shows these for any reservation made with Nodes=.
  std::erase_if(reservation.flags,
                [](const auto& flag) { return flag == "SPEC_NODES" || flag == "ALL_NODES"; });
  if (!read_period(pairs, zero, reservation, problems)) return;

  const Pair* nodes = find_word(pairs, "Nodes", 5);
  if (nodes == nullptr) {
    site.not_modelled.push_back(
        {*reservation.origin, "a reservation that names no nodes is left out"});
    return;
  }
  Count listed = 0;
  for (const Reservation& other : site.reservations)
    listed += static_cast<Count>(other.nodes.size());
  if (!check_hosts(*nodes, listed, problems)) return;
  reservation.nodes = nodes_named(*nodes, site, problems);
  const PartitionId partition = site.find_partition(reservation.partition);
  if (partition != kNone && same_word(nodes->value, "ALL")) {
    std::erase_if(reservation.nodes, [&](NodeId node) {
      return !site.in_partition(site.nodes->class_of[node], partition);
    });
  }
  for (const std::string_view key : {"CoreCnt", "Licenses", "Groups", "TRES"}) {
    const Pair* extra = find_word(pairs, key, key.size());
    const bool shown_for_all =
        find_word(pairs, "State", 5) != nullptr && (key == "CoreCnt" || key == "TRES");
    if (extra == nullptr || shown_for_all) continue;
    site.not_modelled.push_back(
        {*extra->origin(), "a reservation is modelled as whole nodes, for its users and accounts"});
  }
  site.reservations.push_back(std::move(reservation));
}

std::vector<UnixGroup> read_groups(const TextFile& file) {
  std::vector<UnixGroup> groups;
  for (LogicalLine line(file); line.next();) {
    const Statement words = words_of(line);
    if (words.pairs.empty()) continue;
    if (words.head().key.find(':') != std::string::npos) {
      throw InputError(file.path, words.head().line, "this line is in the form of /etc/group",
                       "write the group and then its users, with spaces between");
    }
    UnixGroup& group = groups.emplace_back(UnixGroup{words.head().key, {}});
    for (std::size_t index = 1; index < words.pairs.size(); ++index)
      group.users.push_back(words.pairs[index].key);
  }
  return groups;
}

}  // namespace sverify::conf
