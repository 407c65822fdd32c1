#include "replay/trace_users.h"

#include <algorithm>

#include "formats/strings.h"
#include "model/access.h"

namespace sverify {
namespace {

// The row of this account and user, which is added if there is none.
AssociationId row_of(Accounting& accounting, const Association& wanted) {
  std::vector<Association>& rows = accounting.associations;
  const auto found = std::find_if(rows.begin(), rows.end(), [&](const Association& row) {
    return row.account == wanted.account && row.user == wanted.user;
  });
  const auto id = static_cast<AssociationId>(found - rows.begin());
  if (found == rows.end()) rows.push_back(wanted);
  return id;
}

}  // namespace

Site with_trace_users(Site site, const Trace& trace) {
  Accounting& accounting = site.accounting;
  if (accounting.associations_known || !has_database(site)) return site;
  for (const TraceJob& job : trace.jobs) {
    const std::string qos = lower(job.request.qos);
    if (!accounting.qos_known && !qos.empty() && accounting.find_qos(qos) == kNone) {
      accounting.qos.push_back({.name = qos});
    }
  }
  NameList every_qos;
  for (const Qos& qos : accounting.qos) every_qos.push_back(qos.name);
  std::sort(every_qos.begin(), every_qos.end());

  for (const TraceJob& job : trace.jobs) {
    if (find_association(site, job.user, job.request.account, kNone) != kNone) continue;
    Association row{.account = job.request.account.empty() ? "root" : lower(job.request.account),
                    .parent = 0,
                    .invented = true,
                    .qos = {every_qos}};
    row.parent = row_of(accounting, row);
    row.user = job.user;
    row.is_default = find_association(site, job.user, "", kNone) == kNone;
    row_of(accounting, row);
  }
  return site;
}

}  // namespace sverify
