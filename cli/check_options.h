#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "policies/policy_file.h"
#include "report/gate.h"
#include "report/text.h"
#include "verifier/check.h"

// What `check` and `diff` share.
namespace sverify {

// Their common options, after `own`.
std::vector<Option> with_check_options(std::vector<Option> own);

// Call it before the input is read: --timeout counts from here, and Ctrl-C is caught.
void start_clock(const Arguments& arguments);
// Call it once the input is read. From here on a stop leaves time to print what is known, and a
// long run reports its progress on standard error.
CheckOptions check_options(const Arguments& arguments);
// Refuses an -o that names a file of the site.
void spare_files(const Site& site, const Arguments& arguments);
// The file that --policy names, or else sverify.yaml beside the site, if there is one.
std::optional<PolicyFile> load_policy(const Site& site, const Arguments& arguments);
// Clears the progress line; call it before anything else is printed.
void end_progress();

// `usual` is the default of --fail-on: "error" or "warning".
Gate gate_of(const Arguments& arguments, const std::string& usual);
TextOptions text_options(const Arguments& arguments);

// One case folder for each finding, if --save-traces asks for them.
void save_traces(const std::vector<Finding>& findings, const Arguments& arguments);

// `findings` are those that count. A search that was cut short never passes.
ExitStatus exit_status(const std::vector<Finding>& findings, const CheckResult& result,
                       const Gate& gate);

}  // namespace sverify
