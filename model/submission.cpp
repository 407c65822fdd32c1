// The steps follow slurmctld's own order, since the first fault that it meets names the refusal.
#include "model/submission.h"

#include <strings.h>

#include <algorithm>

#include "model/product.h"
#include "model/submission/checks.h"

namespace sverify {
namespace {

constexpr const char* kBadAccount = "Invalid account or account/partition combination specified";
constexpr const char* kBadQos = "Invalid qos specification";
constexpr const char* kBadTime = "Requested time limit is invalid (missing or exceeds some limit)";

// Each command puts its own words before the error, and after any detail.
std::string as_printed(Command command, std::string reason) {
  const char* words = "Batch job submission failed: ";
  if (command == Command::Srun) words = "Unable to allocate resources: ";
  if (command == Command::Salloc) words = "Job submit/allocate failed: ";
  const std::size_t detail = reason.rfind("; ");
  return reason.insert(detail == std::string::npos ? 0 : detail + 2, words);
}

class Submitter {
 public:
  Submitter(const Site& site, const std::string& user, const Request& request)
      : site_(site), user_(user), request_(request) {}

  Submission run() && {
    for (const auto step :
         {&Submitter::check_nodes, &Submitter::check_nice, &Submitter::choose_partitions,
          &Submitter::choose_association, &Submitter::choose_qos, &Submitter::enter_partitions,
          &Submitter::choose_time, &Submitter::check_resources, &Submitter::apply_limits,
          &Submitter::check_references, &Submitter::try_selection}) {
      if (Verdict refusal = (this->*step)()) {
        // The command itself refuses a node count or GRES that makes no sense.
        const bool by_command = refusal->rule == "DEM-2" || refusal->rule == "DEM-10";
        if (!by_command) refusal->reason = as_printed(request_.command, std::move(refusal->reason));
        return {std::move(refusal), time_limit(), {}};
      }
    }
    return {std::nullopt, time_limit(), std::move(entries_)};
  }

 private:
  const Partition& first_partition() const { return site_.partitions[partitions_.front()]; }
  EnforcePartLimits enforcement() const { return *site_.enforce.partition_limits; }

  Setting<Minutes> time_limit() const {
    if (time_) return *time_;
    return partitions_.empty() ? Setting<Minutes>{kUnlimited} : first_partition().max_time;
  }

  Verdict check_nodes() { return check_node_names(site_, request_); }

  // PRI-10
  Verdict check_nice() {
    if (request_.nice >= 0 || user_ == "root") return std::nullopt;
    return obstacle("PRI-10", "Invalid --nice value");
  }

  // SUB-1
  Verdict choose_partitions() {
    std::vector<PartitionId> named;
    for (const std::string& name : request_.partitions) {
      named.push_back(site_.find_partition(name));
      if (named.back() == kNone) {
        return obstacle(
            "SUB-1", "invalid partition specified: " + name + "; Invalid partition name specified");
      }
    }
    if (named.empty()) named.push_back(implied_partition());
    if (named.front() == kNone)
      return obstacle("SUB-1", "No partition specified or system default partition");
    for (const PartitionId id : named) {
      const PartitionId open = open_alternate(id);
      if (open != kNone &&
          std::find(partitions_.begin(), partitions_.end(), open) == partitions_.end()) {
        partitions_.push_back(open);
      }
    }
    if (!partitions_.empty()) return std::nullopt;
    const Partition& closed = site_.partitions[named.back()];
    return obstacle("SUB-1", "Required partition not available (inactive or drain)",
                    {closed.state.origin, closed.alternate.origin});
  }

  PartitionId implied_partition() const {
    for (const Reservation& entry : site_.reservations) {
      if (entry.name == request_.reservation && !entry.partition.empty())
        return site_.find_partition(entry.partition);
    }
    return site_.default_partition();
  }

