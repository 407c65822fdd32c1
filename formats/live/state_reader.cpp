#include "formats/live/state_reader.h"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "formats/conf/case_files.h"
#include "formats/live/job.h"
#include "formats/live/job_listing.h"
#include "formats/live/usage.h"
#include "formats/live/words.h"
#include "formats/strings.h"
#include "model/access.h"

namespace sverify::live {
namespace {

class StateReader {
 public:
  StateReader(const SavedOutput& saved, Cluster& cluster)
      : saved_(saved), site_(cluster.site), state_(cluster.state), reader_(site_, state_.nodes) {}

  void read(Seconds zero) {
    if (saved_.manifest) state_.taken_by = saved_.manifest->taken_by;
    state_.nodes.resize(site_.node_count());
    for (const TextFile* file : saved_.records) {
      if (read_node_load(*file, site_, state_)) note(*file);
      if (read_license_use(*file, state_)) note(*file);
      read_reservations(*file, zero, site_, state_);
    }
    for (const TextFile* file : saved_.accounting) {
      if (read_fair_shares(*file, state_) || read_limit_use(*file, state_)) note(*file);
    }
    read_listings();
    read_tables();
    set_moment();
    for (LiveJob& job : state_.jobs) count_from_moment(job);
    for (Reservation& reservation : site_.reservations) {
      reservation.start += zero - state_.taken;
      if (reservation.end != kNever) reservation.end += zero - state_.taken;
    }
    fill_in_load();
    fill_in_licenses();
    fill_in_accounting();
  }

 private:
  void note(const TextFile& file) {
    if (std::ranges::count(site_.files, file.name) + std::ranges::count(state_.files, file.name) ==
        0)
      state_.files.push_back(file.name);
  }

  void add(const TextFile& file, const JobFields& fields) {
    const LiveJob& job = state_.jobs.emplace_back(reader_.read(file, fields));
    const std::string_view suspended = fields[JobKey::SuspendTime];
    const bool runs_unbroken = job.state == "RUNNING" && moment_in(suspended) == kNever;
    if (runs_unbroken && job.start != kNever && !fields[JobKey::RunTime].empty())
      by_run_time_.push_back(job.start + job.run_time);
    const bool has_other_times =
        (job.submit == kNever && !if_set(fields[JobKey::SubmitTime]).empty()) ||
        (job.start == kNever && job.state == "RUNNING" && !fields[JobKey::StartTime].empty());
    if (has_other_times && !state_.lacks(Unseen::Topic::Moment)) {
      state_.unseen.push_back(
          {Unseen::Topic::Moment, "when the jobs were submitted and will start",
           "their times are not in Slurm's usual form; unset SLURM_TIME_FORMAT"});
    }
    if (state_.files.empty() || state_.files.back() != file.name) note(file);
  }

  void read_listings() {
    std::unordered_set<std::string_view> ids;
    for (const TextFile* file : saved_.listings) {
      constexpr std::size_t kShortestRecord = 500;
      if (state_.jobs.empty()) state_.jobs.reserve(file->bytes.size() / kShortestRecord);
      ids.reserve(state_.jobs.capacity());
      scan_jobs(*file, [&](const JobFields& fields) {
        if (ids.insert(fields[JobKey::JobId]).second) add(*file, fields);
      });
    }
  }

  // squeue says less of a job, so it only stands in where few jobs were saved in full.
  void read_tables() {
    std::vector<const QueueTable*> queues;
    for (const QueueTable& table : saved_.tables) {
      if (!table.of_priorities && table.rows.size() >= 2 * state_.jobs.size())
        queues.push_back(&table);
    }
    std::set<std::string> known;
    for (std::size_t index = 0; !queues.empty() && index < state_.jobs.size(); ++index)
      known.emplace(before(state_.jobs[index].label, "-,"));
    for (const ListedJob& job : jobs_in(site_, queues)) {
      if (!known.contains(std::string(before(label_of(job.fields), "-,"))))
        add(*job.file, job.fields);
    }
    for (const QueueTable& table : saved_.tables) {
      if (table.of_priorities && add_priority_terms(site_, table, state_.jobs)) note(*table.file);
    }
  }

  // The jobs' own clock comes first, since settings may have been saved on another day.
  void set_moment() {
    const auto middle = by_run_time_.begin() + std::ssize(by_run_time_) / 2;
    std::nth_element(by_run_time_.begin(), middle, by_run_time_.end());
    Seconds stated = by_run_time_.empty() ? kNever : *middle;
    for (const QueueTable& table : saved_.tables) {
      if (stated == kNever) stated = table.taken;
    }
    if (stated == kNever) stated = saved_.date();
    Seconds latest = -kNever;
    for (const LiveJob& job : state_.jobs) {
      const Seconds start = job.phase == JobPhase::Pending ? kNever : job.start;
      for (const Seconds past : {job.submit, job.last_evaluated, start}) {
        if (past != kNever) latest = std::max(latest, past);
      }
    }
    state_.taken = stated == kNever ? latest : std::max(stated, latest);
    if (stated != kNever) return;
    if (latest == -kNever) state_.taken = conf::kTimeZero;
    if (latest == -kNever && site_.reservations.empty()) {
      if (!state_.jobs.empty()) add_unknown_moment("times are counted from when it was saved");
      return;
    }
    add_unknown_moment(latest == -kNever ? "reservations cannot be placed in time"
                                         : "the latest time that a job shows stands in for it");
  }

