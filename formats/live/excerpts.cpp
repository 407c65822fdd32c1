#include "formats/live/excerpts.h"

#include <fmt/core.h>

#include <deque>

#include "formats/accounting/keys.h"
#include "formats/conf/keys.h"
#include "formats/conf/scontrol_records.h"
#include "formats/live/records.h"
#include "formats/live/slurm_words.h"
#include "formats/strings.h"

namespace sverify::live {
namespace {

using Kind = Aliases::Kind;

bool is_among(std::string_view word, std::string_view words) {
  for (Word next; !(next = take_word(words)).text.empty();) {
    if (same_word(next.text, word)) return true;
  }
  return false;
}

// Slurm keeps such a list as it was written, with any option that it does not know.
std::string renamed_options(conf::Scope scope, std::string_view list, Aliases& aliases) {
  std::string text;
  for (const std::string_view option : split(list, ',')) {
    const std::string_view name = before(option, "=:");
    const bool is_plain =
        conf::find_key(scope, trim(name)) != nullptr &&
        option.find_first_not_of("0123456789=:.- ", name.size()) == std::string_view::npos;
    if (!text.empty()) text += ',';
    text += is_plain ? option : std::string_view(aliases.of(Kind::Text, option));
  }
  return text;
}

// A plugin, or a setting that is left out of the model, holds whatever the site wrote.
std::string renamed(const conf::Key* key, std::string_view name, std::string_view value,
                    Aliases* aliases) {
  if (aliases == nullptr || conf::is_unset(value) || value == "ALL") return std::string(value);
  if (key == nullptr || Aliases::holds_names(name)) return aliases->in_value(name, value);
  if (is_among(name, "SchedulerParameters PreemptParameters"))
    return renamed_options(conf::scope_opened_by(name), value, *aliases);
  const bool is_free =
      name.ends_with("Type") ||
      (key->use != conf::Use::Modelled && !is_among(name, "PrologFlags SuspendTime") &&
       (key->type == conf::Type::Text || key->type == conf::Type::Hosts));
  return is_free && !is_slurms_value(value) ? aliases->of(Kind::Text, value)
                                            : aliases->in_value(name, value);
}

const conf::Key* effective_key(conf::Scope scope, std::string_view name) {
  const conf::Key* key = conf::find_key(scope, name);
  return key == nullptr || key->use == conf::Use::NoEffect ? nullptr : key;
}

struct RecordKind {
  std::string_view head;
  std::optional<conf::Scope> scope;  // of its settings
  std::string_view others;
  std::string_view if_none;
};

constexpr RecordKind kRecordKinds[] = {
    {"NodeName", conf::Scope::Node,
     "CPUAlloc CPUEfctv CPUTot AvailableFeatures ActiveFeatures GresUsed Version AllocMem Owner "
     "Partitions CfgTRES AllocTRES Reason",
     ""},
    {"PartitionName", conf::Scope::Partition, "TotalCPUs TotalNodes JobDefaults TRES", ""},
    {"ReservationName", std::nullopt,
     "StartTime EndTime Duration Nodes NodeCnt CoreCnt Features PartitionName Flags TRES Users "
     "Groups Accounts Licenses State NodeName CoreIDs",
     "No reservations in the system"},
    {"LicenseName", std::nullopt, "Total Used Free Reserved Remote", "No licenses configured"}};

// Some of Slurm's sentences go on to name a partition, an account or a reservation.
std::string renamed_reason(std::string_view reason, Aliases& aliases) {
  std::string plain(reason);
  std::ranges::replace(plain, ' ', '_');
  if (constexpr std::string_view kList = "ReqNodeNotAvail,_UnavailableNodes:";
      plain.starts_with(kList)) {
    return std::string(kList) + aliases.in_list(Kind::Node, after(plain, ':'));
  }
  for (const std::string_view sentence :
       {"ReqNodeNotAvail,_Reserved_for_maintenance",
        "ReqNodeNotAvail,_May_be_reserved_for_other_job", "ReqNodeNotAvail",
        "Nodes_required_for_job_are_DOWN,_DRAINED_or_reserved",
        "Job's_QOS_not_permitted_to_use_this_partition",
        "Job's_account_not_permitted_to_use_this_partition", "launch_failed_requeued_held",
        "job_requeued_in_held_state"}) {
    if (plain.starts_with(sentence)) return std::string(sentence);
  }
  return is_slurms_reason(plain) ? plain : aliases.of(Kind::Text, reason);
}

bool is_accounting_key(std::string_view name) {
  const accounting::Key* key = accounting::find_key(name, accounting::kOfAssociation);
  if (key == nullptr) key = accounting::find_key(name, accounting::kOfQos);
  return Aliases::holds_names(name) ||
         (key != nullptr && key->meaning != accounting::Meaning::Nothing);
}

class ManagerExcerpt {
 public:
  explicit ManagerExcerpt(Aliases* aliases) : aliases_(aliases) {}

