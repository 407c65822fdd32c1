#include "encoder/scene.h"

#include "encoder/job_limits.h"

#include <algorithm>
#include <map>

namespace sverify {
namespace {

// Past this many kinds of node, the rest are left out and jobs must name their nodes.
constexpr std::size_t kMostOtherCells = 3;

// A value that depends on the wave's shape.
template <class Value>
Term by_shape(const Wave& wave, Value value) {
  Term result = value(0);
  for (std::size_t i = 1; i < wave.shape.size(); ++i) result = ite(wave.shape[i], value(i), result);
  return result;
}

std::vector<Count> round_time_limits(const Site& site, const Submitter& who) {
  const Minutes window = *site.scheduler.bf_window;
  return {1, 2, 5, 10, 20, 30, 60, 120, 240, 480, 720, 1440, 2 * window, *who.longest};
}

}  // namespace

Scene::Scene(const Site& site, const Workload& workload, Solver& solver, Slice slice)
    : site(site), workload(workload), solver(solver), license(slice.license) {
  for (Role& role : slice.roles) {
    if (role.menu.empty()) role.menu = shapes_for(site, *role.who, slice.focus);
    // A rival for a limit or a licence may have no access to the nodes in focus.
    for (const NodeClassId other : *site.partitions[role.who->credentials.partition].classes) {
      if (role.menu.empty() && *site.node_classes[other].available)
        role.menu = shapes_for(site, *role.who, other);
    }
    if (role.menu.empty()) {
      solver.require(false);
      role.menu = {Shape{}};
    }
  }
  add_cells(slice);
  for (Role& role : slice.roles) add_wave(std::move(role));

  const auto in_focus = [](const Cell& cell) { return cell.in_focus; };
  const std::size_t kept = std::count_if(cells.begin(), cells.end(), in_focus) + kMostOtherCells;
  if (cells.size() <= kept) return;
  cells.resize(kept);
  for (Wave& wave : waves) {
    wave.on.resize(kept);
    wave.footprints.resize(kept);
  }
}

void Scene::add_cells(const Slice& slice) {
  // Classes are one group if the same shapes fit them; those in focus must be equal in size too.
  const NodeClass& focus = site.node_classes[slice.focus];
  const auto signature = [&](NodeClassId id) {
    const NodeClass& node = site.node_classes[id];
    std::string text;
    for (const Role& role : slice.roles) {
      text += site.in_partition(id, role.who->credentials.partition) ? 'p' : '-';
      for (const Shape& shape : role.menu) {
        const auto& classes = shape.demand.classes;
        text += std::binary_search(classes.begin(), classes.end(), id) ? '1' : '0';
      }
    }
    const bool like_focus = node.usable_cores() == focus.usable_cores() &&
                            *node.cpus == *focus.cpus &&
                            node.usable_memory() == focus.usable_memory() &&
                            node.gres_count("gpu") == focus.gres_count("gpu");
    return text + (like_focus ? "=" : "") + (*node.available ? "" : "!");
  };

  const std::string focus_signature = signature(slice.focus);
  std::map<std::string, std::vector<NodeClassId>> groups = {{focus_signature, {slice.focus}}};
  for (NodeClassId id = 0; id < static_cast<NodeClassId>(site.node_classes.size()); ++id) {
    if (id == slice.focus || !(*site.node_classes[id].available || slice.with_unavailable))
      continue;
    const std::string text = signature(id);
    if (text.find('1') != std::string::npos) groups[text].push_back(id);
  }
  const auto size_of = [&](const std::vector<NodeClassId>& classes) {
    Count total = 0;
    for (const NodeClassId id : classes) total += site.node_classes[id].size();
    return total;
  };

  const std::vector<NodeClassId> in_focus = groups.extract(focus_signature).mapped();
  const Count total = size_of(in_focus);
  const Count parts = std::min<Count>(slice.parts, total);
  Terms sizes;
  for (Count part = 0; part < parts; ++part) {
    sizes.push_back(parts == total ? Term(1) : solver.integer("cell.size", 0, total));
    cells.push_back({in_focus, sizes.back(), true});
  }
  solver.require(sum(sizes) == total);
  std::vector<Cell> others;
  for (const auto& group : groups) others.push_back({group.second, size_of(group.second)});
  std::stable_sort(others.begin(), others.end(), [](const Cell& first, const Cell& second) {
    return first.size.constant() > second.size.constant();
  });
  cells.insert(cells.end(), others.begin(), others.end());
}

void Scene::add_wave(Role role) {
  const Submitter& who = *role.who;
  const std::string name = role.name;
  Wave wave{.role = std::move(role)};
  wave.shape = solver.choice(name + ".shape", wave.role.menu.size());
  wave.width = solver.integer(name + ".width", fewest_nodes(site, who), who.widest);
  wave.spread = wave.width;
  wave.jobs = 1;
  if (wave.role.most_jobs > 1) {
    wave.jobs = solver.integer(name + ".jobs", 1, wave.role.most_jobs);
    solver.require(wave.jobs == 1 || wave.width == 1);
    wave.spread = wave.width + wave.jobs - 1;
  }
  wave.time_limit = solver.integer(name + ".minutes", 1, std::min(*who.longest, kYear / kMinute));
  wave.licenses = license == kNone
                      ? Term(0)
                      : solver.integer(name + ".licenses", 0, site.licenses[license].count);
  wave.interactive = wave.role.may_be_interactive && workload.interactive
                         ? solver.boolean(name + ".interactive")
                         : Term(false);
  wave.pinned = solver.boolean(name + ".pinned");
  place(wave);
  waves.push_back(std::move(wave));
}

void Scene::place(Wave& wave) {
  std::size_t others = 0;
  for (const Cell& cell : cells) {
    Footprint print;
    Terms usable;
    for (std::size_t i = 0; i < wave.shape.size(); ++i) {
      print.shares.push_back(share_of(site, wave.who(), wave.role.menu[i], cell.classes.front()));
      if (print.shares.back()) usable.push_back(wave.shape[i]);
    }
    const auto amount = [&](Count Share::*field) {
      return by_shape(
          wave, [&](std::size_t i) { return Term(print.shares[i].value_or(Share{}).*field); });
    };
    print.usable = usable.size() == wave.shape.size() ? Term(true) : any_of(usable);
    print.cores = amount(&Share::cores);
    print.cpus = amount(&Share::cpus);
    print.memory = amount(&Share::memory);
    print.gpus = amount(&Share::gpus);
    if (!cell.in_focus && ++others > kMostOtherCells) {
      solver.require(wave.pinned || !print.usable);
      print.usable = false;
    }

    wave.on.push_back(print.usable.is_false() ? Term(false)
                                              : solver.boolean(wave.role.name + ".on"));
    solver.require(implies(wave.on.back(), print.usable && cell.size > 0));
    wave.footprints.push_back(std::move(print));
  }
  solver.require(nodes_in(wave.on) == wave.spread);
}

Term Scene::nodes_in(const Terms& where) const {
  Terms sizes;
  for (int cell = 0; cell < cell_count(); ++cell)
    sizes.push_back(ite(where[cell], cells[cell].size, 0));
  return sum(sizes);
}

Term Scene::charge(const Wave& wave, TresId tres) const {
  if (tres == kNode) return wave.spread;
  if (license != kNone && (*site.tres)[tres] == "license/" + site.licenses[license].name)
    return wave.licenses;
  return by_shape(wave, [&](std::size_t i) {
    Terms parts;
    for (int cell = 0; cell < cell_count(); ++cell) {
      const std::optional<Share>& share = wave.footprints[cell].shares[i];
      if (share) parts.push_back(ite(wave.on[cell], cells[cell].size, 0) * share->charge[tres]);
    }
    return sum(parts);
  });
}

void Scene::prefer_ordinary_jobs() {
  for (const Wave& wave : waves) solver.prefer(!wave.pinned);
  for (const Wave& wave : waves) solver.prefer(wave.jobs == 1);
  for (const Wave& wave : waves) solver.prefer(wave.shape.front());
  for (const Wave& wave : waves)
    solver.prefer(is_one_of(wave.time_limit, round_time_limits(site, wave.who())));
  for (const Wave& wave : waves)
    solver.prefer(wave.time_limit == std::min<Minutes>(60, *wave.who().longest));
}

}  // namespace sverify