  PartitionId open_alternate(PartitionId id) const {
    for (std::size_t hops = 0; id != kNone && hops <= site_.partitions.size(); ++hops) {
      const Partition& entry = site_.partitions[id];
      if (*entry.state == PartitionState::Up || *entry.state == PartitionState::Down) return id;
      id = site_.find_partition(*entry.alternate);
    }
    return kNone;
  }

  // SUB-2, SUB-5, SUB-14
  Verdict choose_association() {
    association_ = find_association(site_, user_, request_.account, partitions_.front());
    if (association_ == kNone && site_.accounting.associations_known) {
      if (*site_.enforce.associations)
        return obstacle("SUB-5", kBadAccount, {site_.enforce.associations.origin});
      association_ = find_association(site_, user_, "", partitions_.front());
    }
    if (association_ == kNone || partitions_.size() == 1) return std::nullopt;
    const auto& rows = site_.accounting.associations;
    for (const PartitionId partition : partitions_) {
      const AssociationId id =
          find_association(site_, user_, rows[association_].account, partition);
      if (id == kNone || rows[id].partition.empty()) continue;
      return obstacle(
          "SUB-14",
          "Multiple partition job request not supported when a partition is set in the association",
          {rows[id].origin});
    }
    return std::nullopt;
  }

  // SUB-3, SUB-5
  Verdict choose_qos() {
    if (!has_database(site_)) return std::nullopt;
    const Accounting& accounting = site_.accounting;
    Setting<QosId> chosen = default_qos(site_, association_);
    if (!request_.qos.empty()) {
      const auto named = std::find_if(
          accounting.qos.begin(), accounting.qos.end(),
          [&](const Qos& qos) { return strcasecmp(qos.name.c_str(), request_.qos.c_str()) == 0; });
      if (named != accounting.qos.end()) {
        chosen = {static_cast<QosId>(named - accounting.qos.begin())};
      } else if (accounting.qos_known) {
        chosen = {kNone};
      }
    }
    qos_ = *chosen;
    if (qos_ == kNone && *site_.enforce.qos)
      return obstacle("SUB-3", kBadQos, {site_.enforce.qos.origin});
    if (!may_use_qos(site_, association_, qos_)) {
      return obstacle("SUB-5", kBadQos,
                      {accounting.associations[association_].qos.origin, chosen.origin,
                       site_.enforce.qos.origin});
    }
    if (qos_ != kNone && *accounting.qos[qos_].requires_reservation &&
        request_.reservation.empty()) {
      return obstacle("SUB-3", kBadQos,
                      {accounting.qos[qos_].requires_reservation.origin, chosen.origin});
    }
    return std::nullopt;
  }

  // SUB-8: the fault that refuses the job, given what `check` finds in each of its partitions.
  template <class Check>
  Verdict by_enforcement(Check check) const {
    if (enforcement() == EnforcePartLimits::No) return std::nullopt;
    Verdict fault;
    for (const QueueEntry& entry : entries_) {
      fault = check(entry);
      if (fault.has_value() == (enforcement() == EnforcePartLimits::All)) break;
    }
    if (fault && site_.enforce.partition_limits.origin)
      fault->settings.push_back(site_.enforce.partition_limits.origin);
    return fault;
  }

  bool always_refuses(PartitionId id) const {
    const Partition& partition = site_.partitions[id];
    return *partition.root_only ||
           (*partition.requires_reservation && request_.reservation.empty()) ||
           !has(site_.release, Behaviour::GroupsObeyEnforcePartLimits);
  }

