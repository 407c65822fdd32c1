#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/duration.h"
#include "model/product_words.h"
#include "report/show.h"
#include "report/show_moab.h"
#include "report/show_table.h"
#include "report/show_words.h"
#include "report/vocabulary.h"
#include "report/wording.h"

namespace sverify {
namespace {

using Layout = ShowTable::Layout;

constexpr std::size_t kMostRows = 60;
constexpr std::size_t kMostNames = 6;
constexpr std::size_t kProseWidth = 96;

std::string place(const Location& at) {
  return at.line > 0 ? fmt::format("{}:{}", at.file, at.line) : at.file;
}
std::string place(const Origin& origin) { return origin ? place(*origin) : ""; }

std::string prose(const std::string& text, std::string_view indent = "  ") {
  std::string result;
  for (const std::string& line : wrap(printable(text), kProseWidth))
    result += fmt::format("{}{}\n", indent, line);
  return result;
}

std::string scheduler_words(const SchedulerSettings& scheduler) {
  if (!scheduler.backfills()) return "in priority order, with no backfill";
  return fmt::format(
      "backfill every {}, planning {} ahead for up to {}", spoken_time(*scheduler.bf_interval),
      spoken_time(*scheduler.bf_window * kMinute), plural(*scheduler.bf_max_job_test, "job"));
}

std::string priority_words(const PrioritySettings& priority) {
  if (!*priority.multifactor) return "in order of submission";
  std::vector<std::pair<double, std::string>> weights = {{*priority.weight_age, "age"},
                                                         {*priority.weight_assoc, "association"},
                                                         {*priority.weight_fairshare, "fair share"},
                                                         {*priority.weight_job_size, "job size"},
                                                         {*priority.weight_partition, "partition"},
                                                         {*priority.weight_qos, "QOS"}};
  for (const TresWeight& weight : *priority.weight_tres)
    weights.emplace_back(weight.weight, weight.tres);
  std::stable_sort(weights.begin(), weights.end(),
                   [](const auto& a, const auto& b) { return a.first > b.first; });
  NameList words;
  for (const auto& [weight, name] : weights) {
    if (weight != 0) words.push_back(fmt::format("{} {}", name, weight));
  }
  return words.empty() ? "multifactor, with every weight 0" : "weights: " + join(words, ", ");
}

std::string preempt_words(const PreemptSettings& preempt) {
  const std::string gang = *preempt.gang ? ", with gang scheduling" : "";
  if (*preempt.type == PreemptType::None) return "none" + gang;
  return fmt::format("by {}, in mode {} unless set below{}",
                     *preempt.type == PreemptType::Qos ? "QOS" : "partition tier",
                     mode_name(*preempt.mode), gang);
}

std::string enforce_words(const Site& site) {
  const EnforceSettings& enforce = site.enforce;
  if (!has_database(site) && !*enforce.associations)
    return "no database, so no accounts, QOS or limits of theirs";
  NameList words;
  if (*enforce.associations) words.emplace_back("associations");
  if (*enforce.limits) words.emplace_back(*enforce.safe ? "limits (safe)" : "limits");
  if (*enforce.qos) words.emplace_back("QOS lists");
  return (words.empty() ? "enforces nothing" : "enforces " + listed(words)) +
         (*enforce.limits ? "" : "; no limit of a QOS or an account has any effect");
}

class Page {
 public:
  Page(const Site& site, const ShowOptions& options) : site_(site), options_(options) {}

  void add_heading() {
    const std::string name = !has_configuration(site_)    ? "Accounting data"
                             : site_.cluster_name.empty() ? "This site"
                                                          : "Cluster " + site_.cluster_name;
    text += options_.style.paint(Ink::Bold, printable(name));
    text += has_configuration(site_) ? ", as " + release_text(site_) : " alone";
    text += "\n" +
            prose("read " + listed(site_.files, options_.all ? site_.files.size() : 2 * kMostNames),
                  "");
  }

  void add_slurm_settings() {
    add_scheduling();
    add_nodes();
    add_partitions();
    add_qos();
    add_accounts();
  }

  void add_moab_settings() {
    for (const auto& [title, table, remark] : moab::shown_sections(site_))
      add_section(title, table, remark);
    if (const std::string missing = missing_accounting(site_); !missing.empty()) {
      add_title("Missing");
      text += prose(fmt::format("{}; {} {}", missing, vocabulary_of(site_).export_advice,
                                join(export_commands(site_), "; ")));
    }
  }

