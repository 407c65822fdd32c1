#include "policies/casting.h"

#include <algorithm>

namespace sverify {
namespace {

// A stream or a fill may be this many one-node jobs where one wide job is not allowed.
constexpr Count kMostJobsInAWave = 8;
constexpr Count kLargestJobCount = 200;

bool is_about_licenses(Gap gap) { return gap == Gap::License || gap == Gap::LicenseTaken; }

// It takes that many small jobs to use up a limit on jobs, side by side where nodes are shared.
void fill_job_count(const Site& site, const Suspect& suspect, Role& role) {
  const Count jobs = suspect.cause.limit->value;
  if (jobs > kLargestJobCount) return;
  role.most_jobs = jobs;
  role.menu = shapes_for(site, *role.who, suspect.node_class);
  Count copies = std::min(jobs, site.node_classes[suspect.node_class].usable_cores());
  while (jobs % copies != 0) --copies;
  for (std::size_t i = 0, plain = role.menu.size(); i < plain && copies > 1; ++i) {
    const Demand& demand = role.menu[i].demand;
    if (demand.sharing == Sharing::WholeNode || demand.takes_all_cpus ||
        demand.min_cpus_per_node > 1)
      continue;
    role.menu.push_back(role.menu[i]);
    role.menu.back().copies = copies;
  }
}

}  // namespace

Role rival_role(const Inquiry& inquiry, const Suspect& suspect, const std::string& name,
                const Submitter* who) {
  const auto gap = static_cast<Gap>(suspect.variant);
  const bool may_be_wide = who->widest >= inquiry.site.node_count(who->credentials.partition);
  Role role{.name = name,
            .who = who,
            .most_jobs = may_be_wide || is_about_licenses(gap) ? 1 : kMostJobsInAWave,
            .may_be_interactive = gap == Gap::Interactive};
  if (suspect.cause.limit && suspect.cause.limit->tres == kNone &&
      who->charged_to(suspect.cause.limit->pool))
    fill_job_count(inquiry.site, suspect, role);
  if (gap == Gap::Owner && !suspect.cause.lift) {
    Request request = who->request;
    request.exclusive = Exclusive::User;
    if (const std::optional<Shape> shape = shape_of(inquiry.site, *who, request))
      role.menu = {*shape};
  }
  return role;
}

int license_in_play(const Site& site, const Suspect& suspect) {
  if (suspect.cause.limit && suspect.cause.limit->tres != kNone) {
    const std::string& tres = (*site.tres)[suspect.cause.limit->tres];
    if (tres.starts_with("license/")) return site.find_license(tres.substr(tres.find('/') + 1));
  }
  if (!is_about_licenses(static_cast<Gap>(suspect.variant))) return kNone;
  const auto by_count = [](const License& first, const License& second) {
    return first.count < second.count;
  };
  return static_cast<int>(std::max_element(site.licenses.begin(), site.licenses.end(), by_count) -
                          site.licenses.begin());
}

Term gap_is_open(const Suspect& suspect, const Wave& victim, const Decision& decision,
                 const Gaps& gaps) {
  if (!suspect.cause.limit) return gaps[static_cast<Gap>(suspect.variant)];
  const std::vector<EffectiveLimit>& limits = victim.who().limits;
  Terms blamed;
  Terms others;
  for (std::size_t i = 0; i < limits.size(); ++i) {
    const bool is_blamed = limits[i].origin == suspect.cause.limit->origin &&
                           limits[i].kind == suspect.cause.limit->kind;
    // An equal limit on a wider pool is exceeded whenever this one is.
    const bool is_twin = limits[i].tres == suspect.cause.limit->tres &&
                         limits[i].value == suspect.cause.limit->value &&
                         limits[i].pool.scope != Pool::Scope::Job;
    if (is_blamed || !is_twin) (is_blamed ? blamed : others).push_back(decision.headroom.over[i]);
  }
  return any_of(blamed) && !any_of(others);
}

void prefer_everyday_sizes(Scene& scene, const Wave& victim, const std::vector<const Wave*>& rivals,
                           const Term& usual_duration) {
  Solver& solver = scene.solver;
  solver.prefer(!victim.pinned);
  for (const Wave* rival : rivals) solver.prefer(rival->spread <= victim.width);
  // Slurm packs small jobs onto the same nodes, wherever the model put them.
  const NodeClass& node = scene.node(0);
  for (const Wave* rival : rivals) {
    const Footprint& held = rival->footprints[0];
    solver.prefer(held.cores * 2 > node.usable_cores() || held.memory * 2 > node.usable_memory());
  }
  for (const Wave* rival : rivals) solver.prefer(rival->duration() == usual_duration);
  scene.prefer_ordinary_jobs();
  const Count widest = victim.who().widest;
  const Count unit = widest >= 400 ? 100 : widest >= 40 ? 10 : 1;
  const Count three_quarters =
      std::max<Count>(widest * 3 / 4 / unit * unit, std::min<Count>(widest, 2));
  solver.prefer(victim.width == three_quarters);
  for (const Wave* rival : rivals)
    solver.prefer(rival->spread == std::max<Count>(three_quarters / 2, 1));
  for (const Wave* rival : rivals) solver.prefer(rival->spread == rivals.front()->spread);
  for (const Wave* rival : rivals) solver.prefer(rival->time_limit == rivals.front()->time_limit);
}

bool offer_both(const Offer& offer, const std::function<Trace(Placement)>& write) {
  return offer(write(Placement::AsSolved)) || offer(write(Placement::Named));
}

}  // namespace sverify