  // SUB-6 to SUB-8
  Verdict enter_partitions() {
    for (const PartitionId partition : partitions_) {
      if (Verdict denied = check_access(site_, partition, user_, request_);
          denied && always_refuses(partition))
        return denied;
      QueueEntry& entry = entries_.emplace_back();
      entry.credentials = {partition, qos_, association_};
      entry.demand = demand_of(site_, entry.credentials, request_);
      entry.requested = requested_tres(site_, partition, entry.demand, request_);
    }
    if (request_.time) time_ = {*request_.time};
    return by_enforcement([&](const QueueEntry& entry) -> Verdict {
      if (auto fault = check_partition_limits(site_, entry.credentials, request_, time_))
        return fault->refusal;
      for (const NodeId node : entry.demand.required) {
        if (site_.in_partition(site_.nodes->class_of[node], entry.credentials.partition)) continue;
        return obstacle("SUB-7", "Requested nodes not in this partition",
                        {site_.partitions[entry.credentials.partition].classes.origin});
      }
      if (Verdict denied = check_access(site_, entry.credentials.partition, user_, request_))
        return denied;
      if (auto fault = check_partition_lists(site_, entry.credentials, request_))
        return fault->refusal;
      return std::nullopt;
    });
  }

  // SUB-4, SUB-8
  Verdict choose_time() {
    if (const auto& usual = first_partition().default_time; !time_ && usual->has_value()) {
      if (**usual == 0) return obstacle("SUB-4", kBadTime, {usual.origin});
      time_ = {**usual, usual.origin};
    }
    if (qos_ != kNone && *site_.accounting.qos[qos_].partition_time_limit) return std::nullopt;
    Setting<Minutes> longest{};
    for (const PartitionId id : partitions_) {
      if (*site_.partitions[id].max_time >= *longest) longest = site_.partitions[id].max_time;
    }
    if (request_.time_min) {
      if (*request_.time_min <= std::min(*longest, time_ ? **time_ : kUnlimited))
        return std::nullopt;
      return obstacle("SUB-8",
                      "Invalid time-min specification (exceeds job's time or other limits)",
                      {longest.origin});
    }
    if (!time_ || **time_ <= *longest || enforcement() == EnforcePartLimits::No)
      return std::nullopt;
    return obstacle("SUB-7", kBadTime,
                    {longest.origin, time_->origin, site_.enforce.partition_limits.origin});
  }

  Obstacle over_memory_cap(const QueueEntry& entry, const char* reason) const {
    const JobDefaults defaults = job_defaults(site_, entry.credentials.partition);
    return obstacle("DEM-6", reason,
                    {defaults.max_mem_per_node.origin, entry.demand.memory.origin});
  }

  Verdict check_resources() {
    Verdict fault = by_enforcement([&](const QueueEntry& entry) -> Verdict {
      if (!entry.demand.exceeds_memory_cap || !(request_.mem || request_.mem_per_cpu))
        return std::nullopt;
      return over_memory_cap(entry, "Memory required by task is not available");
    });
    return fault ? fault : check_resource_names(site_, request_);
  }

  // SUB-4, SUB-10, SUB-14
  Verdict apply_limits() {
    const bool from_limits = !time_;
    for (const QueueEntry& entry : entries_) {
      const std::vector<EffectiveLimit> limits = effective_limits(site_, entry.credentials);
      if (const auto time = from_limits ? time_from_limits(site_, entry, limits) : std::nullopt) {
        if (!time_ || **time < **time_) time_ = time;
      }
      if (Verdict fault = check_limits(site_, entry, limits, time_)) return fault;
      over_wall_ =
          over_wall_ || std::any_of(limits.begin(), limits.end(), [&](const EffectiveLimit& limit) {
            return limit.kind == LimitKind::MaxWall && time_ && **time_ > limit.value;
          });
    }
    return std::nullopt;
  }

  Verdict check_references() {
    const Demand& demand = entries_.front().demand;
    for (const NodeId node : demand.required) {
      if (std::binary_search(demand.excluded.begin(), demand.excluded.end(), node))
        return obstacle("SUB-9", "Invalid node name specified");
    }
    if (Verdict fault = check_features(site_, request_)) return fault;
    return check_reservation(site_, user_, association_, request_);
  }

