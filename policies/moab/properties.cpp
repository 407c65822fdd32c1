#include "policies/moab/properties.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/strings.h"
#include "model/moab/credentials.h"

namespace sverify::moab {
namespace {

// A question that Moab's rules do not answer yet. Its verdict is `unknown`, unless the situation
// cannot arise.
class Unanswered : public ProofOnly {
 public:
  using Vacuity = std::string (*)(const Inquiry&);

  Unanswered(std::string id, std::string reason, Vacuity vacuity = nullptr)
      : id_(std::move(id)), reason_(std::move(reason)), vacuity_(vacuity) {}

  std::string id() const override { return id_; }

  Proof prove(const Inquiry& inquiry, Solver&) const override {
    Proof proof;
    if (vacuity_ != nullptr) proof.not_applicable = vacuity_(inquiry);
    if (proof.not_applicable.empty()) proof.missing = reason_;
    return proof;
  }

  std::unique_ptr<Monitor> monitor(const Site&, const Trace&) const override {
    return std::make_unique<Silent>();
  }

 private:
  struct Silent : Monitor {
    std::optional<Harm> harm(const Timeline&) const override { return std::nullopt; }
  };

  const std::string id_;
  const std::string reason_;
  const Vacuity vacuity_;
};

std::string without_preemption(const Inquiry& inquiry) {
  return has_preemption(inquiry) ? "" : kNoPreemption;
}

std::string without_gpus(const Inquiry& inquiry) {
  const Site& site = inquiry.site;
  const bool gpus = std::ranges::any_of(
      site.node_classes, [](const NodeClass& node) { return node.gres_count("gpu") > 0; });
  // A queue's default memory, and GPUs that only NODECFG names, are not modelled.
  const bool unseen = std::ranges::any_of(site.not_modelled, [](const NotModelled& setting) {
    const std::string key = lower(setting.at.setting);
    return key.find("mem") != std::string::npos || key.find("gres") != std::string::npos;
  });
  return gpus || unseen ? "" : "no node has a GPU, and no default takes memory";
}

}  // namespace

Properties built_in_properties() {
  return {
      starvation(),
      preemption(),
      std::make_shared<Unanswered>("protection",
                                   "whether Moab takes more victims than it needs is not published",
                                   without_preemption),
      inversion(),
      std::make_shared<Unanswered>(
          "stranding", "how Moab packs jobs beside GPUs and memory is not modelled", without_gpus),
      idle(),
      never_runs(),
      limits()};
}

Properties promised_properties(const PolicyFile& policy, const Site&) {
  Properties properties;
  for (const Promise& promise : policy.promises)
    properties.push_back(
        std::make_shared<Unanswered>(promise.name, "promises are checked only under Slurm"));
  return properties;
}

std::vector<std::string> common_assumptions(const Site& site) {
  if (site.moab->is_maui) return {};
  std::vector<std::string> assumptions{
      "maui-rules: Moab schedules as Maui's guide and source say, where its own manuals are "
      "silent"};
  if (!*site.moab->wide_search)
    assumptions.emplace_back(
        "reservations-honoured: backfill leaves reservations alone, which the vendor promises only "
        "with RSVSEARCHALGO WIDE");
  return assumptions;
}

std::string unmodelled_throttles(const Site& site) {
  const auto is_set = [&](Throttle::Of of) {
    const auto sets = [&](const MoabCredential& entry) {
      return std::ranges::count(entry.throttles, of, &Throttle::of) > 0;
    };
    return std::ranges::any_of(kCredentialKinds, [&](CredentialKind kind) {
      return sets(site.moab->defaults[kind]) || std::ranges::any_of(site.moab->named[kind], sets);
    });
  };
  if (is_set(Throttle::Of::ProcSeconds) || is_set(Throttle::Of::Walltime))
    return "MAXPS and MAXWC, whose totals fall as jobs run, are not modelled";
  if (const Origin& other = site.moab->other_limit)
    return fmt::format("{} ({}:{}) bears on the limits, and is not modelled", other->setting,
                       other->file, other->line);
  if (is_set(Throttle::Of::Memory) && !*site.select.tracks_memory)
    return "MAXMEM needs the nodes' memory, which `pbsnodes -a` gives";
  return {};
}

// A flag may come with any credential, and any job may have any user, group and account.
bool has_preemption(const Inquiry& inquiry) {
  const std::vector<const Submitter*> kinds = inquiry.population.kinds();
  const auto some = [&](Setting<bool> MoabCredential::*flag) {
    return std::ranges::any_of(kinds, [&](const Submitter* who) {
      return *flag_of(inquiry.site, who->credentials, flag);
    });
  };
  return some(&MoabCredential::preemptor) && some(&MoabCredential::preemptee);
}

}  // namespace sverify::moab
