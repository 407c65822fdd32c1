#include <fmt/core.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>

#include "cli/commands.h"
#include "cli/load_cluster.h"
#include "formats/live/groups.h"
#include "formats/spelling.h"
#include "formats/trace_file.h"
#include "report/live/reports.h"
#include "verifier/live/reservations.h"

namespace sverify {
namespace {

bool has_association(const Accounting& accounting, const std::string& user) {
  return std::any_of(accounting.associations.begin(), accounting.associations.end(),
                     [&](const Association& row) { return row.user == user; });
}

// Whoever took the snapshot, or runs this. If the cluster does not know them, a user with no
// limits.
std::string choose_user(Cluster& cluster, const Arguments& arguments,
                        std::vector<std::string>& assumed) {
  Site& site = cluster.site;
  const bool listed = site.accounting.associations_known && *site.enforce.associations;
  if (const std::optional<std::string> user = arguments.value("user")) {
    if (!listed || has_association(site.accounting, *user)) return *user;
    std::vector<std::string> names;
    for (const Association& row : site.accounting.associations) {
      if (!row.user.empty()) names.push_back(row.user);
    }
    const std::string near = nearest_spelling(*user, names);
    throw InputError(
        "", 0, fmt::format("the accounting data has no user '{}'", *user),
        near.empty() ? "give --user a name that `sverify show --all` lists" : "write " + near);
  }
  std::string user = cluster.state.taken_by;
  if (const passwd* const own = getpwuid(getuid()); user.empty() && own != nullptr)
    user = own->pw_name;
  if (!user.empty() && user != "root" && (!listed || has_association(site.accounting, user)))
    return user;
  if (listed) {
    site.enforce.associations.value = site.enforce.qos.value = false;
    assumed.emplace_back(
        "a user with no jobs, no account and so no account's limits: name one with --user");
  }
  return {};
}

int run(const Arguments& arguments) {
  const bool json = arguments.choice("format", fit_command().formats) == "json";
  const bool asks = !arguments.after_dashes.empty() || arguments.has("user");
  const Request request = parse_flags(arguments.after_dashes, "", 0);
  const std::string path = arguments.operands.empty() ? "" : arguments.operands.front();
  Cluster& cluster = keep_until_exit(load_cluster(path, arguments));
  const LiveState& state = cluster.state;
  const bool reported = std::any_of(state.nodes.begin(), state.nodes.end(),
                                    [](const LiveNode& node) { return node.reported; });
  if (state.nodes.empty() || (!reported && state.lacks(Unseen::Topic::Jobs))) {
    throw InputError(path, 0, "nothing here shows the nodes and what is in use on them",
                     "add the output of `scontrol show node`, or use `sverify snapshot`");
  }
  fill_gaps(cluster);
  std::vector<std::string> assumed;
  const std::string user = asks ? choose_user(cluster, arguments, assumed) : "";
  if (path.empty()) live::look_up_groups(cluster, user);
  const JobId job = asks ? propose(cluster, user, request, assumed) : kNone;
  see_reservations_as(cluster, job);
  const Room& room = keep_until_exit(room_of(cluster, job));
  if (asks) cluster.state.jobs[job].request = request;  // shown as it was typed
  emit(json
           ? fit_json(cluster, room, assumed)
           : fit_text(cluster, room, assumed, arguments.has("all"), Style{wants_colour(arguments)}),
       arguments);
  return kPassed;
}

}  // namespace

Subcommand fit_command() {
  using Kind = Option::Kind;
  return {
      .name = "fit",
      .operands = "[SITE] [-- SBATCH FLAGS]",
      .summary = "show what is free, and where and when a job would start",
      .max_operands = 1,
      .options = {{"user", Kind::Value, "NAME",
                   "who would submit the job; default: you, or whoever took the snapshot"},
                  {"all", Kind::Flag, "", "give each node a row of its own"}},
      .run = run,
      .details =
          "Lists what is free on each node and how much of it a job could use, GPUs that are "
          "stranded, and what is allocated to no job. With sbatch flags, says where and when that "
          "job "
          "would start, given the queue and the user's limits. SITE is a snapshot, or a file of "
          "`scontrol show node` output; without one, the live cluster is asked.",
      .examples = {"fit", "fit -- -p gpu --gres=gpu:2 -c8 --mem=64G -t 4:00:00",
                   "fit nodes.txt --all"},
  };
}

}  // namespace sverify