  // What keeps the job from being tried in this partition at all (SUB-6, SUB-7, DEM-6).
  Verdict bar(const QueueEntry& entry) const {
    const auto pending = [](PartitionFault fault) {
      fault.refusal.reason = std::move(fault.pending_reason);
      return std::move(fault.refusal);
    };
    // Backfill can still start a job with its --time-min (BF-16).
    const auto time = request_.time_min ? Setting<Minutes>{*request_.time_min} : time_;
    if (auto fault = check_partition_limits(site_, entry.credentials, request_, time))
      return pending(*fault);
    if (entry.demand.exceeds_memory_cap) return over_memory_cap(entry, "MaxMemPerLimit");
    if (Verdict denied = check_access(site_, entry.credentials.partition, user_, request_))
      return pending({*denied, "PartitionConfig"});
    if (auto fault = check_partition_lists(site_, entry.credentials, request_))
      return pending(*fault);
    return std::nullopt;
  }

  // SUB-9. slurmctld tries the job in each partition, and refuses it only if none could ever do.
  Verdict try_selection() {
    Verdict impossible;
    Verdict down;
    bool possible = false;
    for (QueueEntry& entry : entries_) {
      entry.time_limit = time_.value_or(site_.partitions[entry.credentials.partition].max_time);
      entry.barred = bar(entry);
      if (entry.barred) continue;
      const Partition& partition = site_.partitions[entry.credentials.partition];
      if (Verdict fault = check_shape(site_, entry.credentials.partition, entry.demand, request_)) {
        // A held job, or one that MaxWall stops, does not get as far as the nodes.
        if (request_.hold || over_wall_) {
          possible = true;
          continue;
        }
        entry.barred = obstacle(fault->rule, "BadConstraints", fault->settings);
        impossible = std::move(fault);
      } else if (*partition.state == PartitionState::Down) {
        down = entry.barred = obstacle("SUB-1", "PartitionDown", {partition.state.origin});
      } else {
        possible = true;
      }
    }
    if (possible || (down && request_.command == Command::Sbatch)) return std::nullopt;
    if (down) return obstacle("SUB-1", "Partition in DOWN state", down->settings);
    if (impossible || enforcement() == EnforcePartLimits::No) return impossible;
    Obstacle last = *entries_.back().barred;
    last.settings.push_back(site_.enforce.partition_limits.origin);
    return obstacle(last.rule, "Requested partition configuration not available now",
                    last.settings);
  }

  const Site& site_;
  const std::string& user_;
  const Request& request_;
  std::vector<PartitionId> partitions_;
  AssociationId association_ = kNone;
  QosId qos_ = kNone;
  std::optional<Setting<Minutes>> time_;  // none while it is left to MaxTime
  bool over_wall_ = false;
  std::vector<QueueEntry> entries_;
};

}  // namespace

Obstacle obstacle(std::string rule, std::string reason, const std::vector<Origin>& settings) {
  Obstacle result{std::move(rule), std::move(reason)};
  for (const Origin& origin : settings) {
    const auto same = [&](const Origin& listed) { return *listed == *origin; };
    if (origin && std::none_of(result.settings.begin(), result.settings.end(), same))
      result.settings.push_back(origin);
  }
  return result;
}

Submission slurm::submit(const Site& site, const std::string& user, const Request& request) {
  return Submitter(site, user, request).run();
}

Setting<Minutes> longest_time_limit(const Site& site, const Credentials& credentials) {
  const bool lifted =
      credentials.qos != kNone && *site.accounting.qos[credentials.qos].partition_time_limit;
  Setting<Minutes> longest = site.partitions[credentials.partition].max_time;
  if (lifted)
    longest = {kUnlimited, site.accounting.qos[credentials.qos].partition_time_limit.origin};
  for (const EffectiveLimit& limit : effective_limits(site, credentials)) {
    if (limit.kind == LimitKind::MaxWall && limit.value < *longest)
      longest = {limit.value, limit.origin};
  }
  return longest;
}

Setting<Minutes> over_time_limit(const Site& site, PartitionId partition) {
  const auto& own = site.partitions[partition].over_time_limit;
  return own->has_value() ? Setting<Minutes>{**own, own.origin} : site.over_time_limit;
}

}  // namespace sverify
