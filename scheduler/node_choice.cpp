#include "scheduler/node_choice.h"

#include <algorithm>
#include <span>

namespace sverify::scheduler {
namespace {

// Consecutive nodes of one weight, as offers [first, last). Required nodes are not counted.
struct NodeRun {
  std::size_t first = 0;
  std::size_t last = 0;
  Count nodes = 0;
  Count cpus = 0;
  Count gpus = 0;
  Count weight = 0;
  bool after_other_weight = false;
  bool has_required = false;
};

// One greedy search.
class Search {
 public:
  Search(const Site& site, const Entry& entry, const std::vector<Offer>& offers)
      : site_(site),
        demand_(entry.demand),
        entry_(entry),
        offers_(offers),
        linear_(*site.select.type == SelectType::Linear),
        cpus_(demand_.min_cpus),
        gpus_(demand_.gpus ? demand_.gpus->count : 0),
        nodes_(demand_.gpus ? demand_.min_nodes : demand_.wanted_nodes),
        least_nodes_(demand_.min_nodes),
        most_nodes_(demand_.max_nodes) {}

  std::vector<Offer> run(bool busy_first) {
    for (const Offer& offer : offers_) {
      if (offer.required) take(offer);
    }
    if (linear_) {
      if (needs_largest_nodes()) {
        take_sorted([](const Offer& offer) { return -offer.cpus; }, true);
      } else {
        take_best_runs();
      }
    } else if (busy_first) {
      take_sorted([](const Offer& offer) { return offer.segment->tenants.empty(); }, false);
    } else if (*site_.select.least_loaded || *entry_.partition->least_loaded) {
      take_sorted([&](const Offer& offer) { return -free_share(offer); }, false);
    } else if (*site_.scheduler.pack_serial_at_end && cpus_ == 1 && demand_.wanted_nodes == 1) {
      take_sorted([](const Offer&) { return 0; }, true);
    } else {
      take_best_runs();
    }
    if (cpus_ > 0 || gpus_ > 0 || least_nodes_ > 0 || most_nodes_ < 0) return {};
    if (busy_first && *site_.select.type == SelectType::ConsTres) add_idle_node();
    std::sort(picks_.begin(), picks_.end(),
              [](const Offer& one, const Offer& other) { return one.begin < other.begin; });
    return std::move(picks_);
  }

 private:
  const NodeClass& class_of(const Offer& offer) const {
    return site_.node_classes[offer.segment->node_class];
  }
  double free_share(const Offer& offer) const {
    return static_cast<double>(offer.free_cpus) / static_cast<double>(*class_of(offer).cpus);
  }
  bool done() const { return most_nodes_ <= 0 || (nodes_ <= 0 && cpus_ <= 0 && gpus_ <= 0); }

  Count unit_of(const Offer& offer) const {
    const NodeClass& node = class_of(offer);
    return cpus_per_core(demand_, node) *
           (demand_.unit == AllocationUnit::Socket ? node.cores_per_socket : 1);
  }

  // A node gives all that it has, but leaves a core's worth of work for each node still to come.
  Count spare_cpus(const Offer& offer) const {
    return cpus_ - std::max<Count>(least_nodes_ - 1, 0) * unit_of(offer);
  }

  Count cpus_taken(const Offer& offer) const {
    if (demand_.takes_all_cpus) return offer.cpus;
    const Count for_gpus = std::min(offer.gpus, gpus_) * demand_.cpus_per_gpu;
    return std::min(offer.cpus, std::max({spare_cpus(offer), demand_.min_cpus_per_node, for_gpus}));
  }

  // At least this many nodes in a row would each give `cpus`, and none would be the last.
  Count alike(const Offer& offer, Count cpus) const {
    const Count for_gpus = offer.gpus > 0 ? gpus_ / offer.gpus : 0;
    const Count wanted =
        std::min(std::max({nodes_, ceil_div(cpus_, cpus), for_gpus}), most_nodes_) - 1;
    const Count floor = demand_.min_cpus_per_node;
    if (demand_.takes_all_cpus || offer.cpus == floor) return wanted;
    if (offer.gpus * demand_.cpus_per_gpu > floor) return 1;
    const Count spare = spare_cpus(offer);
    const Count gain = (least_nodes_ > 1 ? unit_of(offer) : 0) - cpus;  // of `spare`, per node
    const Count steady = least_nodes_ > 1 ? std::min(wanted, least_nodes_) : wanted;
    if (cpus == floor) return gain <= 0 ? steady : std::min(steady, (floor - spare) / gain + 1);
    if (cpus == offer.cpus)
      return gain >= 0 ? steady : std::min(steady, (spare - cpus) / -gain + 1);
    return gain == 0 ? steady : 1;
  }

