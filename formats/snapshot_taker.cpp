#include "formats/snapshot_taker.h"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <filesystem>
#include <random>

#include "formats/conf/scontrol_records.h"
#include "formats/live/excerpts.h"
#include "formats/live/manifest.h"
#include "formats/live/records.h"
#include "formats/process.h"
#include "formats/strings.h"
#include "model/hostlist.h"

namespace sverify {
namespace {

namespace fs = std::filesystem;
using live::holds;
using Topic = Unseen::Topic;
using Words = std::vector<std::string>;

// A user's own defaults would filter the output, or change its form.
Words plain_environment() {
  Words entries = {"LC_ALL=C", "SLURM_BITSTR_LEN=0"};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const auto sets = [&](std::string_view start) {
      return std::string_view(*entry).starts_with(start);
    };
    const auto habits = {"LC_ALL=",
                         "SLURM_BITSTR_LEN=",
                         "SLURM_TIME_FORMAT=",
                         "SLURM_JSON=",
                         "SLURM_YAML=",
                         "SCONTROL_",
                         "SQUEUE_",
                         "SPRIO_"};
    if (std::ranges::none_of(habits, sets)) entries.emplace_back(*entry);
  }
  return entries;
}

struct Answer {
  std::string command;  // for a message
  TextFile output;
  std::string failure;  // "gave no answer in 60 s"; empty after success
  std::string said;     // the command's own last words
};

class Taker {
 public:
  explicit Taker(const SnapshotOptions& options) : options_(options) {}

  std::vector<TextFile> take() {
    const Answer settings = ask("scontrol show config");
    require(settings, "SLURM_VERSION");
    config_ = conf::scontrol_config(settings.output);
    const Answer partitions =
        ask("scontrol show partition", {"scontrol", "-a", "show", "partition"});
    // Nodes and jobs are asked for back to back, so that they agree.
    const Answer nodes = ask("scontrol show node", {"scontrol", "-a", "-d", "show", "node"});
    const Answer jobs = ask("scontrol show job", {"scontrol", "-a", "-d", "show", "job"});
    const bool nodes_hidden = is_hidden(nodes, "nodes");
    const bool partitions_hidden = is_hidden(partitions, "partitions");
    if (!partitions_hidden) require(partitions, "PartitionName=");
    if (!nodes_hidden) require(nodes, "NodeName=");
    require(jobs, holds(jobs.output.bytes, live::kNoJobs) ? live::kNoJobs : "JobId=");
    if (options_.anonymize) aliases_.emplace(node_names(nodes.output, partitions.output));

    keep("scontrol-show-config.txt", live::settings_excerpt(settings.output, aliases()));
    keep("scontrol-show-partition.txt", live::records_excerpt(partitions.output, aliases()));
    keep("scontrol-show-node.txt", live::records_excerpt(nodes.output, aliases()));
    keep_jobs(jobs.output);
    if (partitions_hidden)
      lack(Topic::Partitions, "the partitions", "PrivateData=partitions hides them");
    if (nodes_hidden)
      lack(Topic::NodeLoad, "the nodes and their load", "PrivateData=nodes hides them");
    try_to_keep(ask("scontrol show reservation"), "scontrol-show-reservation.txt",
                live::records_excerpt, Topic::Reservations, "reservations");
    try_to_keep(ask("scontrol show licenses"), "scontrol-show-licenses.txt", live::records_excerpt,
                Topic::Licenses, "how many licences are free");
    if (holds(setting("PriorityType"), "multifactor")) {
      const Answer terms = ask("sprio", {"sprio", "-o", "%i|%r|%Y|%S|%A|%B|%F|%J|%P|%Q|%T"});
      keep("sprio.txt", live::table_excerpt(terms.output, aliases()));
    }
    if (holds(setting("AccountingStorageType"), "slurmdbd")) keep_accounting();

    const passwd* user = getpwuid(getuid());
    if (user != nullptr) manifest_.taken_by = user->pw_name;
    if (aliases_) manifest_.taken_by = aliases_->of(live::Aliases::Kind::User, manifest_.taken_by);
    manifest_.anonymized = options_.anonymize;
    files_.push_back(live::write_manifest(manifest_));
    return std::move(files_);
  }

