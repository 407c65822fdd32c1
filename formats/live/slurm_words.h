#pragma once

#include <string_view>

// Tells Slurm's own words from those that a site may have chosen. What is not listed is the site's.
namespace sverify::live {

// "AssocGrpCpuLimit", but not what a submit plugin put in its place.
bool is_slurms_reason(std::string_view reason);
// The value of a setting: "select/cons_tres", "MONTHLY".
bool is_slurms_value(std::string_view value);

}  // namespace sverify::live