  void take(const Offer& offer, bool backwards = false, bool last_must_suffice = false) {
    for (Count left = offer.size(); left > 0 && (offer.required || !done());) {
      if (last_must_suffice && most_nodes_ == 1 && offer.cpus < cpus_) return;
      Offer pick = offer;
      pick.cpus = cpus_taken(offer);
      const Count count = std::clamp<Count>(alike(offer, pick.cpus), 1, left);
      pick.begin = backwards ? offer.begin + left - count : offer.end - left;
      pick.end = pick.begin + count;
      add(pick);
      left -= count;
    }
  }

  void add(const Offer& pick) {
    cpus_ -= pick.cpus * pick.size();
    gpus_ -= pick.gpus * pick.size();
    nodes_ -= pick.size();
    least_nodes_ -= pick.size();
    most_nodes_ -= pick.size();
    if (!picks_.empty() && picks_.back().end == pick.begin &&
        picks_.back().segment == pick.segment && picks_.back().cpus == pick.cpus) {
      picks_.back().end = pick.end;
    } else {
      picks_.push_back(pick);
    }
  }

  template <class Key>
  void take_sorted(Key key, bool backwards) {
    std::vector<const Offer*> order;
    for (const Offer& offer : offers_) {
      if (!offer.required) order.push_back(&offer);
    }
    std::sort(order.begin(), order.end(), [&](const Offer* one, const Offer* other) {
      if (!linear_ && one->weight != other->weight) return one->weight < other->weight;
      if (key(*one) != key(*other)) return key(*one) < key(*other);
      return backwards ? one->begin > other->begin : one->begin < other->begin;
    });
    for (const Offer* offer : order) take(*offer, backwards);
  }

  // SEL-11: where busy nodes were enough, cons_tres still takes the first idle one of their weight.
  void add_idle_node() {
    const Offer last = picks_.back();
    if (last.required || last.segment->tenants.empty()) return;
    for (Offer offer : offers_) {
      if (offer.required || offer.weight != last.weight || !offer.segment->tenants.empty())
        continue;
      offer.end = offer.begin + 1;
      offer.cpus = demand_.min_cpus_per_node;
      picks_.push_back(offer);
      return;
    }
  }

  // select/linear gives up on consecutive nodes when its smallest nodes would not be enough.
  bool needs_largest_nodes() const {
    const auto [least, most] = std::minmax_element(
        offers_.begin(), offers_.end(),
        [](const Offer& one, const Offer& other) { return one.cpus < other.cpus; });
    return least->cpus != most->cpus && cpus_ > least->cpus * nodes_;
  }

  std::vector<NodeRun> runs() const {
    std::vector<NodeRun> result;
    for (std::size_t i = 0; i < offers_.size(); ++i) {
      const Offer& offer = offers_[i];
      const Count weight = linear_ ? 0 : offer.weight;
      const bool adjoins = i > 0 && offers_[i - 1].end == offer.begin;
      if (!adjoins || result.back().weight != weight) {
        result.push_back({.first = i, .weight = weight, .after_other_weight = adjoins});
      }
      NodeRun& run = result.back();
      run.last = i + 1;
      // Slurm loses sight of required nodes with which a new weight begins.
      run.has_required |= offer.required && (run.nodes > 0 || !run.after_other_weight);
      if (offer.required) continue;
      run.nodes += offer.size();
      run.cpus += offer.size() * offer.cpus;
      run.gpus += offer.size() * offer.gpus;
    }
    return result;
  }

  NodeRun* best_run(std::vector<NodeRun>& runs) const {
    NodeRun* best = nullptr;
    bool best_suffices = false;
    for (NodeRun& run : runs) {
      if (run.nodes == 0) continue;
      const bool suffices = run.cpus >= cpus_ && run.nodes >= least_nodes_ && run.gpus >= gpus_;
      // As in Slurm, a larger run that falls short displaces a smaller one that suffices.
      if (best == nullptr || (run.has_required && !best->has_required) ||
          run.weight < best->weight ||
          (run.weight == best->weight &&
           (suffices ? !best_suffices || run.cpus < best->cpus : run.cpus > best->cpus))) {
        best = &run;
        best_suffices = suffices;
      }
    }
    return best;
  }