  void add_scheduling() {
    if (!has_configuration(site_)) return;
    ShowTable table({{""}, {"", Layout::Wrapped}, {"", Layout::Dim}});
    const SelectSettings& select = site_.select;
    table.add({"starts jobs", scheduler_words(site_.scheduler),
               place(site_.scheduler.parameters ? site_.scheduler.parameters
                                                : site_.scheduler.backfill.origin)});
    table.add({"allocates",
               fmt::format("by {}, {} memory", unit_name(*select.unit),
                           *select.tracks_memory ? "counting" : "not counting"),
               place(select.unit.origin ? select.unit.origin : select.type.origin)});
    table.add(
        {"priority", priority_words(site_.priority), place(site_.priority.multifactor.origin)});
    table.add({"preemption", preempt_words(site_.preempt), place(site_.preempt.type.origin)});
    table.add({"accounting", enforce_words(site_), place(site_.enforce.line)});
    NameList licenses;
    for (const License& license : site_.licenses)
      licenses.push_back(fmt::format("{}:{}", license.name, license.count));
    if (!licenses.empty())
      table.add({"licenses", some(licenses), place(site_.licenses.front().origin)});
    NameList reservations;
    for (const Reservation& reservation : site_.reservations)
      reservations.push_back(reservation.name);
    if (!reservations.empty())
      table.add({"reservations", some(reservations), place(site_.reservations.front().origin)});
    add_section("Scheduling", table);
  }

  void add_nodes() {
    if (site_.node_classes.empty()) return;
    ShowTable table({{"nodes", Layout::Right},
                     {"CPUs", Layout::Right},
                     {"S:C:T"},
                     {"memory", Layout::Right},
                     {"names and settings", Layout::Wrapped},
                     {"", Layout::Dim}});
    for (const NodeClass& nodes : site_.node_classes) {
      table.add(
          {std::to_string(nodes.size()), std::to_string(*nodes.cpus),
           fmt::format("{}:{}:{}", nodes.sockets, nodes.cores_per_socket, nodes.threads_per_core),
           memory_text(*nodes.real_memory), join(node_words(nodes), " "), place(nodes.origin)});
    }
    const std::size_t classes = site_.node_classes.size();
    add_section(fmt::format("{} in {} class{}", plural(site_.node_count(), "node"), classes,
                            classes == 1 ? "" : "es"),
                table);
  }

  void add_partitions() {
    if (site_.partitions.empty()) return;
    ShowTable table({{"name"},
                     {"nodes", Layout::Right},
                     {"tier", Layout::Right},
                     {"MaxTime", Layout::Right},
                     {"settings", Layout::Wrapped},
                     {"", Layout::Dim}});
    for (std::size_t id = 0; id < site_.partitions.size(); ++id) {
      const Partition& partition = site_.partitions[id];
      table.add({partition.name + (*partition.is_default ? "*" : ""),
                 std::to_string(site_.node_count(static_cast<PartitionId>(id))),
                 std::to_string(*partition.priority_tier), minutes_text(*partition.max_time),
                 join(partition_words(partition), " "), place(partition.origin)});
    }
    add_section(plural(site_.partitions.size(), "partition"), table,
                site_.default_partition() == kNone ? "none is the default" : "* is the default");
  }

  void add_qos() {
    ShowTable table(
        {{"name"}, {"priority", Layout::Right}, {"settings", Layout::Wrapped}, {"", Layout::Dim}});
    NameList undefined;
    std::size_t defined = 0;
    for (const Qos& qos : site_.accounting.qos) {
      if (qos.defined) {
        table.add({qos.name, std::to_string(*qos.priority), join(qos_words(qos), " "),
                   place(qos.origin)});
        ++defined;
      } else if (qos.origin) {
        undefined.push_back(qos.name);
      }
    }
    if (defined > 0)
      add_section(fmt::format("{} QOS", defined), table);
    else if (!undefined.empty())
      add_title("QOS");
    if (!undefined.empty())
      text += prose("named, but not defined in the data: " +
                    listed(undefined, options_.all ? undefined.size() : 2 * kMostNames));
  }