 private:
  live::Aliases* aliases() { return aliases_ ? &*aliases_ : nullptr; }
  std::string setting(std::string_view key) const {
    const conf::Pair* pair = config_.find(key);
    return pair == nullptr ? "" : pair->value;
  }

  Answer ask(const std::string& command, Words words = {}) const {
    if (words.empty()) {
      for (const std::string_view word : split(command, ' ')) words.emplace_back(word);
    }
    Answer answer{command, {command, command, {}}, {}, {}};
    try {
      ProcessResult result = run_process(words, {}, {options_.timeout, &environment_});
      const std::string_view said =
          trim(trim(result.errors).empty() ? result.output : result.errors);
      if (result.timed_out) {
        answer.failure = fmt::format("gave no answer in {} s", options_.timeout);
      } else if (result.status != 0) {
        answer.failure = fmt::format("failed with status {}", result.status);
        answer.said = said.substr(said.rfind('\n') + 1, 200);
      } else {
        answer.output.bytes = std::move(result.output);
      }
    } catch (const InputError&) {
      answer.failure = fmt::format("cannot be run, since {} is not on PATH", words.front());
    }
    return answer;
  }

  static std::string trouble(const Answer& answer, bool may_quote) {
    const bool quotes = may_quote && !answer.said.empty();
    return fmt::format(
        "`{}` {}{}", answer.command,
        answer.failure.empty() ? "printed something else than Slurm does" : answer.failure,
        quotes ? " (" + answer.said + ")" : "");
  }

  static void require(const Answer& answer, std::string_view mark) {
    if (holds(answer.output.bytes, mark)) return;
    throw InputError("", 0, trouble(answer, true),
                     holds(answer.failure, "PATH")
                         ? "run this where Slurm's commands work, or name a saved snapshot"
                         : "check the cluster with `scontrol ping`, and try again");
  }

  bool is_hidden(const Answer& answer, std::string_view what) const {
    const bool is_refused = holds(answer.said, "denied") || answer.output.bytes.starts_with("No ");
    return is_refused && holds(lower(setting("PrivateData")), what);
  }

  static Words node_names(const TextFile& nodes, const TextFile& partitions) {
    Words names;
    live::for_each_record(nodes, "NodeName",
                          [&](const live::Record& node) { names.emplace_back(node.name()); });
    if (!names.empty()) return names;
    live::for_each_record(partitions, "PartitionName", [&](const live::Record& partition) {
      for (std::string& name : expand_hostlist(partition["Nodes"]).names)
        names.push_back(std::move(name));
    });
    return names;
  }

  bool keep(const std::string& name, std::string text) {
    if (trim(text).empty()) return false;
    files_.push_back({name, name, std::move(text)});
    return true;
  }
  void lack(Topic topic, std::string what, std::string why) {
    manifest_.unseen.push_back({topic, std::move(what), std::move(why)});
  }
  bool try_to_keep(const Answer& answer, const std::string& name,
                   std::string (*excerpt)(const TextFile&, live::Aliases*), Topic topic,
                   const std::string& what) {
    if (keep(name, excerpt(answer.output, aliases()))) return true;
    // A command's own words can name a host.
    if (!answer.failure.empty() || !trim(answer.output.bytes).empty())
      lack(topic, what, trouble(answer, !options_.anonymize));
    return false;
  }

  // squeue can put a mark between its columns that no job's owner could have known.
  void keep_jobs(const TextFile& listing) {
    std::random_device chance;
    const std::string mark = fmt::format("<{:08x}{:08x}>", chance(), chance());
    const Answer answer = ask(
        "squeue", {"squeue", "-a", "-h", "-t", "all", "-o", fmt::format("%A{0}%j{0}%k{0}", mark)});
    std::string_view rest = answer.output.bytes;
    const auto take = [&] {
      const std::string_view cell = rest.substr(0, rest.find(mark));
      rest.remove_prefix(std::min(cell.size() + mark.size(), rest.size()));
      return cell;
    };
    live::KnownTexts known;
    while (holds(rest, mark)) {
      live::JobTexts& texts = known[trim(take())];
      texts.name = take();
      texts.comment = take();
    }
    keep("scontrol-show-job.txt", live::jobs_excerpt(listing, known, aliases()));
  }

