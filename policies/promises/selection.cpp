#include "policies/promises/selection.h"

#include <algorithm>
#include <set>

#include "model/job_size.h"
#include "model/stop.h"

namespace sverify::promises {
namespace {

struct Identity {
  std::string partition;
  std::string user;
  std::string account;
  std::string qos;
};

struct Size {
  Term nodes;
  Term gpus;
  Term minutes;
};

Identity identity_of(const Site& site, const std::string& user, const Credentials& who) {
  const Accounting& accounting = site.accounting;
  return {site.partitions[who.partition].name, user,
          who.association == kNone ? "" : accounting.associations[who.association].account,
          who.qos == kNone ? "" : accounting.qos[who.qos].name};
}

bool names_match(const Selector& selector, const Identity& who) {
  const auto admits = [](const Names& list, const std::string& name) {
    return list.names.empty() || has_name(list.names, name);
  };
  return admits(selector.partitions, who.partition) && admits(selector.users, who.user) &&
         admits(selector.qos, who.qos) && admits(selector.accounts, who.account);
}

Term within(const Range& range, const Term& value) {
  return range.is_open() ? Term(true) : value >= range.least && value <= range.most;
}

Term matches(const std::vector<Selector>& selectors, const Identity& who, const Size& size) {
  Term any = false;
  for (const Selector& each : selectors) {
    if (names_match(each, who))
      any = any || (within(each.nodes, size.nodes) && within(each.gpus, size.gpus) &&
                    within(each.minutes, size.minutes));
  }
  return any;
}

Term selected(const Selection& selection, const Identity& who, const Size& size) {
  return matches(selection.any, who, size) && !matches(selection.except, who, size);
}

Size size_asked(const Request& request, const Term& nodes, const Term& minutes) {
  const Count per_task = request.gpus_per_task ? request.gpus_per_task->count : 0;
  const Count for_job = request.gpus ? request.gpus->count : per_task * request.tasks.value_or(1);
  return {nodes, nodes * gpu_count(request.gres) + for_job, minutes};
}

bool selects(const Selection& selection, const Site& site, const std::string& user,
             const Request& request, const QueueEntry& entry) {
  return selected(selection, identity_of(site, user, entry.credentials),
                  size_asked(request, entry.demand.min_nodes, *entry.time_limit))
      .is_true();
}

// Ranges cut the sizes into boxes, so one corner of each box decides.
bool some_size(const Identity& who, const Selection& in, const Selection* out,
               const std::array<Count, 3>& most) {
  stop_point();
  const auto fits_name = [&](const Selector& each) { return names_match(each, who); };
  if (std::none_of(in.any.begin(), in.any.end(), fits_name)) return false;
  Selection all;
  for (const Selection* selection : {&in, out != nullptr ? out : &in}) {
    for (const auto* list : {&selection->any, &selection->except})
      std::copy_if(list->begin(), list->end(), std::back_inserter(all.any), fits_name);
  }
  const std::vector<Count> gpu_counts = edges(all, &Selector::gpus, {0, most[1]});
  const std::vector<Count> times = edges(all, &Selector::minutes, {1, most[2]});
  for (const Count nodes : edges(all, &Selector::nodes, {1, most[0]})) {
    for (const Count gpus : gpu_counts) {
      for (const Minutes minutes : times) {
        const Size size{nodes, gpus, minutes};
        if (selected(in, who, size).is_true() &&
            (out == nullptr || selected(*out, who, size).is_false()))
          return true;
      }
    }
  }
  return false;
}

}  // namespace

bool has_name(const NameList& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

const Selection& everyone() {
  static const Selection all{.any = {Selector{}}};
  return all;
}

bool selects(const Selection& selection, const ClusterView& cluster, JobId job) {
  return selects(selection, cluster.site(), cluster.record(job).user, cluster.request(job),
                 cluster.entry(job));
}

bool selects(const Selection& selection, const Site& site, const std::string& user,
             const Request& request) {
  const Submission submission = submit(site, user, request);
  return !submission.refusal && selects(selection, site, user, request, submission.entries.front());
}

Term selects(const Selection& selection, const Scene& scene, const Wave& wave) {
  const Identity who = identity_of(scene.site, wave.who().user, wave.credentials());
  Terms shapes;
  for (std::size_t i = 0; i < wave.shape.size(); ++i) {
    const Size size = size_asked(wave.role.menu[i].request, wave.width, wave.time_limit);
    shapes.push_back(wave.shape[i] && selected(selection, who, size));
  }
  return any_of(shapes);
}

bool may_be_named(const Site& site, const Selection& selection, const Submitter& who) {
  return some_size(identity_of(site, who.user, who.credentials), selection, nullptr,
                   {kUnlimited, kUnlimited, kUnlimited});
}

bool may_be(const Site& site, const Submitter& who, const Selection& in, const Selection* out) {
  Count gpus = 0;
  for (const NodeClassId id : *site.partitions[who.credentials.partition].classes)
    gpus += site.node_classes[id].gres_count("gpu") * site.node_classes[id].size();
  return some_size(identity_of(site, who.user, who.credentials), in, out,
                   {who.widest, gpus, *who.longest});
}

Submitters kinds_in(const Site& site, const Population& population, const Selection& in,
                    const Selection* out) {
  Submitters kinds = population.kinds();
  std::erase_if(kinds, [&](const Submitter* who) { return !may_be(site, *who, in, out); });
  return kinds;
}

bool has_accrual_limit(const Submitter& who) {
  return std::any_of(who.limits.begin(), who.limits.end(), [](const EffectiveLimit& limit) {
    return limit.kind == LimitKind::GrpJobsAccrue ||
           limit.kind == LimitKind::MaxJobsAccruePerAccount ||
           limit.kind == LimitKind::MaxJobsAccruePerUser;
  });
}

Submitters distinct(const Submitters& kinds) {
  Submitters result;
  std::set<std::vector<Count>> seen;
  for (const Submitter* who : kinds) {
    const std::vector<Count> profile = {who->credentials.partition,
                                        who->credentials.qos,
                                        who->fixed_priority,
                                        *who->longest,
                                        who->widest > 1,
                                        *who->reserve_threshold,
                                        has_accrual_limit(*who)};
    if (seen.insert(profile).second) result.push_back(who);
  }
  return result;
}

Submitters cast(const Inquiry& inquiry, const Promise& promise, const Submitters& kinds) {
  const NameList named = PolicyFile{.promises = {promise}}.named().users;
  Submitters members;
  NameList users;
  for (const Submitter* who : kinds) {
    const bool stays = !has_name(users, who->user) || has_name(named, who->user);
    const Submitter* other = stays ? nullptr : inquiry.population.other_than(*who, users);
    members.push_back(other != nullptr ? other : who);
    users.push_back(members.back()->user);
  }
  return members;
}

std::vector<Count> edges(const Selection& selection, Range Selector::*range, Range span) {
  std::set<Count> values = {span.least, span.most};
  for (const auto* list : {&selection.any, &selection.except}) {
    for (const Selector& selector : *list) {
      const Range& own = selector.*range;
      if (!own.is_open()) values.insert({own.least - 1, own.least, own.most, own.most + 1});
    }
  }
  std::erase_if(values, [&](Count value) { return value < span.least || value > span.most; });
  return {values.begin(), values.end()};
}

}  // namespace sverify::promises