  // Each account, and under it the users who have limits of their own.
  void add_accounts() {
    const auto& rows = site_.accounting.associations;
    if (rows.size() == 1 && rows.front().limits.empty()) return;
    std::vector<std::set<std::string>> members(rows.size());
    std::set<std::string> users;
    for (const Association& row : rows) {
      if (row.user.empty()) continue;
      members[row.parent].insert(row.user);
      users.insert(row.user);
    }
    ShowTable table({{"name"},
                     {"users", Layout::Right},
                     {"shares", Layout::Right},
                     {"settings", Layout::Wrapped},
                     {"", Layout::Dim}});
    std::vector<std::size_t> depths(rows.size());
    Count accounts = 0;
    for (std::size_t id = 0; id < rows.size(); ++id) {
      const Association& row = rows[id];
      if (row.parent != kNone) depths[id] = depths[row.parent] + 1;
      if (row.user.empty())
        ++accounts;
      else if (row.limits.empty() && !options_.all)
        continue;
      const std::string name = row.user.empty() ? row.account : "user " + row.user;
      table.add(
          {std::string(2 * depths[id], ' ') + name,
           members[id].empty() ? "" : std::to_string(members[id].size()),
           row.parent == kNone || !(site_.accounting.associations_known || row.shares.is_set()) ? ""
           : row.shares_from_parent ? "parent"
                                    : std::to_string(*row.shares),
           join(association_words(row), " "), place(row.origin)});
    }
    add_section(
        plural(accounts, "account") + (users.empty() ? "" : ", " + plural(users.size(), "user")),
        table, users.empty() ? "" : "--user NAME gives one user's limits");
  }

  void add_not_modelled() {
    if (site_.not_modelled.empty()) return;
    // One row for a setting that many lines repeat.
    std::map<std::pair<std::string, std::string>, Count> repeats;
    for (const NotModelled& entry : site_.not_modelled) ++repeats[{entry.at.setting, entry.effect}];
    ShowTable table({{""}, {"", Layout::Wrapped}, {"", Layout::Dim}});
    for (const NotModelled& entry : site_.not_modelled) {
      const auto count = repeats.extract({entry.at.setting, entry.effect});
      if (!count && !options_.all) continue;
      const Count more = options_.all ? 0 : count.mapped() - 1;
      table.add(
          {entry.at.setting,
           entry.effect + (more > 0 ? fmt::format(" (and on {})", plural(more, "more line")) : ""),
           place(entry.at)});
    }
    add_section("Not modelled", table,
                "these can change who starts when, and every proof names them");
  }

  void add_unknown() {
    if (!site_.accounting.unknown_values.empty()) {
      ShowTable table({{"", Layout::Wrapped}, {"", Layout::Dim}});
      for (const Location& at : site_.accounting.unknown_values)
        table.add({at.text.empty() ? at.setting : at.text, place(at)});
      add_section("Unknown", table,
                  "neither set nor unset: cut short, not shown, or decided when a script runs");
    }
    const OpenQuestions open = open_questions(site_);
    if (!open.questions.empty()) {
      const bool has_some = site_.accounting.associations_known || site_.accounting.qos_known;
      add_title(has_some ? "The accounting data leaves open"
                         : "With no accounting data, this stays open");
      for (const std::string& question : open.questions)
        text += "  - " + prose(question, "    ").substr(4);
    }
    if (open.commands.empty()) return;
    text +=
        "\n  To export what is missing, run this on the cluster and put the files beside "
        "slurm.conf:\n";
    for (const std::string& command : open.commands) text += "    " + printable(command) + "\n";
  }

  void add_limits(const LimitAnswer& answer) {
    add_title("Limits on a job");
    text += question_table(answer).text(options_.style, kMostRows) + "\n";
    for (const NotModelled& refusal : answer.refusals) {
      const std::string at = refusal.at.file.empty() ? "" : " (" + place(refusal.at) + ")";
      text += "  " + options_.style.paint(Ink::Red, "cannot run:") + " " +
              printable(refusal.effect + at) + "\n";
    }
    if (!answer.refusals.empty()) text += "\n";
    ShowTable table({{"limit"}, {"counted over"}, {"set on"}, {"", Layout::Dim}});
    bool from_accounting = false;
    for (const ShownLimit& limit : answer.limits) {
      table.add({limit.text, limit.applies_to, limit.set_by, place(limit.origin)});
      if (!limit.note.empty()) table.add({"  " + limit.note, "", "", ""});
      for (const ShownLimit& replaced : limit.overrides)
        table.add({"  overrides " + replaced.text, "", replaced.set_by, place(replaced.origin)});
      from_accounting = from_accounting ||
                        !(limit.set_by.starts_with("partition") || limit.set_by == "the cluster");
    }
    text += answer.limits.empty() ? "  These files set no limit on it.\n"
                                  : table.text(options_.style, std::string::npos);
    if (from_accounting && has_configuration(site_) && !enforces_limits(site_)) {
      text += "\n" + prose(
                         "No limit of a QOS, an account or a user has any effect: "
                         "AccountingStorageEnforce lacks `limits`.");
    }
  }

