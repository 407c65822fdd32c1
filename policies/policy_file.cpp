#include "policies/policy_file.h"

#include <fmt/core.h>
#include <yaml-cpp/emitter.h>
#include <yaml-cpp/emittermanip.h>

#include <algorithm>
#include <chrono>
#include <set>

#include "formats/spelling.h"
#include "formats/strings.h"
#include "formats/trace/flag_values.h"
#include "formats/yaml_tree.h"
#include "model/duration.h"

namespace sverify {
namespace {

using Form = Promise::Form;
using Kind = YamlValue::Kind;
using trace::excerpt;

constexpr std::size_t kMostPromises = 200;
constexpr std::size_t kMostSelectors = 16;
constexpr std::size_t kLongestName = 64;

struct FormKeys {
  const char* key;
  NameList companions;
};

// In the order of Promise::Form.
const std::vector<FormKeys>& forms() {
  static const std::vector<FormKeys> all = {{"starts_within", {"while"}},
                                            {"not_passed_after", {}},
                                            {"outranks", {}},
                                            {"holds_at_most", {"per"}},
                                            {"preempted_only_by", {"after", "notice", "mode"}},
                                            {"keeps_free", {}},
                                            {"can_run", {}}};
  return all;
}

std::string advice(const std::string& word, const NameList& known) {
  if (const std::string near = nearest_spelling(word, known); !near.empty())
    return fmt::format("write `{}`", near);
  std::string all;
  for (const std::string& each : known) all += (all.empty() ? "use " : ", ") + each;
  return all;
}

// One value stands for a list of one.
std::vector<YamlValue> listed(const YamlValue& value) {
  if (value.kind != Kind::List) return {value};
  std::vector<YamlValue> items = value.items;
  for (YamlValue& item : items) item.key = value.key;
  return items;
}

class Reader {
 public:
  explicit Reader(const TextFile& file) : file_(file), lines_(lines_of(file)) {}

  PolicyFile read() const {
    const YamlValue top = read_yaml_tree(file_);
    if (top.kind != Kind::Mapping) fail(top, "this is not a policy", "start it with `version: 1`");
    check_keys(top, {"version", "workload", "promises", "accept"});
    const YamlValue& version = required(top, "version");
    if (text(version) != "1") bad(version, "this release reads version 1");

    PolicyFile policy{.path = file_.path, .name = file_.name};
    for (const YamlValue& entry : section(top, "workload")) policy.workload = workload(entry);
    std::set<std::string> names;
    for (const YamlValue& entry : section(top, "promises")) {
      policy.promises.push_back(promise(entry));
      if (!names.insert(policy.promises.back().name).second)
        bad(required(entry, "name"), "an earlier promise has that name");
      if (names.size() > kMostPromises)
        fail(entry, fmt::format("there are more than {} promises", kMostPromises),
             "split the file");
    }
    for (const YamlValue& entry : section(top, "accept"))
      policy.accepted.push_back(acceptance(entry));
    return policy;
  }

 private:
  [[noreturn]] void fail(const YamlValue& at, std::string problem, std::string remedy) const {
    throw InputError(file_.path, at.line, std::move(problem), std::move(remedy));
  }

  [[noreturn]] void bad(const YamlValue& value, std::string remedy) const {
    constexpr const char* kKinds[] = {"empty", "empty", "this list", "this mapping"};
    const std::string shown =
        value.text.empty() ? kKinds[static_cast<int>(value.kind)] : excerpt(value.text);
    fail(value, fmt::format("`{}` cannot be {}", value.key, shown), std::move(remedy));
  }

  std::vector<YamlValue> section(const YamlValue& top, const std::string& key) const {
    const YamlValue* value = top.find(key);
    if (value == nullptr || value->kind == Kind::Empty) return {};
    return key == "workload" ? std::vector{*value} : listed(*value);
  }

  void check_keys(const YamlValue& mapping, const NameList& known) const {
    if (mapping.kind != Kind::Mapping) bad(mapping, "give keys and values: " + advice("", known));
    for (const YamlValue& item : mapping.items) {
      if (std::find(known.begin(), known.end(), item.key) == known.end())
        fail(item, "unknown key " + excerpt(item.key), advice(item.key, known));
    }
  }

  const YamlValue& required(const YamlValue& mapping, const std::string& key) const {
    const YamlValue* value = mapping.find(key);
    if (value == nullptr) fail(mapping, fmt::format("`{}` is missing", key), "add it");
    return *value;
  }

  const std::string& text(const YamlValue& value) const {
    if (trim(value.text).empty()) bad(value, "give one value");
    return value.text;
  }

  int choice(const YamlValue& value, const NameList& words) const {
    const auto found = std::find(words.begin(), words.end(), lower(text(value)));
    if (found == words.end()) bad(value, advice(value.text, words));
    return static_cast<int>(found - words.begin());
  }

