// The settings behind each way in which a job loses its protection, the words, and the remedies.
#include <fmt/core.h>

#include "model/duration.h"
#include "policies/locations.h"
#include "policies/preemption/settings.h"
#include "policies/protection/parts.h"

namespace sverify::protection {
namespace {

using namespace preemption;
using Scope = Edit::Scope;

constexpr Count kAdvisedReorderCount = 100;

bool by_qos(const Site& site) { return *site.preempt.type == PreemptType::Qos; }

// The options of PRE-7 have moved, and lost their prefix.
std::string order_option(const Site& site, const std::string& name) {
  return has_preempt_parameters(site) ? name : "preempt_" + name;
}

Location order_location(const Site& site) {
  const PreemptSettings& preempt = site.preempt;
  if (reorder_rounds(site) >= kAmpleRounds && !*preempt.strict_order)
    return located(site, nullptr, order_option(site, "strict_order"), preempt.reorder_count.origin);
  return located(site, preempt.reorder_count.origin, order_option(site, "reorder_count"),
                 preempt.type.origin);
}

Remedy unlist_protected(const Contests& contests) {
  const Site& site = contests.site;
  std::map<QosId, NameList> lists;
  for (const Contest& contest : contests.all) {
    const Credentials& holder = contest.holder->credentials();
    const QosId own = contest.preemptor->credentials().qos;
    if (!contest.allowed() || !by_qos(site) || !promised_off(site, holder)) continue;
    NameList& names = lists.try_emplace(own, *site.accounting.qos[own].preempt).first->second;
    std::erase(names, site.accounting.qos[holder.qos].name);
  }
  return {"take the protected jobs' QOS out of the Preempt lists",
          "that QOS is then preempted in no partition", list_edits(site, lists)};
}

Remedy move_grace_times(const Contests& contests) {
  const Site& site = contests.site;
  std::map<std::string, Seconds> longest;
  for (const Contest& contest : contests.all) {
    const Credentials& holder = contest.holder->credentials();
    const Seconds promised = *promised_grace(site, holder);
    if (!contest.allowed() || *grace_time(site, holder) >= promised) continue;
    Seconds& time = longest[by_qos(site) ? site.accounting.qos[holder.qos].name
                                         : site.partitions[holder.partition].name];
    time = std::max(time, promised);
  }
  Remedy remedy{fmt::format("set GraceTime on the {}", by_qos(site) ? "QOS" : "partition"),
                "preemptors wait for that long"};
  for (const auto& [name, time] : longest)
    remedy.edits.push_back(
        {by_qos(site) ? Scope::Qos : Scope::Partition, name, "GraceTime", std::to_string(time)});
  return remedy;
}

Remedy reorder_fully(const Site& site) {
  const std::string list =
      has_preempt_parameters(site) ? "PreemptParameters" : "SchedulerParameters";
  const std::string strict = order_option(site, "strict_order");
  const std::string count = order_option(site, "reorder_count");
  const Count value = std::max(kAdvisedReorderCount, *site.preempt.reorder_count);
  return {fmt::format("add {},{}={} to {}", strict, count, value, list),
          "choosing victims takes the scheduler longer",
          {{Scope::Option, list, strict, ""}, {Scope::Option, list, count, std::to_string(value)}}};
}

Remedy remedy_for(const Inquiry& inquiry, Fault fault) {
  switch (fault) {
    case Fault::OffIgnored:
      return unlist_protected(Contests(inquiry));
    case Fault::GraceIgnored:
      return move_grace_times(Contests(inquiry));
    case Fault::GangBypass:
    case Fault::RowBypass:
      return requeue_instead(inquiry.site);
    case Fault::Bystander:
      return reorder_fully(inquiry.site);
    default:
      return drop_grace_times(inquiry.site);
  }
}

}  // namespace

const char* cause_id(Fault fault) {
  constexpr const char* kIds[] = {"off-ignored", "grace-ignored", "gang-bypass", "gang-bypass",
                                  "grace-time",  "grace-time",    "bystander"};
  return kIds[static_cast<int>(fault)];
}

Cause cause_of(const Site& site, Fault fault, const std::vector<const Submitter*>& parties) {
  const Credentials& holder = parties[0]->credentials;
  const Origin grace = promised_grace(site, holder).origin;
  const Origin permitted = permission(site, parties[1]->credentials);
  Cause cause{.id = cause_id(fault), .rules = {"PRE-8"}, .lift = lift_grace_times};
  switch (fault) {
    case Fault::OffIgnored:
      add_written(cause.locations, {promised_off(site, holder).value_or(nullptr), permitted});
      cause.rules = {"PRE-4"};
      cause.lift = [](Site& copy) { copy.preempt = {}; };
      break;
    case Fault::GraceIgnored:
      add_written(cause.locations, {grace, site.preempt.type.origin});
      break;
    case Fault::GangBypass:
    case Fault::RowBypass:
      add_written(cause.locations,
                  {site.preempt.gang.origin, exempt_time(site, holder).origin, grace});
      cause.rules = {"PRE-11"};
      cause.lift = [](Site& copy) {
        lift_suspension(copy);
        lift_grace_times(copy);
      };
      break;
    case Fault::Bystander:
      cause.locations = {order_location(site)};
      cause.rules = {"PRE-7"};
      cause.lift = [](Site& copy) {
        copy.preempt.strict_order = {true};
        copy.preempt.reorder_count = {kUnlimited};
      };
      break;
    default:
      add_written(cause.locations, {grace});
      cause.rules = {"PRE-8", "PRE-10"};
  }
  return cause;
}

Wording describe(const Evidence& evidence) {
  const Site& site = evidence.site;
  const Credentials& holder = evidence.suspect.parties[0]->credentials;
  const std::string own = label(site, holder);
  const std::string& partition = site.partitions[holder.partition].name;
  const bool exempt = *exempt_time(site, holder) > 0;
  switch (fault_of(evidence.suspect)) {
    case Fault::OffIgnored:
      return {fmt::format("a job in {} is preempted despite PreemptMode=OFF", partition),
              by_qos(site) ? "Under preempt/qos every QOS in a Preempt list can be preempted. OFF "
                             "on its partition, or on the QOS itself, does not protect it."
              : *site.preempt.type == PreemptType::None
                  ? "With GANG and no PreemptType, a higher tier suspends a lower one, whatever "
                    "its mode."
                  : "Under preempt/partition_prio the PreemptMode of a QOS is not read."};
    case Fault::GraceIgnored:
      return {fmt::format("a job in {} is killed without its grace time of {}", partition,
                          spoken_time(*promised_grace(site, holder))),
              *preempt_mode(site, holder) == PreemptMode::Requeue &&
                      !has(site.release, Behaviour::GraceCoversRequeue)
                  ? "In this release GraceTime applies to CANCEL only, not to REQUEUE."
              : by_qos(site)
                  ? "Under preempt/qos only the GraceTime of the job's own QOS is read."
                  : "Under preempt/partition_prio only the GraceTime of the partition is read."};
    case Fault::GangBypass:
    case Fault::RowBypass:
      return {
          fmt::format("a job of {} is preempted {}", own,
                      exempt ? "within its exempt time" : "without its grace time"),
          "With GANG a preemptor starts at once on cores in use. The gang scheduler "
          "then removes the job beneath it, and reads neither PreemptExemptTime nor GraceTime."};
    case Fault::NodeTaken:
      return {
          fmt::format("a job of {} is killed and its preemptor still waits", own),
          fmt::format("A preemptor has no claim on what it frees. A job of {} that ranks higher "
                      "comes during the grace time and takes the nodes.",
                      label(site, evidence.suspect.parties.back()->credentials))};
    case Fault::StartedElsewhere:
      return {fmt::format("a job of {} is killed after its preemptor has started", own),
              "Preemption cannot be called off. If another job ends during the grace time the "
              "preemptor starts there, and the signalled job still dies."};
    default:
      return {
          "more jobs are preempted than the preemptor needs",
          fmt::format("Slurm removes jobs in order until the preemptor fits, and tries {} orders "
                      "in all. A small job that comes first dies with the large ones.",
                      reorder_rounds(site))};
  }
}

std::vector<Remedy> remedies(const Inquiry& inquiry, const Evidence& evidence) {
  const Remedy remedy = remedy_for(inquiry, fault_of(evidence.suspect));
  return remedy.edits.empty() ? std::vector<Remedy>{} : std::vector{remedy};
}

}  // namespace sverify::protection
