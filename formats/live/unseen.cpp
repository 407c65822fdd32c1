#include "formats/live/unseen.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/live/words.h"
#include "formats/site_sources.h"
#include "formats/strings.h"
#include "model/access.h"

namespace sverify::live {
namespace {

using Topic = Unseen::Topic;

std::string counted(Count count, std::string_view thing) {
  return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

class Survey {
 public:
  Survey(const SavedOutput& saved, Cluster& cluster)
      : saved_(saved),
        site_(cluster.site),
        state_(cluster.state),
        private_data_(lower(saved.setting("PrivateData"))) {}

  // The first cause that is found for a topic stands.
  void run() {
    if (saved_.manifest)
      state_.unseen.insert(state_.unseen.begin(), saved_.manifest->unseen.begin(),
                           saved_.manifest->unseen.end());
    for (const LiveJob& job : state_.jobs) {
      for (const NodeShare& share : job.shares) held_ += share.cpus;
    }
    for (const LiveNode& node : state_.nodes) allocated_ += node.cpus;
    note_site();
    note_nodes();
    note_jobs();
    note_accounting();
    if (hides("reservations"))
      add(Topic::Reservations, "other users' reservations", "PrivateData=reservations hides them");
    if (!saved_.list_reservations())
      unsaved(Topic::Reservations, "reservations", "scontrol show reservation");
    std::ranges::stable_sort(state_.unseen, {}, &Unseen::topic);
  }

 private:
  void add(Topic topic, std::string what, std::string why) {
    if (!state_.lacks(topic)) state_.unseen.push_back({topic, std::move(what), std::move(why)});
  }
  void unsaved(Topic topic, std::string what, std::string_view command) {
    add(topic, std::move(what), fmt::format("`{}` was not saved", command));
  }

  // Operators see everything. Coordinators see several users' jobs too, but not the whole load.
  bool hides(std::string_view what) const {
    const bool is_private = holds(private_data_, what) || private_data_ == "all";
    const bool is_operator =
        state_.taken_by == "root" ||
        (holds(private_data_, "jobs") && !has_one_user() && 10 * held_ >= 9 * allocated_);
    return is_private && !is_operator;
  }
  bool has_one_user() const {
    return std::ranges::all_of(state_.jobs,
                               [&](const LiveJob& job) { return job.user == state_.jobs[0].user; });
  }

  void note_site() {
    if (site_.sources && site_.sources->main != nullptr) return;
    if (!site_.sources || (!saved_.mention("SLURM_VERSION") && !saved_.mention("BOOT_TIME"))) {
      unsaved(Topic::Configuration, "the scheduler's settings and the default memory",
              "scontrol show config");
    }
    if (!saved_.mention("TotalNodes="))
      unsaved(Topic::Partitions, "the partitions' limits and who may use them",
              "scontrol show partition");
  }

  void note_nodes() {
    const Count silent = std::ranges::count(state_.nodes, false, &LiveNode::reported);
    const Count vague = std::ranges::count(state_.nodes, false, &LiveNode::gres_known);
    if (silent == std::ssize(state_.nodes)) {
      unsaved(Topic::NodeLoad, "the nodes' state and load", "scontrol -d show node");
    } else if (silent > 0) {
      add(Topic::NodeLoad, "the state and load of " + counted(silent, "node"),
          "they were not saved");
    } else if (std::ranges::count(state_.nodes, "", &LiveNode::state) > 0) {
      add(Topic::NodeLoad, "which nodes are down, drained or reserved", "their State was left out");
    } else if (vague > 0) {
      add(Topic::NodeLoad, "which GPUs or other GRES are in use on " + counted(vague, "node"),
          "only `scontrol -d show node` shows those that are not in AccountingStorageTRES");
    }
  }

  void note_jobs() {
    const bool has_queue = std::ranges::count(saved_.tables, false, &QueueTable::of_priorities) > 0;
    if (saved_.listings.empty() && !has_queue) {
      return unsaved(Topic::Jobs, "the running and waiting jobs", "scontrol -d show job");
    }
    Count vague = 0;
    Count spread = 0;
    for (const LiveJob& job : state_.jobs) {
      vague += job.phase != JobPhase::Ended && !job.demand_known ? 1 : 0;
      spread += job.phase == JobPhase::Running && !job.shares_exact ? 1 : 0;
    }
    if (hides("jobs")) add(Topic::OthersJobs, "other users' jobs", "PrivateData=jobs hides them");
    const bool none_run = held_ == 0 && allocated_ > 0;
    if (!saved_.manifest && !state_.jobs.empty() &&
        (none_run || (has_one_user() && vague == 0 && 2 * held_ < allocated_))) {
      add(Topic::OthersJobs, "the other jobs", "the saved list holds only part of the queue");
    }
    if (vague > 0) {
      add(Topic::Demand, fmt::format("the whole request of {}", counted(vague, "job")),
          saved_.listings.empty() ? "squeue does not show it, as `scontrol -d show job` does"
                                  : "part of it is in a form that sverify does not read");
    }
    if (spread > 0) {
      unsaved(Topic::Placement,
              fmt::format("the share of each node in {}", counted(spread, "running job")),
              "scontrol -d show job");
    }
  }

  void note_accounting() {
    const Accounting& accounting = site_.accounting;
    if (!state_.lacks(Topic::Configuration) && !has_database(site_)) return;
    if (!accounting.associations_known || !accounting.qos_known) {
      const char* what = accounting.qos_known            ? "the limits of accounts and users"
                         : accounting.associations_known ? "the limits of each QOS"
                                                         : "the limits of accounts, users and QOS";
      unsaved(Topic::Accounting, what,
              accounting.qos_known ? "sacctmgr -P show assoc" : "sacctmgr -P show qos");
    }
    if (std::ranges::count(accounting.associations, true, &Association::invented) > 0) {
      add(Topic::Accounting, "the limits of some users who have jobs",
          "their associations are hidden by PrivateData, or were not saved");
    }
    if (*site_.priority.weight_fairshare == 0) return;
    if (hides("usage"))
      add(Topic::FairShare, "other users' fair-share", "PrivateData=usage hides it");
    if (state_.fair_shares.empty()) unsaved(Topic::FairShare, "fair-share", "sshare -a -l -P");
  }

  const SavedOutput& saved_;
  const Site& site_;
  LiveState& state_;
  std::string private_data_;
  Count held_ = 0;       // CPUs, by the jobs
  Count allocated_ = 0;  // and by the nodes
};

}  // namespace

void note_unseen(const SavedOutput& saved, Cluster& cluster) { Survey(saved, cluster).run(); }

}  // namespace sverify::live