  void add(std::string_view line) {
    text += line.substr(0, line.find_first_not_of(' '));
    if (holds(line, " Records") || holds(line, "Association Manager state")) {
      member_ = std::nullopt;
      text += trim(line);
    } else {
      add_words(line);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }

  std::string text;

 private:
  void add_words(std::string_view line) {
    for (Word word; !(word = take_word(line)).text.empty() && word.key != "Comment";) {
      if (word.value.starts_with('{')) {  // with -o, a user's limits are name={...}
        text += member_name(word.key) + "={";
        std::string_view inside = word.value.substr(1);
        word = take_word(inside);
      }
      if (word.key == "QOS") member_ = std::nullopt;
      if (word.key == "UserName") users_[before(after(word.value, '('), ")")] = word.value;
      if (word.text == "Account" || word.text == "User") {
        member_ = word.text == "User" ? Kind::User : Kind::Account;
        text.append(word.text).push_back(' ');
      } else if (before(word.text, "=") == "Limits") {
        text.append(word.text).push_back(' ');
      } else if (word.key.empty()) {
        text += member_name(word.text) + ' ';
      } else if (is_kept(word.key)) {
        text += fmt::format("{}={} ", word.key, renamed(nullptr, word.key, word.value, aliases_));
      }
    }
  }

  bool is_kept(std::string_view key) {
    const auto [found, is_new] = kept_.try_emplace(key);
    if (is_new) found->second = holds(key, "Raw") || key == "DefAssoc" || is_accounting_key(key);
    return found->second;
  }

  std::string member_name(std::string_view word) {
    if (!member_) return {};
    if (aliases_ == nullptr) return std::string(word);
    const auto user = users_.find(word);
    return aliases_->in_list(*member_,
                             member_ == Kind::User && user != users_.end() ? user->second : word);
  }

  Aliases* aliases_;
  std::optional<Kind> member_;  // what the names in this part of a QOS are
  std::unordered_map<std::string_view, std::string_view> users_;  // by number
  std::unordered_map<std::string_view, bool> kept_;
};

}  // namespace

std::string settings_excerpt(const TextFile& output, Aliases* aliases) {
  std::string text;
  for (const std::string_view line : lines_of(output)) {
    if (line.starts_with("Configuration data as of")) text.append(line).push_back('\n');
  }
  for (const conf::Pair& pair : conf::scontrol_config(output).pairs) {
    const conf::Key* key = effective_key(conf::Scope::Global, pair.key);
    std::string_view value = pair.value;
    if (pair.key == "AuthInfo")
      value = before(value.substr(std::min(value.find("cred_expire="), value.size())), ",");
    if (key != nullptr || is_among(pair.key, "SLURM_VERSION BOOT_TIME PrivateData JobDefaults"))
      text += fmt::format("{:23} = {}\n", pair.key, renamed(key, pair.key, value, aliases));
  }
  return text;
}

std::string records_excerpt(const TextFile& output, Aliases* aliases) {
  constexpr std::size_t kWidth = 100;
  const RecordKind* kind = nullptr;
  for (std::string_view rest = output.bytes; kind == nullptr;) {
    const Word word = take_word(rest);
    if (word.text.empty()) return {};
    for (const RecordKind& each : kRecordKinds) {
      const std::string_view from(word.text.data(), rest.data() + rest.size());
      if (!each.if_none.empty() && from.starts_with(each.if_none))
        return fmt::format("{}\n", each.if_none);
      if (each.head == word.key) kind = &each;
    }
  }
  const std::string_view head = kind->head;
  std::string text;
  std::unordered_map<std::string_view, std::pair<bool, const conf::Key*>> keys;
  for_each_record(output, head, [&](const Record& record) {
    std::size_t line = text.size();
    for (const Word& word : record.words) {
      const auto [found, is_new] = keys.try_emplace(word.key);
      auto& [is_kept, key] = found->second;
      if (is_new) {
        key = kind->scope ? effective_key(*kind->scope, word.key) : nullptr;
        is_kept = key != nullptr || word.key == head || is_among(word.key, kind->others);
      }
      if (!is_kept) continue;
      // PartitionName at the start of a line would start a record, as would NodeName alone.
      const bool breaks = text.size() - line + word.text.size() > kWidth &&
                          word.key != "PartitionName" && word.key != "CoreIDs";
      if (word.key != head && (breaks || word.key == "Reason" || word.key == "NodeName")) {
        line = text.size();
        text += "\n  ";
      }
      text += fmt::format("{}{}={}", word.key == head ? "" : " ", word.key,
                          renamed(key, word.key, word.value, aliases));
    }
    text += "\n\n";
  });
  return text;
}

std::string jobs_excerpt(const TextFile& output, const KnownTexts& known, Aliases* aliases) {
  std::string text;
  scan_jobs(
      output,
      [&](JobFields job) {
        std::deque<std::string> values;
        for (std::size_t index = 0; aliases != nullptr && index < job.values.size(); ++index) {
          const auto key = static_cast<JobKey>(index);
          if (job[key].empty()) continue;
          job[key] = values.emplace_back(key == JobKey::Comment ? std::string()
                                         : key == JobKey::Reason
                                             ? renamed_reason(job[key], *aliases)
                                             : aliases->in_value(key_name(key), job[key]));
        }
        for (NodeDetail& detail : job.details)
          detail.nodes = values.emplace_back(renamed(nullptr, "Nodes", detail.nodes, aliases));
        write_job(job, text);
      },
      known);
  return text.empty() && lists_jobs(output) ? fmt::format("{}\n", kNoJobs) : text;
}

std::string manager_excerpt(const TextFile& output, Aliases* aliases) {
  ManagerExcerpt excerpt(aliases);
  if (!holds(output.bytes, " Records")) return {};
  for (const std::string_view line : lines_of(output)) excerpt.add(line);
  return std::move(excerpt.text);
}

std::string table_excerpt(const TextFile& output, Aliases* aliases) {
  const std::vector<std::string_view> lines = lines_of(output);
  if (aliases == nullptr) return output.bytes;
  if (lines.empty() || !holds(lines.front(), "|")) return {};
  std::vector<std::string> columns;
  bool past_priority = false;
  for (const std::string_view title : split(lines.front(), '|')) {
    std::string column(title);
    std::erase(column, ' ');
    // After sprio's PRIORITY, PARTITION and QOS are numbers.
    const bool is_known = is_accounting_key(column) || holds(column, "TRES");
    columns.push_back(past_priority ? "TRES" : is_known ? column : "");
    past_priority = past_priority || column == "PRIORITY";
  }
  std::string text = fmt::format("{}\n", lines.front());
  for (std::size_t row = 1; row < lines.size(); ++row) {
    const std::vector<std::string_view> cells = split(lines[row], '|');
    if (cells.size() != columns.size()) continue;
    for (std::size_t index = 0; index < cells.size(); ++index) {
      const bool is_figure = cells[index].find_first_not_of("0123456789._+") == std::string::npos;
      if (!columns[index].empty() || is_figure)
        text += aliases->in_value(columns[index], cells[index]);
      text += index + 1 < cells.size() ? '|' : '\n';
    }
  }
  return text;
}

}  // namespace sverify::live