  std::string text;

 private:
  ShowTable question_table(const LimitAnswer& answer) const {
    ShowTable table({{""}, {""}, {"", Layout::Wrapped}});
    const auto add = [&](const char* kind, std::string LimitQuestion::*member,
                         const NameList& others, const std::string& remark) {
      if ((answer.resolved.*member).empty()) return;
      NameList remarks;
      if ((answer.asked.*member).empty()) remarks.emplace_back("the default");
      if (!others.empty()) remarks.push_back("also has " + listed(others, kMostNames));
      if (!remark.empty()) remarks.push_back(remark);
      table.add(
          {kind, answer.resolved.*member, remarks.empty() ? "" : "(" + join(remarks, "; ") + ")"});
    };
    add("user", &LimitQuestion::user, {}, "");
    add("group", &LimitQuestion::group, {}, "");
    add("account", &LimitQuestion::account, answer.other_accounts, "");
    add("QOS", &LimitQuestion::qos, answer.other_qos, "");
    add(words_of(site_).partition, &LimitQuestion::partition, {},
        answer.partition_qos.empty() ? "" : "its QOS is " + answer.partition_qos);
    return table;
  }

  std::string some(NameList names) const {
    if (options_.all || names.size() <= kMostNames + 1) return join(names, ",");
    const std::size_t more = names.size() - kMostNames;
    names.resize(kMostNames);
    return fmt::format("{},(+{})", join(names, ","), more);
  }

  NameList node_words(const NodeClass& nodes) const {
    const std::string names = printable(node_names(site_, nodes));
    NameList words{options_.all ? names : shorten(names, kProseWidth / 2)};
    if (!*nodes.available) words.emplace_back(nodes.future ? "(future)" : "(unavailable)");
    const NameList gres = gres_words(nodes);
    if (!gres.empty()) words.push_back("Gres=" + some(gres));
    if (!nodes.features->empty()) words.push_back("Features=" + some(*nodes.features));
    if (*nodes.weight != 1) words.push_back(fmt::format("Weight={}", *nodes.weight));
    if (*nodes.withheld_cores != 0)
      words.push_back(fmt::format("CoreSpecCount={}", *nodes.withheld_cores));
    if (*nodes.withheld_memory != 0)
      words.push_back("MemSpecLimit=" + memory_text(*nodes.withheld_memory));
    NameList partitions;
    for (const PartitionId id : nodes.partitions) partitions.push_back(site_.partitions[id].name);
    if (!site_.partitions.empty())
      words.push_back(partitions.empty() ? "(in no partition)" : "Partitions=" + some(partitions));
    return words;
  }

  NameList association_words(const Association& row) const {
    NameList words = limit_words(row.limits, false);
    if (!row.partition.empty()) words.insert(words.begin(), "Partition=" + row.partition);
    if (*row.priority) words.push_back(fmt::format("Priority={}", **row.priority));
    if (row.parent == kNone ? site_.accounting.associations_known
                            : *row.qos != *site_.accounting.associations[row.parent].qos)
      words.push_back("QOS=" + some(*row.qos));
    if (!row.default_qos->empty()) words.push_back("DefaultQOS=" + *row.default_qos);
    return words;
  }

  void add_title(const std::string& title, const std::string& remark = "") {
    text += "\n" + options_.style.paint(Ink::Bold, title);
    text += (remark.empty() ? "" : options_.style.paint(Ink::Dim, "  (" + remark + ")")) + "\n";
  }

  void add_section(const std::string& title, const ShowTable& table,
                   const std::string& remark = "") {
    add_title(title, remark);
    text += table.text(options_.style, options_.all ? std::string::npos : kMostRows);
  }

  const Site& site_;
  const ShowOptions& options_;
};

}  // namespace

std::string site_text(const Site& site, const ShowOptions& options) {
  Page page(site, options);
  page.add_heading();
  constexpr void (Page::*kSettings[])() = {&Page::add_slurm_settings, &Page::add_moab_settings};
  (page.*kSettings[static_cast<int>(site.product)])();
  page.add_not_modelled();
  page.add_unknown();
  return page.text;
}

std::string limits_text(const Site& site, const LimitAnswer& answer, const ShowOptions& options) {
  Page page(site, options);
  page.add_heading();
  page.add_limits(answer);
  page.add_unknown();
  return page.text;
}

}  // namespace sverify
