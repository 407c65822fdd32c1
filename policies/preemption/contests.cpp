#include "policies/preemption/contests.h"

#include <algorithm>

#include "encoder/priority.h"
#include "encoder/rules.h"
#include "model/stop.h"

namespace sverify::preemption {
namespace {

Contests::Outcome ask(Solver& solver, const Meeting& meeting) {
  Contests::Outcome outcome;
  solver.reset();
  const auto [met, plain] = any_encounter(solver, meeting);
  for (int i = 0; i < kHindranceCount; ++i) {
    outcome.hindered[i] = possible(solver, "hindered", {met.hindrances[i]});
    outcome.hindered_without_flags[i] =
        outcome.hindered[i] && possible(solver, "hindered", {met.hindrances[i], plain});
  }
  outcome.overlaps = possible(solver, "overlap", {met.by_overlap});
  return outcome;
}

bool treated_alike(const Submitter& one, const Submitter& other) {
  const auto same = [](const EffectiveLimit& left, const EffectiveLimit& right) {
    return left.kind == right.kind && left.tres == right.tres && left.value == right.value;
  };
  return one.credentials.partition == other.credentials.partition &&
         one.credentials.qos == other.credentials.qos &&
         one.fixed_priority == other.fixed_priority &&
         std::equal(one.limits.begin(), one.limits.end(), other.limits.begin(), other.limits.end(),
                    same);
}

auto count_invented(const std::vector<const Submitter*>& members) {
  return std::count_if(members.begin(), members.end(), [](auto who) { return who->invented; });
}

}  // namespace

Contests::Contests(const Inquiry& inquiry) : inquiry(inquiry), site(inquiry.site), intent(site) {
  if (*site.preempt.type == PreemptType::None && !*site.preempt.gang && !intent.has_lists()) return;
  add_groups();
  add_contests();
}

void Contests::add_groups() {
  std::map<std::pair<PartitionId, QosId>, std::size_t> index;
  for (const Submitter* who : inquiry.population.kinds()) {
    const Credentials& credentials = who->credentials;
    const auto [at, is_new] =
        index.try_emplace({credentials.partition, credentials.qos}, groups.size());
    if (is_new) groups.push_back({{}, habits(site, inquiry.workload, credentials), who, who});
    Group& group = groups[at->second];
    group.kinds.push_back(who);
    if (who->fixed_priority < group.weakest->fixed_priority) group.weakest = who;
    if (who->fixed_priority > group.strongest->fixed_priority) group.strongest = who;
    group.longest = std::max(group.longest, *who->longest);
    group.widest = std::max(group.widest, who->widest);
  }
  for (Group& group : groups) {
    const auto awkwardness = [](const Submitter* who) {
      return std::tuple(who->widest < 1, who->invented, who->limits.size());
    };
    std::stable_sort(group.kinds.begin(), group.kinds.end(),
                     [&](auto one, auto other) { return awkwardness(one) < awkwardness(other); });
  }
}

void Contests::add_contests() {
  for (const Group& holder : groups) {
    for (const Group& preemptor : groups) {
      stop_point();
      const Meant meant = intent.meant(preemptor.credentials(), holder.credentials());
      if (meant == Meant::No && !*site.preempt.gang) continue;
      const Pairing rules = pairing(site, preemptor.credentials(), holder.credentials());
      if (meant == Meant::No && !rules.overlapped) continue;
      const std::vector<NodeClassId>& classes = common_classes(preemptor, holder);
      if (!classes.empty()) all.push_back({&preemptor, &holder, meant, rules, &classes});
    }
  }
  // Suspects come from the first few, and a trace with two real users is the most telling.
  std::stable_partition(all.begin(), all.end(), [](const Contest& contest) {
    const Submitter& one = contest.preemptor->who();
    const Submitter& other = contest.holder->who();
    return !one.invented && !other.invented && one.user != other.user;
  });
}

const std::vector<NodeClassId>& Contests::common_classes(const Group& first,
                                                         const Group& second) const {
  const PartitionId one = first.credentials().partition;
  const PartitionId other = second.credentials().partition;
  const auto [at, is_new] = common_.try_emplace({one, other});
  std::vector<NodeClassId>& classes = at->second;
  if (!is_new) return classes;
  for (const NodeClassId id : *site.partitions[one].classes) {
    if (*site.node_classes[id].available && site.in_partition(id, other)) classes.push_back(id);
  }
  std::stable_sort(classes.begin(), classes.end(), [&](NodeClassId left, NodeClassId right) {
    return site.node_classes[left].size() > site.node_classes[right].size();
  });
  return classes;
}

const Contests::Outcome& Contests::meet(Solver& solver, const Contest& contest,
                                        NodeClassId node_class) const {
  Meeting meeting{contest.rules, contest.preemptor->habits, contest.holder->habits};
  meeting.put_on(site, node_class);
  const auto known = outcomes_.find(meeting);
  if (known != outcomes_.end()) return known->second;
  return outcomes_[meeting] = ask(solver, meeting);
}

const Submitter* Contests::member_like(const Submitter& kind, const NameList& users) const {
  const Submitter* own = inquiry.population.other_than(kind, users);
  if (own != nullptr && !own->invented) return own;
  for (const Submitter& other : inquiry.population.submitters) {
    if (!other.invented && treated_alike(kind, other) &&
        std::find(users.begin(), users.end(), other.user) == users.end())
      return &other;
  }
  return own != nullptr ? own : &kind;
}

std::vector<const Submitter*> Contests::cast(const std::vector<const Submitter*>& kinds) const {
  // Whoever chooses first may take the only real user of another kind.
  std::vector<const Submitter*> best;
  for (std::size_t first = 0; first < kinds.size(); ++first) {
    std::vector<const Submitter*> members(kinds.size());
    NameList users;
    for (std::size_t turn = 0; turn < kinds.size(); ++turn) {
      const std::size_t index = (first + turn) % kinds.size();
      members[index] = member_like(*kinds[index], users);
      users.push_back(members[index]->user);
    }
    if (best.empty() || count_invented(members) < count_invented(best)) best = members;
  }
  return best;
}

bool Contests::may_outrank(Solver& solver, const Group& rival, const Group& preemptor) const {
  if (tries_oldest_first(site)) return true;
  const int rank = fixed_rank(site, rival.who(), preemptor.who());
  if (rank != 0 || !*site.priority.multifactor) return rank >= 0;
  const Count theirs = rival.strongest->fixed_priority;
  const Count own = preemptor.weakest->fixed_priority;
  const auto [at, is_new] = outranks_.try_emplace({theirs, own});
  if (is_new) {
    solver.reset();
    const Term age = solver.integer("rival.age_points", 0, *site.priority.weight_age);
    const Term rest = solver.integer("rival.other_points", 0, priority_leeway(site));
    at->second = possible(solver, "outranked", {age + rest + theirs >= own});
  }
  return at->second;
}

bool Contests::open(Proof& proof) const {
  const auto unknown = [&](const Group& group) {
    return is_unknown(site, group.credentials().qos);
  };
  if (*site.preempt.type == PreemptType::Qos && std::any_of(groups.begin(), groups.end(), unknown))
    proof.missing = "the Preempt list of each QOS (sacctmgr -P show qos)";
  else if (std::ranges::none_of(all, [](const Contest& each) { return each.meant != Meant::No; }))
    proof.not_applicable = *site.preempt.type == PreemptType::None
                               ? "preemption is off"
                               : "no job is meant to preempt another on nodes that both can use";
  return !all.empty();
}

bool Suspects::wanted(const std::string& cause, Severity severity, int variant) const {
  const auto alike = [&](const Suspect& other) {
    return other.severity == severity && other.variant == variant && other.cause.id == cause;
  };
  return std::count_if(proof_.suspects.begin(), proof_.suspects.end(), alike) < kSuspectsOfAKind;
}

void Suspects::add(Suspect suspect) {
  if (wanted(suspect.cause.id, suspect.severity, suspect.variant))
    proof_.suspects.push_back(std::move(suspect));
}

bool possible(Solver& solver, const std::string& name, const Terms& terms) {
  return solver.check(name, terms) != Answer::Impossible;
}

bool is_unknown(const Site& site, QosId qos) {
  return qos != kNone && !site.accounting.qos[qos].defined &&
         !(qos == 0 && site.accounting.qos_known);
}

std::string label(const Site& site, const Credentials& who) {
  if (*site.preempt.type == PreemptType::PartitionPrio || who.qos == kNone)
    return "partition " + site.partitions[who.partition].name;
  return "QOS " + site.accounting.qos[who.qos].name;
}

}  // namespace sverify::preemption