  Count number(const YamlValue& value, Count least = 0) const {
    try {
      return value.key == "mem" ? trace::memory_in(text(value))
                                : trace::count_in(text(value), least, trace::kMaxCount);
    } catch (const trace::BadValue& error) {
      bad(value, error.remedy);
    }
  }

  Seconds duration(const YamlValue& value) const {
    const std::optional<Seconds> time = parse_duration(text(value));
    if (!time || *time > kYear) bad(value, "give up to a year, as 90s, 10m, 4h, 2d or 1-12:00:00");
    return *time;
  }

  Workload workload(const YamlValue& mapping) const {
    check_keys(mapping, {"max_time", "max_nodes", "interactive", "lift"});
    Workload result;
    for (const YamlValue& item : mapping.items) {
      if (item.key == "max_time") result.max_time = to_minutes(duration(item));
      if (result.max_time == 0) bad(item, "give at least a minute");
      if (item.key == "max_nodes") result.max_nodes = number(item, 1);
      if (item.key == "interactive") result.interactive = choice(item, {"false", "true"}) == 1;
      if (item.key != "lift") continue;
      for (const YamlValue& name : listed(item)) {
        const bool estimates = choice(name, {"exact-estimates", "no-owner-flags"}) == 0;
        (estimates ? result.exact_estimates : result.no_owner_flags) = false;
      }
    }
    return result;
  }

  Names names(const YamlValue& value) const {
    Names result{.line = value.line};
    // Slurm keeps accounts and QOS in lower case.
    const bool folds = value.key == "account" || value.key == "qos";
    for (const YamlValue& item : listed(value))
      result.names.push_back(folds ? lower(text(item)) : text(item));
    if (result.names.empty()) bad(value, "name at least one");
    return result;
  }

  Range range(const YamlValue& value) const {
    const auto edge = [&](const YamlValue& item) {
      return value.key == "time" ? to_minutes(duration(item)) : number(item);
    };
    if (value.kind == Kind::Text) return {edge(value), edge(value)};
    check_keys(value, {"min", "max"});
    Range result;
    for (const YamlValue& item : value.items)
      (item.key == "min" ? result.least : result.most) = edge(item);
    if (value.items.empty() || result.least > result.most)
      bad(value, "give `min`, `max`, or both with the smaller as `min`");
    return result;
  }

  Selector selector(const YamlValue& mapping) const {
    Selector result{.line = mapping.line};
    if (mapping.text == "all") return result;
    check_keys(mapping, {"partition", "user", "account", "qos", "nodes", "gpus", "time"});
    for (const YamlValue& item : mapping.items) {
      if (item.key == "partition") result.partitions = names(item);
      if (item.key == "user") result.users = names(item);
      if (item.key == "account") result.accounts = names(item);
      if (item.key == "qos") result.qos = names(item);
      if (item.key == "nodes") result.nodes = range(item);
      if (item.key == "gpus") result.gpus = range(item);
      if (item.key == "time") result.minutes = range(item);
    }
    return result;
  }

  std::vector<Selector> selectors(const YamlValue& value) const {
    std::vector<Selector> result;
    for (const YamlValue& item : listed(value)) result.push_back(selector(item));
    if (result.empty() || result.size() > kMostSelectors)
      bad(value, fmt::format("give 1 to {} selectors", kMostSelectors));
    return result;
  }

  Amount amount(YamlValue item, bool is_physical) const {
    Amount result{.resource = item.key, .line = item.line};
    result.is_percentage = is_physical && item.text.ends_with('%');
    if (result.is_percentage) {
      item.text.pop_back();
      if (item.text.find_first_not_of("0123456789") != std::string::npos || number(item) > 100)
        bad(item, "give a whole percentage, up to 100%");
    }
    result.value = item.key == "time" ? duration(item) / kMinute : number(item);
    return result;
  }

  std::vector<Amount> amounts(const YamlValue& mapping, const NameList& others) const {
    if (mapping.kind != Kind::Mapping || mapping.items.empty())
      bad(mapping, "give amounts, as {cpu: 300, gres/gpu: 50%}");
    std::vector<Amount> result;
    for (const YamlValue& item : mapping.items) {
      NameList known = {"cpu", "mem", "node", "gres/gpu"};
      const bool is_physical =
          item.key.starts_with("gres/") || std::count(known.begin(), known.end(), item.key) > 0;
      known.insert(known.end(), others.begin(), others.end());
      if (!is_physical && std::count(others.begin(), others.end(), item.key) == 0)
        fail(item, "unknown resource " + excerpt(item.key), advice(item.key, known));
      result.push_back(amount(item, is_physical));
    }
    return result;
  }

