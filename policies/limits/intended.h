#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/limits.h"

// The limits that the administrator evidently means to bind a job, whether or not Slurm applies
// them.
namespace sverify {

enum class LimitState {
  InForce,      // on all that Slurm counts
  NotEnforced,  // SUB-5
  Untracked,    // GRS-1
  Replaced,     // by a looser one (LIM-1)
  OfOwnQos,     // the job names a QOS that its user was not given (SUB-5)
};

struct IntendedLimit {
  EffectiveLimit limit;
  std::string tres;  // by name, since the site may not track it
  LimitState state = LimitState::InForce;
  std::optional<EffectiveLimit> replaced_by;
};

class IntendedLimits {
 public:
  explicit IntendedLimits(const Site& site);

  std::vector<IntendedLimit> of(const Credentials& credentials) const;
  // The site, tracking every TRES that a limit names.
  const Site& tracking_all() const { return tracking_all_ ? *tracking_all_ : site_; }

 private:
  void add(std::vector<IntendedLimit>& limits, const EffectiveLimit& limit, LimitState state,
           const EffectiveLimit* replaced_by = nullptr) const;
  void add_replaced(std::vector<IntendedLimit>& limits, const Credentials& credentials,
                    const std::vector<EffectiveLimit>& configured) const;

  const Site& site_;
  std::unique_ptr<Site> tracking_all_;
};

// The job's own, or with a QOS that its user was not given, those of the default QOS.
Credentials proper_credentials(const Site& site, const Credentials& credentials);
// It is in force, but running jobs do not count against it.
bool is_forgotten(const Site& site, const IntendedLimit& intended);
// "QOS normal", "account lab", "user ann"
std::string owner_of(const Site& site, const EffectiveLimit& limit);

}  // namespace sverify