  void keep_accounting() {
    const Release release = parse_release(setting("SLURM_VERSION")).value_or(Release());
    const auto since = [&](int number, const char* columns) {
      return release.number >= number ? columns : "";
    };
    const std::string limits = fmt::format(
        "GrpJobs,GrpSubmit,GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpWall,MaxTRES,"
        "MaxTRESPerNode,MaxTRESMins,MaxWall{}",
        since(1808, ",GrpJobsAccrue,MinPrioThreshold"));
    const std::string of_qos = fmt::format(
        "format=Name,Priority,GraceTime,Preempt,PreemptMode,Flags,UsageThres,UsageFactor,{},"
        "MaxTRESPU,MaxJobsPU,MaxSubmitPU,MaxTRESPA,MaxJobsPA,MaxSubmitPA,MinTRES{}{}{}{}",
        limits, since(1808, ",MaxJobsAccruePU,MaxJobsAccruePA"), since(1905, ",PreemptExemptTime"),
        since(2108, ",LimitFactor"), since(2411, ",MaxTRESRunMinsPU,MaxTRESRunMinsPA"));
    const std::string of_associations = fmt::format(
        "format=Cluster,Account,User,Partition,ParentName,Share,{},MaxJobs,MaxSubmit,QOS,"
        "DefaultQOS{}{}",
        limits, since(1808, ",MaxJobsAccrue"), since(1905, ",Priority"));

    // The controller has its own copy of the limits, also while slurmdbd is down.
    const Answer manager = ask("scontrol show assoc_mgr");
    keep("scontrol-show-assoc_mgr.txt", live::manager_excerpt(manager.output, aliases()));
    const Answer qos = ask("sacctmgr show qos", {"sacctmgr", "-P", "show", "qos", of_qos});
    const bool has_database = try_to_keep(qos, "sacctmgr-show-qos.txt", live::table_excerpt,
                                          Topic::Accounting, "the database's QOS and associations");
    if (has_database) {
      try_to_keep(
          ask("sacctmgr show assoc", {"sacctmgr", "-P", "show", "assoc",
                                      "cluster=" + setting("ClusterName"), of_associations}),
          "sacctmgr-show-assoc.txt", live::table_excerpt, Topic::Accounting,
          "the database's associations");
    }
    if (!holds(setting("PriorityType"), "multifactor")) return;
    try_to_keep(ask("sshare", {"sshare", "-a", "-l", "-m", "-P"}), "sshare.txt",
                live::table_excerpt, Topic::FairShare, "fair-share");
  }

  const SnapshotOptions& options_;
  const Words environment_ = plain_environment();
  conf::ScontrolRecord config_;
  std::optional<live::Aliases> aliases_;
  live::Manifest manifest_;
  std::vector<TextFile> files_;
};

}  // namespace

std::vector<TextFile> take_snapshot(const SnapshotOptions& options) {
  return Taker(options).take();
}

void require_room_for_snapshot(const std::string& folder) {
  std::error_code error;
  if (!fs::exists(fs::symlink_status(folder, error)) && !folder.empty()) return;
  if (fs::is_directory(folder, error) && fs::is_empty(folder, error)) return;
  throw InputError(folder, 0, "this is not an empty folder, and nothing in it will be overwritten",
                   "name a new folder");
}

void write_snapshot(const std::vector<TextFile>& files, const std::string& folder) {
  require_room_for_snapshot(folder);
  std::error_code error;
  const fs::path target = (fs::absolute(folder) / "").lexically_normal().parent_path();
  // A folder that exists may be someone's current one, so it is filled and not replaced.
  const bool exists = fs::exists(target, error);
  const fs::path draft =
      (exists ? target : target.parent_path()) / fmt::format(".sverify-snapshot-{}", getpid());
  try {
    fs::create_directories(draft);
    for (const TextFile& file : files) write_text_file(draft / file.name, file.bytes);
    if (!exists) return fs::rename(draft, target);
    for (const TextFile& file : files) fs::rename(draft / file.name, target / file.name);
    fs::remove(draft);
  } catch (const fs::filesystem_error& trouble) {
    fs::remove_all(draft, error);
    throw InputError(folder, 0,
                     fmt::format("cannot make the folder ({})", trouble.code().message()),
                     "name one that you may write to");
  } catch (const InputError& trouble) {
    fs::remove_all(draft, error);
    throw InputError(folder, 0, trouble.diagnostics().front().problem,
                     "name a folder with room for the snapshot");
  }
}

}  // namespace sverify
