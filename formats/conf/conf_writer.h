#pragma once

#include <string>
#include <string_view>

#include "model/site.h"

// The model as Slurm's files. What depends on the release is written out, in spellings that 22.05
// takes wherever it has one.
namespace sverify::conf {

std::string write_slurm_conf(const Site& site);
// Each is empty if the site has no need of the file.
std::string write_gres_conf(const Site& site);
std::string write_scontrol_commands(const Site& site);

// The value as it must be written to read back the same (SYN-1, SYN-2).
std::string value_text(std::string_view value);

}  // namespace sverify::conf
