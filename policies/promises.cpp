#include "policies/promises.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "formats/spelling.h"
#include "formats/trace/flag_values.h"
#include "policies/promises/forms.h"
#include "policies/promises/resources.h"

namespace sverify {
namespace {

using namespace promises;
using Form = Promise::Form;

class Binder {
 public:
  Binder(const PolicyFile& policy, const Site& site)
      : policy_(policy),
        given_(site),
        population_(populate(site, policy.workload, policy.named())) {
    for (const Partition& partition : site.partitions) {
      partitions_.push_back(partition.name);
      accounts_.insert(accounts_.end(), partition.allow_accounts->begin(),
                       partition.allow_accounts->end());
    }
    for (const Qos& qos : site.accounting.qos) qos_.push_back(qos.name);
    for (const Association& row : site.accounting.associations)
      row.user.empty() ? accounts_.push_back(row.account) : users_.push_back(row.user);
  }

  Promise bind(Promise promise) {
    const std::size_t known = errors.size();
    for (const auto& property : built_in_properties()) {
      if (property->id() == promise.name && errors.size() == known)
        fail(promise.at.line, promise.name + " is a built-in property", "rename the promise");
    }
    for (auto* list : {&promise.jobs.any, &promise.jobs.except, &promise.others.any}) {
      for (Selector& selector : *list) resolve(selector);
    }
    if (errors.size() == known) check_matches(promise);
    if (errors.size() > known) return promise;

    std::set<std::string> used;
    for (const Submitter* who : kinds_in(site(), population_, promise.jobs))
      used.insert(site().partitions[who->credentials.partition].name);
    promise.partitions.assign(used.begin(), used.end());
    for (Amount& amount : promise.amounts) resolve(promise, amount);
    // Where nobody else can use their nodes, a promise that excuses their own jobs would be empty.
    if (!promise.own_jobs_leave_room) promise.own_jobs_leave_room = has_outsiders(promise);
    return promise;
  }

  std::vector<Diagnostic> errors;

 private:
  const Site& site() const { return *population_.site; }

  void fail(int line, const std::string& problem, const std::string& remedy) {
    errors.push_back({Diagnostic::Level::Error, policy_.path, line, problem, remedy});
  }

  void check_names(const Names& wanted, const char* what, const NameList& known, bool supplied) {
    for (const std::string& name : wanted.names) {
      if (has_name(known, name)) continue;
      const std::string near = nearest_spelling(name, known);
      const char* otherwise = supplied ? "`sverify show` lists what it has"
                                       : "supply the accounting data with --accounting";
      fail(wanted.line, fmt::format("the site has no {} {}", what, trace::excerpt(name)),
           near.empty() ? otherwise : fmt::format("write `{}`", near));
    }
  }

  // An account stands for those below it too.
  void resolve(Selector& selector) {
    const Accounting& accounting = given_.accounting;
    check_names(selector.partitions, "partition", partitions_, true);
    check_names(selector.qos, "QOS", qos_, accounting.qos_known);
    check_names(selector.accounts, "account", accounts_, accounting.associations_known);
    check_names(selector.users, "user", users_, accounting.associations_known);
    const std::vector<Association>& tree = site().accounting.associations;
    NameList& names = selector.accounts.names;
    for (const Association& row : tree) {
      if (row.user.empty() && row.parent != kNone && has_name(names, tree[row.parent].account))
        names.push_back(row.account);
    }
  }

  void check_matches(const Promise& promise) {
    const auto require = [&](const Selection& selection) {
      const auto named = [&](const Submitter* who) {
        return may_be_named(site(), selection, *who);
      };
      const std::vector<const Submitter*> all = population_.kinds();
      // `can_run` is about jobs that are too large as well.
      if (promise.form == Form::CanRun ? std::none_of(all.begin(), all.end(), named)
                                       : kinds_in(site(), population_, selection).empty())
        fail(selection.any.front().line, "this selects no job that the site can run",
             "check who may use the partition and the QOS, the sizes, and the exceptions");
    };
    for (const Selector& selector : promise.jobs.any) require({{selector}, promise.jobs.except});
    for (const Selector& selector : promise.others.any) {
      require({{selector}});
      if (promise.form != Form::Outranks || !errors.empty()) continue;
      if (kinds_in(site(), population_, {{selector}}, &promise.jobs).empty())
        fail(selector.line, "these jobs are all among the promise's own", "select other jobs");
    }
  }

  void resolve(const Promise& promise, Amount& amount) {
    const Resource resource(amount.resource);
    if (!resource.is_physical()) return;
    const Count all = resource.total(site(), classes_of(site(), promise.partitions));
    if (all == 0) {
      fail(amount.line, "the nodes of these jobs have no " + trace::excerpt(amount.resource),
           "`sverify show` lists what they have");
    } else if (resource.kind == Resource::Kind::Memory && !tracks_memory(promise)) {
      fail(amount.line, "Slurm does not allocate memory on these nodes",
           "leave `mem` out, or track memory in SelectTypeParameters");
    }
    if (amount.is_percentage) {
      amount.value = promise.form == Form::KeepsFree ? ceil_div(all * amount.value, 100)
                                                     : all * amount.value / 100;
    }
    if (promise.form == Form::KeepsFree && all > 0 && (amount.value > all || amount.value == 0))
      fail(amount.line, fmt::format("{} cannot be kept free", resource.words(amount.value)),
           fmt::format("give from 1 to {}, which is all that their nodes have", all));
  }

  bool tracks_memory(const Promise& promise) const {
    return std::all_of(promise.partitions.begin(), promise.partitions.end(), [&](const auto& name) {
      return demand_of(site(), {.partition = site().find_partition(name)}, {}).tracks_memory;
    });
  }

  bool has_outsiders(const Promise& promise) const {
    for (const Submitter* who : kinds_in(site(), population_, everyone(), &promise.jobs)) {
      for (const std::string& name : promise.partitions) {
        if (site().overlap(who->credentials.partition, site().find_partition(name))) return true;
      }
    }
    return false;
  }

  const PolicyFile& policy_;
  const Site& given_;
  const Population population_;
  NameList partitions_;
  NameList qos_;
  NameList accounts_;
  NameList users_;
};

void add_properties(const Promise& promise, Properties& properties) {
  switch (promise.form) {
    case Form::StartsWithin:
      return properties.push_back(starts_within(promise));
    case Form::NotPassedAfter:
      return properties.push_back(not_passed_after(promise));
    case Form::Outranks:
      return properties.push_back(outranking(promise));
    case Form::PreemptedOnlyBy:
      return properties.push_back(preempted_only_by(promise));
    case Form::CanRun:
      return properties.push_back(can_run(promise));
    case Form::HoldsAtMost:
    case Form::KeepsFree:
      for (const Amount& amount : promise.amounts) properties.push_back(holding(promise, amount));
  }
}

}  // namespace

Properties promised_properties(const PolicyFile& policy, const Site& site) {
  if (policy.promises.empty()) return {};
  Binder binder(policy, site);
  std::vector<Promise> bound;
  for (const Promise& promise : policy.promises) bound.push_back(binder.bind(promise));
  if (!binder.errors.empty()) throw InputError(std::move(binder.errors));
  Properties properties;
  for (const Promise& promise : bound) add_properties(promise, properties);
  return properties;
}

}  // namespace sverify
