#include "formats/moab/keys.h"

#include <map>

namespace sverify::moab {
namespace {

constexpr std::string_view kAsFirstFit = "a kind of backfill that is modelled as FIRSTFIT";
constexpr std::string_view kAsSingleUser = "a way to share nodes that is modelled as SINGLEUSER";
constexpr std::string_view kAsRequeue = "a victim keeps its progress; modelled as REQUEUE";
constexpr std::string_view kAsAnyNodes = "the choice among the nodes that fit";

const std::vector<Throttle>& all_throttles() {
  static const std::vector<Throttle> all = [] {
    using enum Throttle::Of;
    std::vector<Throttle> kinds;
    for (const Throttle::Of of : {Jobs, Procs, Nodes, Memory, ProcSeconds, Walltime}) {
      for (const bool idle : {false, true}) {
        for (const bool per_user : {false, true}) kinds.push_back({of, idle, per_user});
      }
    }
    return kinds;
  }();
  return all;
}

}  // namespace

std::optional<CredentialKind> kind_configured_by(std::string_view name) {
  for (const CredentialKind kind : kCredentialKinds) {
    if (name == kind_word(kind) + "CFG") return kind;
  }
  return std::nullopt;
}

std::string usual_name(const std::string& name) {
  static const std::map<std::string, std::string> usual{
      {"SERVWEIGHT", "SERVICEWEIGHT"},     {"SERVCAP", "SERVICECAP"},
      {"SERVICEWCAP", "SERVICECAP"},       {"PREEMPTIONPOLICY", "PREEMPTPOLICY"},
      {"MAXJOBPERUSER", "MAXJOB[USER]"},   {"MAXPROCPERUSER", "MAXPROC[USER]"},
      {"MAXNODEPERUSER", "MAXNODE[USER]"}, {"MAXJOBQUEUED", "MAXIJOB"},
      {"MAXNODEPERJOB", "MAX.NODE"},       {"MAXPROCPERJOB", "MAX.PROC"}};
  const auto found = usual.find(name);
  return found == usual.end() ? name : found->second;
}

MoabSettings default_settings(bool is_maui) {
  MoabSettings settings{.is_maui = is_maui};
  if (is_maui) {
    settings.reservation_retry_time.value = 0;
    settings.node_failure_reserve_time.value = 0;
    settings.job_retry_time.value = 0;
  } else {
    settings.priority.of_credential[CredentialKind::Account].weight.value = 1;
  }
  return settings;
}

const Choice<BackfillPolicy>& backfill_policies() {
  using enum BackfillPolicy;
  static const Choice<BackfillPolicy> choice{{{"FIRSTFIT", FirstFit},
                                              {"BESTFIT", BestFit},
                                              {"GREEDY", Greedy},
                                              {"NONE", None},
                                              {"ON", FirstFit},
                                              {"OFF", None},
                                              {"BESTTIMEFIT", FirstFit, kAsFirstFit},
                                              {"LAZY", FirstFit, kAsFirstFit},
                                              {"OPTIMISTIC", FirstFit, kAsFirstFit},
                                              {"PREEMPT", FirstFit, kAsFirstFit}}};
  return choice;
}

const Choice<ReservationPolicy>& reservation_policies() {
  using enum ReservationPolicy;
  static const Choice<ReservationPolicy> choice{{{"CURRENTHIGHEST", CurrentHighest},
                                                 {"HIGHEST", Highest},
                                                 {"NEVER", Never},
                                                 {"DEFAULT", CurrentHighest}}};
  return choice;
}

const Choice<NodeAvailability>& availability_policies() {
  using enum NodeAvailability;
  static const Choice<NodeAvailability> choice{
      {{"COMBINED", Combined}, {"DEDICATED", Dedicated}, {"UTILIZED", Utilized}}};
  return choice;
}

const Choice<NodeAccess>& access_policies() {
  using enum NodeAccess;
  static const Choice<NodeAccess> choice{
      {{"SHARED", Shared},
       {"SINGLEUSER", SingleUser},
       {"SINGLEJOB", SingleJob},
       {"SINGLETASK", SingleTask},
       {"DEDICATED", SingleJob},
       {"SINGLEGROUP", SingleUser, kAsSingleUser},
       {"SINGLEACCOUNT", SingleUser, kAsSingleUser},
       {"SINGLECLASS", SingleUser, kAsSingleUser},
       {"SINGLEQOS", SingleUser, kAsSingleUser},
       {"SHAREDONLY", Shared, "a way to share nodes that is modelled as SHARED"},
       {"UNIQUEUSER", Shared, "one job of each user on a node; modelled as SHARED"}}};
  return choice;
}

const Choice<NodeAllocation>& allocation_policies() {
  using enum NodeAllocation;
  static const Choice<NodeAllocation> choice{{{"LASTAVAILABLE", LastAvailable},
                                              {"FIRSTAVAILABLE", FirstAvailable},
                                              {"MINRESOURCE", MinResource},
                                              {"PRIORITY", Other, kAsAnyNodes},
                                              {"CPULOAD", Other, kAsAnyNodes},
                                              {"PROCESSORLOAD", Other, kAsAnyNodes},
                                              {"CUSTOMPRIORITY", Other, kAsAnyNodes},
                                              {"CONTIGUOUS", Other, kAsAnyNodes},
                                              {"MAXBALANCE", Other, kAsAnyNodes},
                                              {"FASTEST", Other, kAsAnyNodes},
                                              {"FIRSTSET", Other, kAsAnyNodes},
                                              {"MINLOCAL", Other, kAsAnyNodes},
                                              {"MINGLOBAL", Other, kAsAnyNodes},
                                              {"LOCAL", Other, kAsAnyNodes},
                                              {"PLUGIN", Other, kAsAnyNodes},
                                              {"INREPORTEDORDER", FirstAvailable},
                                              {"INREVERSEREPORTEDORDER", LastAvailable},
                                              {"MINIMUMCONFIGUREDRESOURCES", MinResource}}};
  return choice;
}

const Choice<PreemptPolicy>& preempt_policies() {
  using enum PreemptPolicy;
  static const Choice<PreemptPolicy> choice{
      {{"REQUEUE", Requeue},
       {"SUSPEND", Suspend, kAsRequeue},
       {"CHECKPOINT", Checkpoint, kAsRequeue},
       {"CANCEL", Cancel},
       {"OVERCOMMIT", Requeue, "a preemptor runs beside its victim; modelled as REQUEUE"}}};
  return choice;
}

const Choice<bool>& fairshare_policies() {
  constexpr std::string_view kOtherMeasure = "a measure of usage that is modelled as DEDICATEDPS";
  static const Choice<bool> choice{
      {{"DEDICATEDPS", true},
       {"NONE", false},
       {"[NONE]", false},
       {"ON", true},
       {"OFF", false},
       {"DEDICATEDPS%", true, kOtherMeasure},
       {"DEDICATEDPES", true, kOtherMeasure},
       {"DEDICATEDPES%", true, kOtherMeasure},
       {"PDEDICATEDPS", true, kOtherMeasure},
       {"SDEDICATEDPES", true, kOtherMeasure},
       {"UTILIZEDPS", true, kOtherMeasure},
       {"UTILIZEDPS%", true, kOtherMeasure},
       {"PSDEDICATED", true, "an old spelling that Maui 3.3 ignores; modelled as DEDICATEDPS"}}};
  return choice;
}

const Choice<bool>& match_policies() {
  static const Choice<bool> choice{
      {{"EXACTNODE", true},
       {"NONE", false},
       {"AUTO", false, "which requests are packed onto fewer nodes"},
       {"EXACTPROC", false, "only nodes with exactly the processors asked for are used"}}};
  return choice;
}

const Choice<bool>& search_algorithms() {
  static const Choice<bool> choice{{{"WIDE", true}, {"NONE", false}, {"LONG", false}}};
  return choice;
}

std::string attribute_name(const Throttle& throttle) {
  constexpr const char* kStems[] = {"JOB", "PROC", "NODE", "MEM", "PS", "WC"};
  return std::string(throttle.idle ? "MAXI" : "MAX") + kStems[static_cast<int>(throttle.of)] +
         (throttle.per_user ? "[USER]" : "");
}

std::optional<Throttle> throttle_named(std::string_view name) {
  for (const Throttle& throttle : all_throttles()) {
    if (attribute_name(throttle) == name) return throttle;
  }
  return std::nullopt;
}

std::vector<std::string> key_names() {
  std::vector<std::string> names{"NODEAVAILABILITYPOLICY", "RESERVATIONQOSLIST",
                                 "SYSTEMMAXJOBWALLTIME"};
  const MoabSettings settings;
  each_key(settings, [&](const std::string& name, const auto&...) { names.push_back(name); });
  return names;
}

std::vector<std::string> attribute_names(CredentialKind kind) {
  std::vector<std::string> names{"FSTARGET", "JOBFLAGS"};
  const auto add = [&](const std::string& name, const auto&...) { names.push_back(name); };
  const MoabCredential credential;
  each_attribute(credential, add);
  for (const Throttle& throttle : all_throttles()) add(attribute_name(throttle));
  if (kind == CredentialKind::Qos) add("QFLAGS");
  if (kind == CredentialKind::Class) {
    const Partition queue;
    each_job_bound(queue, credential, add);
    names.insert(names.end(), {"HOSTLIST", "DEFAULT.FEATURES"});
  }
  return names;
}

}  // namespace sverify::moab