  void add_unknown_moment(const std::string& effect) {
    state_.unseen.push_back(
        {Unseen::Topic::Moment, "when the output was saved", "no file gives a date, so " + effect});
  }

  void count_from_moment(LiveJob& job) const {
    for (Seconds* time : {&job.submit, &job.eligible, &job.accrue, &job.start, &job.end,
                          &job.deadline, &job.preempted, &job.last_evaluated}) {
      if (*time != kNever) *time -= state_.taken;
    }
    if (job.phase == JobPhase::Pending && job.eligible != kNever)
      job.request.begin_after = std::max<Seconds>(job.eligible, 0);
    if (!job.holds_nodes()) return;
    if (job.start == kNever) job.start = -job.run_time;
    if (job.run_time == 0 && job.phase == JobPhase::Running) job.run_time = -job.start;
    if (job.end == kNever && job.request.time.value_or(kUnlimited) != kUnlimited)
      job.end = *job.request.time * kMinute - job.run_time;
  }

  // What a node did not report is what its jobs hold.
  void fill_in_load() {
    for (const LiveJob& job : state_.jobs) {
      for (const NodeShare& share : job.shares) {
        LiveNode& node = state_.nodes[share.node];
        if (!node.reported && job.phase == JobPhase::Running) node.cpus += share.cpus;
        if (!node.reported) node.memory += share.memory;
        if (node.reported && node.gres_known) continue;
        for (const GresRequest& gres : share.gres) {
          const auto same = std::ranges::find_if(node.gres, [&](const GresRequest& other) {
            return other.name == gres.name && other.type == gres.type;
          });
          if (same == node.gres.end()) {
            node.gres.push_back(gres);
          } else if (!node.reported || site_.find_tres("gres/" + gres.name) == kNone) {
            same->count += gres.count;
          }
        }
      }
    }
  }

  void fill_in_licenses() {
    for (const LicenseUse& use : state_.licenses) {
      if (site_.find_license(use.name) == kNone) site_.licenses.push_back({use.name, use.total});
    }
    if (!state_.licenses.empty()) return;
    for (const License& license : site_.licenses)
      state_.licenses.push_back({license.name, license.count});
    bool is_asked_for = false;
    for (const LiveJob& job : state_.jobs) {
      for (const LicenseRequest& license : job.request.licenses) {
        const int known = site_.find_license(license.name);
        if (known != kNone && job.holds_nodes()) state_.licenses[known].used += license.count;
        is_asked_for = is_asked_for || known == kNone;
      }
    }
    if (is_asked_for || (state_.jobs.empty() && !site_.licenses.empty())) {
      state_.unseen.push_back({Unseen::Topic::Licenses, "how many licences are free",
                               "`scontrol show licenses` was not saved"});
    }
  }

  // Slurm took each job, so its QOS and its association exist even where they were not saved.
  void fill_in_accounting() {
    Accounting& accounting = site_.accounting;
    const std::size_t known = accounting.associations.size();
    std::unordered_map<std::string, AssociationId> added;
    for (const LiveJob& job : state_.jobs) {
      const Request& request = job.request;
      if (!request.qos.empty() && accounting.find_qos(request.qos) == kNone)
        accounting.qos.push_back({.name = request.qos, .defined = false});
      if (!accounting.associations_known || request.account.empty() || request.partitions.empty() ||
          job.phase == JobPhase::Ended)
        continue;
      const std::string key = job.user + '|' + request.account;
      auto found = added.find(key);
      if (found == added.end()) {
        const PartitionId partition = site_.find_partition(request.partitions.front());
        const bool is_known =
            find_association(site_, job.user, request.account, partition) != kNone;
        found = added.emplace(key, is_known ? kNone : invent(job.user, request.account)).first;
      }
      if (found->second == kNone || request.qos.empty()) continue;
      NameList& allowed = accounting.associations[found->second].qos.value;
      const auto place = std::ranges::lower_bound(allowed, request.qos);
      if (place == allowed.end() || *place != request.qos) allowed.insert(place, request.qos);
    }
    if (accounting.associations.size() > known) index_users(accounting);
  }

  AssociationId invent(const std::string& user, const std::string& account) {
    std::vector<Association>& rows = site_.accounting.associations;
    if (accounts_.empty()) {
      for (AssociationId id = 0; id < std::ssize(rows); ++id) {
        if (rows[id].user.empty()) accounts_.emplace(rows[id].account, id);
      }
    }
    const auto [parent, is_new] = accounts_.try_emplace(account, std::ssize(rows));
    if (is_new)
      rows.push_back({.account = account, .parent = 0, .invented = true, .qos = rows[0].qos});
    rows.push_back({.account = account,
                    .user = lower(user),
                    .parent = parent->second,
                    .invented = true,
                    .qos = rows[parent->second].qos});
    if (rows.size() % kIndexEvery == 0) index_users(site_.accounting);
    return static_cast<AssociationId>(rows.size() - 1);
  }

  static constexpr std::size_t kIndexEvery = 1024;  // rows past the index are found by a scan

  const SavedOutput& saved_;
  Site& site_;
  LiveState& state_;
  JobReader reader_;
  std::vector<Seconds> by_run_time_;  // the present, as each running job tells it
  std::unordered_map<std::string, AssociationId> accounts_;
};

}  // namespace

void read_state(const SavedOutput& saved, Seconds zero, Cluster& cluster) {
  StateReader(saved, cluster).read(zero);
}

}  // namespace sverify::live
