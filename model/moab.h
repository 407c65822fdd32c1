#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "model/partition.h"

// The settings of moab.cfg or maui.cfg that have no counterpart in Slurm. Nodes are the site's node
// classes and classes are its partitions. An empty optional is a default that is not published.
namespace sverify {

enum class CredentialKind { User, Group, Account, Qos, Class };
inline constexpr std::array kCredentialKinds{CredentialKind::User, CredentialKind::Group,
                                             CredentialKind::Account, CredentialKind::Qos,
                                             CredentialKind::Class};

// One value for each kind of credential.
template <class T>
struct PerCredential {
  std::array<T, kCredentialKinds.size()> values{};

  T& operator[](CredentialKind kind) { return values[static_cast<std::size_t>(kind)]; }
  const T& operator[](CredentialKind kind) const { return values[static_cast<std::size_t>(kind)]; }
};

// MAXJOB=2,4 and its kin: a bound on the total of a credential's jobs.
struct Throttle {
  enum class Of { Jobs, Procs, Nodes, Memory, ProcSeconds, Walltime };  // megabytes; seconds
  Of of = Of::Jobs;
  bool idle = false;        // MAXIJOB...: it bounds the queued jobs that are eligible
  bool per_user = false;    // MAXJOB[USER]: each user has a total of their own
  Count soft = kUnlimited;  // equal to `hard` if one number is given
  Count hard = kUnlimited;
  Origin origin{};

  bool same_kind(const Throttle& other) const {
    return of == other.of && idle == other.idle && per_user == other.per_user;
  }
};

// A USERCFG, GROUPCFG, ACCOUNTCFG, QOSCFG or CLASSCFG entry, with what DEFAULT gives it.
struct MoabCredential {
  std::string name = "DEFAULT";
  Origin origin{};  // its first line
  Setting<Count> priority{};
  std::vector<Throttle> throttles;
  Setting<double> fairshare_target{};  // percent; 0 for none
  Setting<int> fairshare_side{};       // 1 for a floor (10+), -1 for a ceiling (10-)

  Setting<NameList> qos_list{};            // QLIST
  Setting<std::string> default_qos{};      // QDEF
  Setting<std::string> default_account{};  // ADEF

  // QFLAGS of a QOS; the first two also JOBFLAGS of any credential.
  Setting<bool> preemptor{};
  Setting<bool> preemptee{};
  Setting<bool> no_reservation{};
  Setting<bool> reserve_always{};
  Setting<bool> no_backfill{};
  Setting<bool> dedicated{};  // its jobs share no node

  // Of a class; its other bounds on one job are in its Partition.
  Setting<Count> max_procs_per_job{kUnlimited};
};

// `weight` times the factor, which `cap` bounds first unless it is 0.
struct PriorityTerm {
  Setting<Count> weight{};
  Setting<Count> cap{};
};

struct MoabPriority {
  PriorityTerm credential{{1}};  // the four components
  PriorityTerm service{{1}};
  PriorityTerm fairshare{{1}};
  PriorityTerm resource{{1}};

  PerCredential<PriorityTerm> of_credential;  // USERWEIGHT...
  PriorityTerm queue_time{{1}};               // minutes
  PriorityTerm expansion;                     // XFACTORWEIGHT
  PriorityTerm bypass;
  PerCredential<PriorityTerm> of_fairshare;  // FSUSERWEIGHT...
  PriorityTerm nodes;
  PriorityTerm procs;
  PriorityTerm memory;        // megabytes
  PriorityTerm walltime;      // seconds
  PriorityTerm proc_seconds;  // PSWEIGHT

  Setting<Seconds> expansion_min_limit{120};  // XFMINWCLIMIT
  Setting<bool> allows_negative{};            // ENABLENEGJOBPRIORITY
  Setting<bool> rejects_negative{true};       // REJECTNEGPRIOJOBS
  Setting<bool> tracks_usage{};               // FSPOLICY: without it, fair-share counts for nothing
  Setting<Seconds> fairshare_interval{12 * kHour};
  Setting<Count> fairshare_depth{8};
  Setting<double> fairshare_decay{1.0};
};

enum class BackfillPolicy { None, FirstFit, BestFit, Greedy };
enum class ReservationPolicy { CurrentHighest, Highest, Never };
enum class NodeAvailability { Combined, Dedicated, Utilized };
enum class NodeAccess { Shared, SingleUser, SingleJob, SingleTask };
// Other: by load, speed or a formula, which may pick any nodes that fit.
enum class NodeAllocation { LastAvailable, FirstAvailable, MinResource, Other };
enum class PreemptPolicy { Requeue, Suspend, Checkpoint, Cancel };

// RESERVATIONDEPTH[n] with RESERVATIONQOSLIST[n].
struct ReservationBucket {
  std::string index;
  Setting<NameList> qos{};
  Setting<Count> depth{1};
};

struct MoabSettings {
  bool is_maui = false;
  bool queues_known = false;  // without qmgr's output, Torque may set limits that we cannot see
  Origin other_limit;  // the first limit on active jobs, or override of one, that is not modelled
  Setting<Seconds> poll_interval{60};
  MoabPriority priority;

  Setting<BackfillPolicy> backfill{BackfillPolicy::FirstFit};
  Setting<Count> backfill_depth{};  // 0 tries every job
  Setting<ReservationPolicy> reservation_policy{};
  Setting<Count> reservation_depth{1};     // for the jobs of no bucket
  std::vector<ReservationBucket> buckets;  // each names some QOS
  Setting<bool> wide_search{};             // RSVSEARCHALGO WIDE

  Setting<PreemptPolicy> preempt_policy{};
  Setting<NodeAvailability> availability{};  // for processors
  Setting<NodeAvailability> memory_availability{};
  Setting<NodeAccess> node_access{};
  Setting<NodeAllocation> node_allocation{};
  Setting<bool> exact_nodes{};  // JOBNODEMATCHPOLICY EXACTNODE

  Setting<Seconds> defer_time{kHour};  // 0 turns deferral off
  Setting<Count> defer_start_count{1};
  Setting<Count> defer_count{24};
  Setting<std::optional<Seconds>> reservation_retry_time{};  // the last three are 0 in Maui
  Setting<std::optional<Seconds>> node_failure_reserve_time{};
  Setting<std::optional<Seconds>> job_retry_time{};

  PerCredential<MoabCredential> defaults;  // each name that has no entry gets its own copy
  PerCredential<std::vector<MoabCredential>> named;

  const MoabCredential& credential(CredentialKind kind, const std::string& name) const {
    for (const MoabCredential& entry : named[kind]) {
      if (entry.name == name) return entry;
    }
    return defaults[kind];
  }
};

}  // namespace sverify
