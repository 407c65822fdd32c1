#pragma once

#include <string>
#include <vector>

#include "formats/moab/values.h"
#include "model/moab/credentials.h"

// The modelled keys of moab.cfg, listed once for the reader, the writer and the editor.
namespace sverify::moab {

// "USERCFG" gives User.
std::optional<CredentialKind> kind_configured_by(std::string_view name);
// The spelling that `each_key` and `each_attribute` use.
std::string usual_name(const std::string& name);
MoabSettings default_settings(bool is_maui);

const Choice<BackfillPolicy>& backfill_policies();
const Choice<ReservationPolicy>& reservation_policies();
const Choice<NodeAvailability>& availability_policies();
const Choice<NodeAccess>& access_policies();
const Choice<NodeAllocation>& allocation_policies();
const Choice<PreemptPolicy>& preempt_policies();
const Choice<bool>& fairshare_policies();
const Choice<bool>& match_policies();
const Choice<bool>& search_algorithms();

// Calls visit(name, setting, kind of value) for each key that holds one value.
template <class Settings, class Visit>
void each_key(Settings& settings, const Visit& visit) {
  visit("RMPOLLINTERVAL", settings.poll_interval, Duration{1});
  visit("BACKFILLPOLICY", settings.backfill, backfill_policies());
  visit("BACKFILLDEPTH", settings.backfill_depth, Number{});
  visit("RESERVATIONPOLICY", settings.reservation_policy, reservation_policies());
  visit("RESERVATIONDEPTH", settings.reservation_depth, Number{});
  visit("PREEMPTPOLICY", settings.preempt_policy, preempt_policies());
  visit("NODEACCESSPOLICY", settings.node_access, access_policies());
  visit("NODEALLOCATIONPOLICY", settings.node_allocation, allocation_policies());
  visit("JOBNODEMATCHPOLICY", settings.exact_nodes, match_policies());
  visit("DEFERTIME", settings.defer_time, Duration{});
  visit("DEFERSTARTCOUNT", settings.defer_start_count, Number{});
  visit("DEFERCOUNT", settings.defer_count, Number{});
  visit("RESERVATIONRETRYTIME", settings.reservation_retry_time, Duration{});
  if (!settings.is_maui) {
    visit("NODEFAILURERESERVETIME", settings.node_failure_reserve_time, Duration{});
    visit("JOBRETRYTIME", settings.job_retry_time, Duration{});
    visit("RSVSEARCHALGO", settings.wide_search, search_algorithms());
  }

  auto& priority = settings.priority;
  const auto term = [&](const std::string& stem, auto& both) {
    visit(stem + "WEIGHT", both.weight, kSigned);
    visit(stem + "CAP", both.cap, Number{});
  };
  term("CRED", priority.credential);
  for (const CredentialKind kind : kCredentialKinds)
    term(kind_word(kind), priority.of_credential[kind]);
  term("SERVICE", priority.service);
  term("QUEUETIME", priority.queue_time);
  term("XFACTOR", priority.expansion);
  term("BYPASS", priority.bypass);
  term("FS", priority.fairshare);
  for (const CredentialKind kind : kCredentialKinds)
    term("FS" + kind_word(kind), priority.of_fairshare[kind]);
  term("RES", priority.resource);
  term("NODE", priority.nodes);
  term("PROC", priority.procs);
  term("MEM", priority.memory);
  term("WALLTIME", priority.walltime);
  term("PS", priority.proc_seconds);
  visit("XFMINWCLIMIT", priority.expansion_min_limit, Duration{});
  visit("ENABLENEGJOBPRIORITY", priority.allows_negative, Switch{});
  visit("REJECTNEGPRIOJOBS", priority.rejects_negative, Switch{});
  visit("FSPOLICY", priority.tracks_usage, fairshare_policies());
  visit("FSINTERVAL", priority.fairshare_interval, Duration{1});
  visit("FSDEPTH", priority.fairshare_depth, Number{});
  visit("FSDECAY", priority.fairshare_decay, Fraction{});
}

// The same for a credential's attributes, without its throttles, flags and FSTARGET.
template <class Credential, class Visit>
void each_attribute(Credential& credential, const Visit& visit) {
  visit("PRIORITY", credential.priority, kSigned);
  visit("QLIST", credential.qos_list, Names{});
  visit("QDEF", credential.default_qos, Name{});
  visit("ADEF", credential.default_account, Name{});
}

// A class's bounds on one job, with their names in moab.cfg and in qmgr.
template <class Queue, class Credential, class Visit>
void each_job_bound(Queue& queue, Credential& credential, const Visit& visit) {
  visit("MAX.WCLIMIT", "resources_max.walltime", queue.max_time, Walltime{});
  visit("DEFAULT.WCLIMIT", "resources_default.walltime", queue.default_time, Walltime{});
  visit("MIN.NODE", "resources_min.nodect", queue.min_nodes, Number{});
  visit("MAX.NODE", "resources_max.nodect", queue.max_nodes, Number{1});
  visit("MAX.PROC", "resources_max.procct", credential.max_procs_per_job, Number{1});
}

struct Flag {
  std::string_view name;
  Setting<bool> MoabCredential::*setting;
  bool of_qos_only = true;
};
inline constexpr Flag kFlags[] = {{"PREEMPTOR", &MoabCredential::preemptor, false},
                                  {"PREEMPTEE", &MoabCredential::preemptee, false},
                                  {"NORESERVATION", &MoabCredential::no_reservation},
                                  {"RESERVEALWAYS", &MoabCredential::reserve_always},
                                  {"NOBF", &MoabCredential::no_backfill},
                                  {"DEDICATED", &MoabCredential::dedicated}};

// "MAXIJOB", "MAXPROC[USER]"
std::string attribute_name(const Throttle& throttle);
// A throttle of that kind, without its numbers.
std::optional<Throttle> throttle_named(std::string_view name);

// For messages and for the editor.
std::vector<std::string> key_names();
std::vector<std::string> attribute_names(CredentialKind kind);

}  // namespace sverify::moab