  void take_best_runs() {
    std::vector<NodeRun> open = runs();
    while (!done()) {
      NodeRun* const run = best_run(open);
      if (run == nullptr) return;
      const std::span<const Offer> members(&offers_[run->first], run->last - run->first);
      if (run->has_required) {
        take_around_required(members);
      } else if (const Offer* const single = tightest_node(members)) {
        take(*single);
      } else {
        for (const Offer& offer : members) {
          if (!offer.required) take(offer, false, !linear_);
        }
      }
      run->nodes = 0;
    }
  }

  void take_around_required(std::span<const Offer> members) {
    const auto first = std::find_if(members.begin(), members.end(),
                                    [](const Offer& offer) { return offer.required; });
    for (auto offer = first; offer != members.end(); ++offer) {
      if (!offer->required) take(*offer);
    }
    for (auto offer = first; offer != members.begin();) take(*--offer, true);
  }

  const Offer* tightest_node(std::span<const Offer> members) const {
    if (linear_ || nodes_ > 1) return nullptr;
    const Offer* best = nullptr;
    for (const Offer& offer : members) {
      if (offer.required || offer.cpus < cpus_ || offer.gpus < gpus_) continue;
      if (best == nullptr || offer.cpus < best->cpus) best = &offer;
    }
    return best;
  }

  const Site& site_;
  const Demand& demand_;
  const Entry& entry_;
  const std::vector<Offer>& offers_;
  const bool linear_;
  Count cpus_, gpus_, nodes_, least_nodes_, most_nodes_;  // still to find
  std::vector<Offer> picks_;
};

bool could_suffice(const Entry& entry, const std::vector<Offer>& offers) {
  Count nodes = 0;
  Count cpus = 0;
  Count gpus = 0;
  for (const Offer& offer : offers) {
    nodes += offer.size();
    cpus += offer.size() * offer.cpus;
    gpus += offer.size() * offer.gpus;
  }
  const Demand& demand = entry.demand;
  return nodes > 0 && nodes >= demand.min_nodes && cpus >= demand.min_cpus &&
         (!demand.gpus || gpus >= demand.gpus->count);
}

Count required_among(const std::vector<Offer>& offers) {
  Count required = 0;
  for (const Offer& offer : offers) required += offer.required ? offer.size() : 0;
  return required;
}

// SEL-4: drops the nodes that offer least, as long as enough are left. False if none went.
bool drop_poorest(std::vector<Offer>& offers, Count min_nodes) {
  Count spare = -min_nodes;
  Count least = kUnlimited;
  Count most = 0;
  for (const Offer& offer : offers) {
    spare += offer.size();
    most = std::max(most, offer.cpus + offer.gpus);
    if (!offer.required) least = std::min(least, offer.cpus + offer.gpus);
  }
  if (spare <= 0 || least >= most) return false;
  for (Offer& offer : offers) {
    if (offer.required || offer.cpus + offer.gpus != least) continue;
    const Count dropped = std::min(spare, offer.size());
    offer.begin += dropped;
    spare -= dropped;
  }
  std::erase_if(offers, [](const Offer& offer) { return offer.size() == 0; });
  return true;
}

// SEL-10: `a*2` makes the first two nodes with that feature part of the choice.
bool require_feature(std::vector<Offer>& offers, const FeatureCount& feature) {
  Count left = feature.nodes;
  for (std::size_t i = 0; i < offers.size() && left > 0; ++i) {
    const NodeClassId id = offers[i].segment->node_class;
    if (!std::binary_search(feature.classes.begin(), feature.classes.end(), id)) continue;
    if (offers[i].size() > left && !offers[i].required) {
      Offer rest = offers[i];
      rest.begin = offers[i].end = offers[i].begin + left;
      offers.insert(offers.begin() + i + 1, rest);
    }
    offers[i].required = true;
    left -= offers[i].size();
  }
  return left <= 0;
}

}  // namespace

std::vector<Offer> choose_nodes(const Site& site, const Entry& entry, std::vector<Offer> offers,
                                bool busy_first) {
  if (entry.required && required_among(offers) < entry.required->count()) return {};
  for (const FeatureCount& feature : entry.demand.feature_counts) {
    if (!require_feature(offers, feature)) return {};
  }
  while (could_suffice(entry, offers)) {
    std::vector<Offer> picks = Search(site, entry, offers).run(busy_first);
    if (!picks.empty() || *site.select.type == SelectType::Linear) return picks;
    if (!drop_poorest(offers, entry.demand.min_nodes)) break;
  }
  return {};
}

}  // namespace sverify::scheduler