  Form form_of(const YamlValue& mapping) const {
    NameList keys;
    NameList known = {"name", "jobs", "except"};
    for (const FormKeys& form : forms()) {
      keys.emplace_back(form.key);
      known.emplace_back(form.key);
      known.insert(known.end(), form.companions.begin(), form.companions.end());
    }
    check_keys(mapping, known);
    const auto given = std::find_if(forms().begin(), forms().end(),
                                    [&](const FormKeys& form) { return mapping.find(form.key); });
    if (given == forms().end()) fail(mapping, "the promise promises nothing", advice("", keys));
    NameList own = {"name", "jobs", "except", given->key};
    own.insert(own.end(), given->companions.begin(), given->companions.end());
    for (const YamlValue& item : mapping.items) {
      if (std::find(own.begin(), own.end(), item.key) == own.end())
        fail(item, fmt::format("`{}` does not go with `{}`", item.key, given->key),
             "remove it, or write a second promise");
    }
    return static_cast<Form>(given - forms().begin());
  }

  void add_term(Promise& promise, const YamlValue& item) const {
    const std::string& key = item.key;
    if (key == "except") promise.jobs.except = selectors(item);
    if (key == "starts_within" || key == "not_passed_after" || key == "after")
      promise.time = duration(item);
    if (key == "notice") promise.notice = duration(item);
    if (key == "outranks" || (key == "preempted_only_by" && item.text != "nobody"))
      promise.others.any = selectors(item);
    if (key == "holds_at_most") promise.amounts = amounts(item, {"jobs", "submitted", "time"});
    if (key == "keeps_free") promise.amounts = amounts(item, {});
    if (key == "can_run") choice(item, {"true"});
    if (key == "while")
      promise.own_jobs_leave_room = choice(item, {"first-in-queue", "own-jobs-leave-room"}) == 1;
    if (key == "per")
      promise.per = static_cast<Promise::Per>(choice(item, {"all", "user", "account", "job"}));
    if (key == "mode")
      promise.mode = static_cast<PreemptMode>(1 + choice(item, {"cancel", "requeue", "suspend"}));
  }

  Promise promise(const YamlValue& mapping) const {
    Promise result{.form = form_of(mapping)};
    const YamlValue& name = required(mapping, "name");
    result.name = text(name);
    if (result.name.size() > kLongestName ||
        lower(result.name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") !=
            std::string::npos)
      bad(name, fmt::format("use up to {} letters, digits, - and _", kLongestName));
    const YamlValue& term = required(mapping, forms()[static_cast<int>(result.form)].key);
    const std::string_view line = lines_[std::min<std::size_t>(term.line, lines_.size()) - 1];
    result.at = {file_.name, term.line, term.key,
                 std::string(trim(line.substr(0, std::min<std::size_t>(line.find(" #"), 200))))};
    result.jobs.any = selectors(required(mapping, "jobs"));
    for (const YamlValue& item : mapping.items) add_term(result, item);
    return result;
  }

  std::string date(const YamlValue& value) const {
    const std::vector<std::string_view> parts = split(text(value), '-');
    const auto part = [&](std::size_t index) { return std::stoi(std::string(parts[index])); };
    const bool shaped = value.text.find_first_not_of("0123456789-") == std::string::npos &&
                        parts.size() == 3 && parts[0].size() == 4 && parts[1].size() == 2 &&
                        parts[2].size() == 2;
    if (!shaped || !(std::chrono::year(part(0)) / part(1) / part(2)).ok())
      bad(value, "give a date, as 2027-06-30");
    return value.text;
  }

  Acceptance acceptance(const YamlValue& mapping) const {
    check_keys(mapping, {"id", "reason", "until"});
    const YamlValue* until = mapping.find("until");
    return {text(required(mapping, "id")), text(required(mapping, "reason")),
            until != nullptr ? date(*until) : "", mapping.line};
  }

  const TextFile& file_;
  const std::vector<std::string_view> lines_;
};

}  // namespace

Named PolicyFile::named() const {
  Named all;
  for (const Promise& promise : promises) {
    for (const auto* list : {&promise.jobs.any, &promise.jobs.except, &promise.others.any}) {
      for (const Selector& each : *list) {
        all.users.insert(all.users.end(), each.users.names.begin(), each.users.names.end());
        all.accounts.insert(all.accounts.end(), each.accounts.names.begin(),
                            each.accounts.names.end());
      }
    }
  }
  return all;
}

PolicyFile read_policy(const TextFile& file) { return Reader(file).read(); }

std::string write_acceptances(const NameList& ids, const std::string& reason) {
  YAML::Emitter out;
  out << YAML::BeginMap << "accept" << YAML::BeginSeq;
  for (const std::string& id : ids) {
    out << YAML::Flow << YAML::BeginMap << "id" << id << "reason" << YAML::DoubleQuoted << reason
        << YAML::EndMap;
  }
  out << YAML::EndSeq << YAML::EndMap;
  return std::string(out.c_str()) + "\n";
}

}  // namespace sverify
