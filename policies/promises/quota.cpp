#include "policies/promises/quota.h"

#include <algorithm>
#include <map>
#include <set>

namespace sverify::promises {
namespace {

using Kind = Resource::Kind;
using Per = Promise::Per;

class QuotaMonitor : public Monitor {
 public:
  QuotaMonitor(const Quota& quota, const Trace& trace) : quota_(quota), trace_(trace) {}

  void settled(const ClusterView& cluster, Seconds /*next*/) override {
    if (harm_) return;
    std::vector<JobId> jobs = cluster.running();
    if (quota_.resource.kind == Kind::Submitted) {
      for (const JobId job : cluster.pending()) jobs.push_back(job);
    }
    std::sort(jobs.begin(), jobs.end());
    std::map<std::string, Held> holders;
    for (const JobId job : jobs) {
      if (!quota_.counts(cluster, job)) continue;
      const JobRecord& record = cluster.record(job);
      Held& held =
          holders[quota_.per == Per::Job
                      ? record.name
                      : quota_.holder(record.user, cluster.entry(job).credentials.association)];
      add(held, record);
      if (held.amount > quota_.most && (trace_.victim.empty() || record.name == trace_.victim))
        harm_ = Harm{.victim = job, .at = cluster.now(), .amount = held.amount};
    }
  }

  std::optional<Harm> harm(const Timeline& /*timeline*/) const override { return harm_; }

 private:
  struct Held {
    Count amount = 0;
    std::map<NodeId, Count> by_node;
  };

  void add(Held& held, const JobRecord& record) const {
    const Resource& resource = quota_.resource;
    if (!resource.is_physical()) {
      held.amount += resource.kind == Kind::Time ? record.time_limit : 1;
      return;
    }
    for (const NodeShare& share : record.runs.back().shares) {
      if (!quota_.covers(quota_.site.nodes->class_of[share.node])) continue;
      // A node counts once, and a core that two jobs share is no less free than one that one holds.
      Count& here = held.by_node[share.node];
      const bool capped = quota_.keeps_free || resource.kind == Kind::Nodes;
      const Count room = capped ? resource.on(quota_.site.class_of(share.node)) - here : kUnlimited;
      const Count more = std::min(resource.in(share), room);
      here += more;
      held.amount += more;
    }
  }

  const Quota quota_;
  const Trace& trace_;
  std::optional<Harm> harm_;
};

// All real users, and stand-ins only for accounts that list none.
std::vector<StandIn> users_of(const Inquiry& inquiry) {
  const std::vector<Association>& tree = inquiry.site.accounting.associations;
  std::set<AssociationId> peopled;
  std::vector<StandIn> users;
  for (AssociationId id = 0; id < static_cast<AssociationId>(tree.size()); ++id) {
    const Association& row = tree[id];
    if (row.user.empty() || row.user == "root") continue;
    if (!row.invented) peopled.insert(row.parent);
    if (!row.invented || !peopled.contains(row.parent))
      users.push_back({row.user, id, row.invented});
  }
  std::set<std::string> seen;
  for (const Submitter& who : inquiry.population.submitters) {
    if (who.credentials.association == kNone && seen.insert(who.user).second)
      users.push_back({who.user, kNone, true});
  }
  return users;
}

}  // namespace

Quota::Quota(const Site& site, const Promise& promise, const Amount& amount)
    : site(site),
      promise(promise),
      resource(amount.resource),
      keeps_free(promise.form == Promise::Form::KeepsFree),
      per(resource.kind == Kind::Time ? Per::Job : promise.per),
      classes(classes_of(site, promise.partitions)),
      most(keeps_free ? resource.total(site, classes) - amount.value : amount.value) {}

bool Quota::counts(const ClusterView& cluster, JobId job) const {
  return selects(promise.jobs, cluster, job) != keeps_free;
}

bool Quota::covers(NodeClassId node_class) const {
  return *site.node_classes[node_class].available &&
         (!keeps_free || std::binary_search(classes.begin(), classes.end(), node_class));
}

std::string Quota::holder(const std::string& user, AssociationId association) const {
  if (per == Per::User || per == Per::Job) return user;
  return per == Per::Account && association != kNone
             ? site.accounting.associations[association].account
             : "";
}

void Holder::for_each(const Inquiry& inquiry, const Quota& quota,
                      const std::function<void(Submitter)>& visit) const {
  const Site& site = inquiry.site;
  const Selection& jobs = quota.promise.jobs;
  const auto wanted = [&](const StandIn& member, const Credentials& credentials) {
    if (!quota.keeps_free)
      return may_be_named(site, jobs, {.user = member.user, .credentials = credentials});
    const std::vector<NodeClassId>& classes = *site.partitions[credentials.partition].classes;
    return std::any_of(classes.begin(), classes.end(), [&](auto id) { return quota.covers(id); });
  };
  for_each_submitter(site, inquiry.workload, users, wanted, [&](Submitter who) {
    if (quota.keeps_free ? may_be(site, who, everyone(), &jobs) : may_be(site, who, jobs, nullptr))
      visit(std::move(who));
  });
}

std::vector<Holder> holders_of(const Inquiry& inquiry, const Quota& quota) {
  std::vector<Holder> holders;
  std::map<std::string, std::size_t> by_name;
  for (const StandIn& member : users_of(inquiry)) {
    const auto [entry, is_new] =
        by_name.try_emplace(quota.holder(member.user, member.association), holders.size());
    if (is_new) holders.emplace_back();
    holders[entry->second].users.push_back(member);
  }
  return holders;
}

std::unique_ptr<Monitor> quota_monitor(const Quota& quota, const Trace& trace) {
  return std::make_unique<QuotaMonitor>(quota, trace);
}

}  // namespace sverify::promises
