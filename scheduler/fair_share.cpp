#include "scheduler/fair_share.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace sverify::scheduler {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Survey {
  AssociationId parent = kNone;
  bool kept = false;
  Count users = 0;  // in its subtree
  double use = 0;
  double child_shares = 0;
  Count other_users = 0;   // its own users that are not kept
  Count deeper_users = 0;  // those in its accounts that are not kept
};

std::vector<Survey> survey(const Site& site, const std::map<Pool, int>& pools) {
  const auto& rows = site.accounting.associations;
  std::vector<Survey> result(rows.size());
  for (const auto& [pool, id] : pools) {
    if (pool.scope == Pool::Scope::Association) result[pool.owner].kept = true;
  }
  for (std::size_t id = rows.size(); id-- > 1;) {
    const Association& row = rows[id];
    Survey& own = result[id];
    own.parent = row.parent;
    while (own.parent > 0 && rows[own.parent].shares_from_parent)
      own.parent = rows[own.parent].parent;
    if (row.user.empty() && row.shares_from_parent) continue;
    Survey& parent = result[own.parent];
    own.users += row.user.empty() ? 0 : 1;
    own.use = std::max(own.use, row.raw_usage);
    own.kept |= own.use > 0 || (*row.shares == 0 && !row.shares_from_parent);
    parent.kept |= own.kept;
    parent.users += own.users;
    parent.use += own.use;
    if (!row.shares_from_parent) parent.child_shares += static_cast<double>(*row.shares);
    if (!own.kept) (row.user.empty() ? parent.deeper_users : parent.other_users) += own.users;
  }
  return result;
}

// DEPTH_OBLIVIOUS: how far an association's own over- or under-use counts beside its parent's.
double oblivious_ratio(double parent_ratio, double own_ratio) {
  constexpr double kSteepness = 5;
  const double above = std::log(parent_ratio);
  const double weight =
      above * std::log(own_ratio) >= 0 ? 1 : 1 / (1 + std::pow(kSteepness * above, 2));
  return parent_ratio * std::pow(own_ratio, weight);
}

}  // namespace

struct FairShare::Ranking {
  std::vector<double> level;
  std::vector<double> factors;
  Count rank = 0;
  Count unranked = 0;
};

FairShare::FairShare(const Site& site, const std::map<Pool, int>& pools) : site_(&site) {
  const auto& rows = site.accounting.associations;
  const std::vector<Survey> surveyed = survey(site, pools);
  users_ = surveyed.front().users;
  const auto add = [&](Member member) {
    if (member.parent != kNone) members_[member.parent].children.push_back(members_.size());
    members_.push_back(std::move(member));
    return static_cast<int>(members_.size()) - 1;
  };
  for (AssociationId id = 0; id < static_cast<AssociationId>(rows.size()); ++id) {
    const Survey& own = surveyed[id];
    if (!own.kept) continue;
    const Association& row = rows[id];
    const bool is_user = !row.user.empty();
    if (id > 0 && !is_user && row.shares_from_parent) continue;
    const auto pool = pools.find({Pool::Scope::Association, id});
    const double total = id == 0 ? 0 : surveyed[own.parent].child_shares;
    const int index = index_[id] =
        add({.parent = id == 0 ? kNone : index_.at(own.parent),
             .pool = pool == pools.end() ? kNone : pool->second,
             .users = is_user ? 1 : 0,
             .is_user = is_user,
             .from_parent = row.shares_from_parent,
             .share = total > 0 ? static_cast<double>(*row.shares) / total : 0,
             .initial_use = own.use});
    if (own.other_users > 0) add({.parent = index, .users = own.other_users, .is_user = true});
    if (own.deeper_users > 0) {
      add({.parent = add({.parent = index}), .users = own.deeper_users, .is_user = true});
    }
  }
}

int FairShare::index_of(AssociationId association) const {
  const auto found = index_.find(association);
  return found == index_.end() ? kNone : found->second;
}

std::vector<double> FairShare::factors(const PastUse& before, const PastUse& after) const {
  if (!in_use()) return {};
  return *site_->priority.fair_tree ? by_fair_tree(after) : by_classic(before, after);
}

double FairShare::use_of(int member, const PastUse& past) const {
  const Member& own = members_[member];
  return own.initial_use * past.carried() +
         (own.pool == kNone ? 0 : past.seconds(own.pool, kBilling));
}

std::vector<double> FairShare::by_fair_tree(const PastUse& past) const {
  Ranking ranking{std::vector<double>(members_.size()), std::vector<double>(members_.size()),
                  users_, users_};
  for (int i = 1; i < static_cast<int>(members_.size()); ++i) {
    const Member& own = members_[i];
    const double use = use_of(i, past);
    ranking.level[i] = own.from_parent  ? kInfinity
                       : own.share == 0 ? 0
                       : use == 0       ? kInfinity
                                        : own.share / (use / use_of(own.parent, past));
  }
  rank(members_.front().children, false, ranking);
  return std::move(ranking.factors);
}

// Depth first. Users that tie share a rank, and accounts that tie are merged.
void FairShare::rank(std::vector<int> siblings, bool tied, Ranking& ranking) const {
  const std::vector<double>& level = ranking.level;
  std::sort(siblings.begin(), siblings.end(), [&](int one, int other) {
    if (level[one] != level[other]) return level[one] > level[other];
    return members_[one].is_user > members_[other].is_user;
  });
  for (std::size_t i = 0; i < siblings.size(); ++i) {
    const int member = siblings[i];
    if (i > 0) tied = level[siblings[i - 1]] == level[member];
    if (members_[member].is_user) {
      if (!tied) ranking.rank = ranking.unranked;
      ranking.factors[member] = static_cast<double>(ranking.rank) / static_cast<double>(users_);
      ranking.unranked -= members_[member].users;
      continue;
    }
    std::vector<int> children = members_[member].children;
    while (i + 1 < siblings.size() && level[siblings[i + 1]] == level[member]) {
      const std::vector<int>& more = members_[siblings[++i]].children;
      children.insert(children.end(), more.begin(), more.end());
    }
    rank(std::move(children), tied, ranking);
  }
}

std::vector<double> FairShare::by_classic(const PastUse& before, const PastUse& after) const {
  std::vector<double> shares(members_.size(), 1);
  std::vector<double> effective(members_.size(), 1);
  std::vector<double> factors(members_.size(), 1);
  const auto dampening = static_cast<double>(std::max<Count>(*site_->priority.dampening, 1));
  for (int i = 1; i < static_cast<int>(members_.size()); ++i) {
    const Member& own = members_[i];
    const PastUse& past = own.is_user ? after : before;
    const double total = use_of(0, past);
    const double use = total > 0 ? use_of(i, past) / total : 0;
    const double above = effective[own.parent];
    shares[i] = shares[own.parent] * (own.from_parent ? 1 : own.share);
    const bool below_top = own.parent != 0;
    if (below_top && own.from_parent) {
      effective[i] = above;
    } else if (below_top && !*site_->priority.depth_oblivious) {
      effective[i] = use + (above - use) * own.share;
    } else if (below_top && shares[i] > 0 && above > 0 && use > 0) {
      const double among_siblings = use_of(i, past) / use_of(own.parent, past) / own.share;
      effective[i] = shares[i] * oblivious_ratio(above / shares[own.parent], among_siblings);
    } else {
      effective[i] = use;
    }
    factors[i] = shares[i] > 0 ? std::exp2(-effective[i] / shares[i] / dampening) : 0;
  }
  return factors;
}

}  // namespace sverify::scheduler
