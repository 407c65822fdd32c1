#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/site_reader.h"
#include "model/trace.h"
#include "soundness/dice.h"

// Small seeded sites, and jobs for them. A scheduler joins the soundness check as one Family.
namespace sverify::testing {

struct SiteText {
  std::vector<TextFile> files;
  std::optional<Release> release;
  bool strict = false;  // checked as with --strict

  Site read() const { return read_site(files, {.release = release}); }
};

struct Family {
  std::string name;
  SiteText (*site)(Dice& dice);
  // Any flags that the scheduler takes, for a job that need not be accepted.
  Request (*request)(Dice& dice, const Site& site);
  // The users of every site, by account; at least four in each.
  std::vector<NameList> users;
  int spikes = 0;  // of load, in each random trace
};

Family slurm_family();
Family moab_family();

}  // namespace sverify::testing
