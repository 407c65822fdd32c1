#include "formats/conf/release_choice.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/strings.h"

namespace sverify::conf {
namespace {

// A setting that only some releases accept.
struct Need {
  const Pair* at;
  std::string what;
  int first;
  int last;
  std::string_view instead{};

  bool met_by(Release release) const { return first <= release.number && release.number <= last; }
};

struct DatedValue {
  std::string_view key;
  std::string_view word;
  int first;
  int last;
  std::string_view instead{};
};

constexpr DatedValue kDatedValues[] = {
    {"SelectType", "select/cons_res", 0, 2302, "write select/cons_tres"},
    {"SelectType", "select/cons_tres", 1905, kCurrent},
    {"SelectType", "select/serial", 0, 1808, "write select/cons_tres"},
    {"SelectType", "select/cray", 0, 1808, "write select/cons_tres"},
    {"SelectType", "select/cray_aries", 1905, 2311, "write select/cons_tres"},
    {"SchedulerType", "sched/wiki", 0, 1605, "write sched/backfill"},
    {"SchedulerType", "sched/wiki2", 0, 1605, "write sched/backfill"},
    {"AccountingStorageType", "accounting_storage/filetxt", 0, 2002},
    {"FastSchedule", "0", 0, 1905},
    {"FastSchedule", "2", 0, 1905, "write SlurmdParameters=config_overrides"},
    {"PreemptMode", "WITHIN", 2205, kCurrent},
    {"PreemptMode", "PRIORITY", 2505, kCurrent},
    {"SchedulerParameters", "max_job_bf", 0, 1905, "write bf_max_job_test"},
};

// SYN-8
bool has_text_after_brackets(std::string_view list) {
  for (std::size_t at = list.find(']'); at != std::string_view::npos; at = list.find(']', at + 1)) {
    const std::size_t next = std::min(list.find_first_of("[, \t", at), list.size());
    if (next > at + 1 && (next == list.size() || list[next] != '[')) return true;
  }
  return false;
}

void add_needs(const Pair& pair, std::vector<Need>& needs) {
  const auto add = [&](const Key& key, const std::string& what) {
    if (key.first == 0 && key.tolerated_until == kCurrent) return;
    needs.push_back({&pair, what, key.first, key.tolerated_until});
  };
  add(*pair.known, pair.key);
  if (pair.known->type == Type::Hosts && has_text_after_brackets(pair.value)) {
    needs.push_back({&pair, "text after the last bracket of a name", 2311, kCurrent});
  }
  for (const DatedValue& dated : kDatedValues) {
    if (!pair.is(dated.key)) continue;
    for (const std::string& item : items_of(pair.value)) {
      if (!same_word(item.substr(0, item.find('=')), dated.word)) continue;
      needs.push_back(
          {&pair, pair.key + "=" + excerpt(item), dated.first, dated.last, dated.instead});
    }
  }
  if (!pair.is("SelectTypeParameters")) return;
  for (const std::string& item : items_of(pair.value)) {
    if (const Key* key = find_key(Scope::SelectTypeParameters, item)) add(*key, item);
  }
}

std::vector<Need> needs_of(const std::vector<Statement>& statements) {
  std::vector<Need> needs;
  const Record globals = global_keys(statements);
  for (const Pair* pair : globals.pairs()) add_needs(*pair, needs);
  for (const Statement& statement : statements) {
    if (statement.scope == Scope::Global) continue;
    for (const Pair& pair : statement.pairs) {
      if (pair.known != nullptr) add_needs(pair, needs);
    }
  }
  return needs;
}

std::string place_of(const Need& need) {
  return fmt::format("{} at {}:{}", need.what, need.at->file->name, need.at->line);
}

ReleaseChoice best_release(const std::vector<Need>& needs, Problems& problems) {
  const Release oldest = known_releases().front();
  const auto find = [&](auto test) { return std::find_if(needs.begin(), needs.end(), test); };
  const auto refusals = [&](Release release) {
    return std::count_if(needs.begin(), needs.end(), [&](const Need& need) {
      return need.last < oldest.number ? release != oldest : !need.met_by(release);
    });
  };
  const Release best =
      *std::min_element(known_releases().rbegin(), known_releases().rend(),
                        [&](Release a, Release b) { return refusals(a) < refusals(b); });

  const auto ancient = find([&](const Need& need) { return need.last < oldest.number; });
  if (ancient != needs.end() && best == oldest) {
    problems.warn(*ancient->at,
                  fmt::format("{} dates this file before Slurm {}, as which it is modelled",
                              ancient->what, to_string(oldest)),
                  "results may differ from the older release");
    return {best, "the oldest modelled; the file is older (" + place_of(*ancient) + ")"};
  }
  if (refusals(best) > 0)
    return {best, "the newest that refuses the fewest settings; none accepts all"};
  const auto holds_back = find([&](const Need& need) { return need.last == best.number; });
  return {best, "the newest that accepts every setting" +
                    (holds_back == needs.end() ? "" : " (" + place_of(*holds_back) + ")")};
}

void report_refusal(const Need& need, Release release, Problems& problems) {
  const bool too_new = release.number < need.first;
  problems.refused(*need.at,
                   fmt::format("Slurm {} refuses {}, which {} {}", to_string(release), need.what,
                               too_new ? "came with" : "was last accepted by",
                               to_string(Release{too_new ? need.first : need.last})),
                   fmt::format("{}, or slurmctld will not start",
                               need.instead.empty() ? "remove it" : need.instead));
}

}  // namespace

std::optional<ReleaseChoice> release_in_comment(const TextFile& file, Problems& problems) {
  const std::string_view bytes = file.bytes;
  const std::size_t at = bytes.find(kReleaseComment);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view rest = bytes.substr(at + kReleaseComment.size());
  const Pair place{
      .file = &file,
      .line = 1 + static_cast<int>(std::count(bytes.begin(), bytes.begin() + at, '\n'))};
  if (const auto release = parse_release(trim(rest.substr(0, rest.find('\n'))))) {
    return stated_release(*release, place, problems);
  }
  problems.error(place, "this comment names no release", "write one such as 22.05");
  return std::nullopt;
}

ReleaseChoice stated_release(Release stated, const Pair& at, Problems& problems) {
  const auto& known = known_releases();
  const auto later = std::upper_bound(known.begin(), known.end(), stated);
  const Release nearest = later == known.begin() ? *later : *std::prev(later);
  const std::string source = fmt::format("{}:{}", at.file->name, at.line);
  if (nearest == stated) return {stated, "as " + source + " says"};
  problems.warn(at,
                fmt::format("Slurm {} is modelled as {}, the nearest that is known",
                            to_string(stated), to_string(nearest)),
                "results may differ where the two do");
  return {nearest, fmt::format("the nearest to the {} of {}", to_string(stated), source)};
}

ReleaseChoice choose_release(const std::vector<Statement>& statements,
                             const std::optional<ReleaseChoice>& given, Problems& problems) {
  const std::vector<Need> needs = needs_of(statements);
  ReleaseChoice choice = given ? *given : best_release(needs, problems);
  for (const Need& need : needs) {
    if (!need.met_by(choice.release)) report_refusal(need, choice.release, problems);
  }
  const Record globals = global_keys(statements);
  for (const Pair* pair : globals.pairs()) {
    const Key& key = *pair->known;
    if (key.last < choice.release.number && choice.release.number <= key.tolerated_until) {
      problems.warn(*pair, fmt::format("Slurm {} ignores {}", to_string(choice.release), pair->key),
                    "remove it");
    }
  }
  return choice;
}

}  // namespace sverify::conf
