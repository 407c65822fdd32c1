#include "formats/live/slurm_words.h"

#include <algorithm>

#include "formats/strings.h"

namespace sverify::live {
namespace {

// Slurm has some two hundred reasons, all made of these.
constexpr std::string_view kReasonWords =
    "Account Accounting Admin Allowed Array Assoc Association Avail BB Bad Begin Billing Buffer "
    "Burst CPU Cleaning Code Config Constraints Cpu Dead Deadline Defer Deleted Dependency Down "
    "Duration End Energy Exit Failure Fed For Front GRES Group Grp Held Hold In Inactive Invalid "
    "Job Jobs Launch License Licenses Limit Line Lock Max Mem Memory Min Mins Minutes Never Node "
    "Nodes Non None Not Of Operation Out Partition Per Policy Power Priority Prolog QOS Raised "
    "Reached Req Requeue Res Reservation Reserved Resource Resources Run Running Satisfied Sched "
    "Scheduling Signal Stage Submit System TRES Task Threshold Time Unknown Usage User Waiting "
    "Wall Zero";

constexpr std::string_view kValues =
    "accounting_storage/filetxt accounting_storage/mysql accounting_storage/none "
    "accounting_storage/slurmdbd burst_buffer/none mcs/account mcs/group mcs/label mcs/none "
    "mcs/user preempt/none preempt/partition_prio preempt/qos priority/basic priority/multifactor "
    "sched/backfill sched/builtin sched/hold sched/wiki sched/wiki2 select/cons_res "
    "select/cons_tres select/cray select/cray_aries select/linear select/serial site_factor/none "
    "topology/3d_torus topology/block topology/default topology/flat topology/none topology/tree "
    "lua NONE NOW DAILY WEEKLY MONTHLY QUARTERLY YEARLY INFINITE UNLIMITED GLOBAL";

}  // namespace

bool is_slurms_reason(std::string_view reason) {
  static const std::vector<std::string_view> words = split(kReasonWords, ' ');
  while (!reason.empty()) {
    std::size_t longest = 0;
    for (const std::string_view word : words) {
      if (reason.starts_with(word)) longest = std::max(longest, word.size());
    }
    if (longest == 0) return false;
    reason.remove_prefix(longest);
  }
  return true;
}

bool is_slurms_value(std::string_view value) {
  static const std::vector<std::string_view> values = split(kValues, ' ');
  return std::ranges::count(values, value) > 0;
}

}  // namespace sverify::live
