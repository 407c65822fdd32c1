#pragma once

#include <optional>
#include <vector>

#include "formats/conf/nodes.h"
#include "formats/conf/problems.h"
#include "formats/conf/statement.h"
#include "model/site.h"

// scontrol.txt and groups.txt: the state of a cluster that slurm.conf does not hold.
namespace sverify::conf {

// A trace's time zero, 2026-01-05T00:00:00, as Unix time.
inline constexpr Seconds kTimeZero = 1'767'571'200;

// "2026-01-05T09:00:00", or that without its seconds or its time, as Unix time in no time zone.
std::optional<Seconds> parse_moment(std::string_view text);
std::string moment_text(Seconds unix_time);

struct ScontrolCommands {
  std::vector<Statement> node_updates;
  std::vector<Statement> reservations;

  std::vector<StateChange> state_changes() const;
};

// Commands that are not modelled go to site.not_modelled.
ScontrolCommands read_scontrol_commands(const TextFile& file, Site& site, Problems& problems);
// From the pairs of `create reservation` or of `show reservation`. `zero` is Unix time.
void read_reservation(const Statement& pairs, Seconds zero, Site& site, Problems& problems);

std::vector<UnixGroup> read_groups(const TextFile& file);

}  // namespace sverify::conf
