#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "cli/check_options.h"
#include "cli/commands.h"
#include "formats/cluster_reader.h"
#include "formats/git_revision.h"
#include "formats/site_sources.h"
#include "report/diff_report.h"

namespace sverify {
namespace {

// One operand: a site, or a revision of one.
class Side {
 public:
  // `prefix` is that of the options that are this side's own.
  Side(const std::string& operand, const std::string& other, const Arguments& arguments,
       const std::string& prefix = "")
      : path_(operand),
        options_(read_options(arguments, prefix)),
        for_annotations_(arguments.value("format") == "sarif") {
    if (!GitRevision::is_named_by(operand)) return;
    revision_ =
        std::make_unique<GitRevision>(operand, GitRevision::is_named_by(other) ? "." : other);
    path_ = revision_->path();
    // The checkout's copy on both sides would hide a change to the accounting data.
    if (arguments.has("old-accounting")) return;
    for (std::string& file : options_.accounting) file = revision_->copy_of(file).value_or(file);
  }

  Site read(std::optional<Release> release = {}) const {
    ReadOptions options = options_;
    if (release) options.release = release;
    try {
      Site site = read_site(path_, options);
      site.warnings = as_shown(site.warnings);
      site.folder = as_shown(site.folder);
      return site;
    } catch (const InputError& error) {
      throw InputError(as_shown(error.diagnostics()));
    }
  }

  // `site` is this side, as read.
  std::optional<QueueEffects> effects_on_queue(const Site& site, const Site& after) const {
    if (site.sources->snapshot.empty()) return std::nullopt;
    const Cluster today = read_cluster(path_, {options_.accounting, site.release});
    if (today.state.lacks(Unseen::Topic::Jobs)) return std::nullopt;
    return queue_effects(today, after);
  }

  // A slurm.conf that comes with no accounting data leaves a snapshot's database as it is.
  bool adopt_accounting(const Site& snapshot, const Site& own) {
    const SiteSources& saved = *snapshot.sources;
    if (saved.snapshot.empty() || own.sources->main == nullptr ||
        own.sources->accounting.size() > options_.accounting.size() ||
        own.accounting.associations_known || own.product != snapshot.product)
      return false;
    std::vector<std::string> paths;
    for (const TextFile* file : saved.accounting) paths.push_back(file->path);
    options_.accounting.insert(options_.accounting.begin(), paths.begin(), paths.end());
    return !paths.empty();
  }

  bool chose_release() const { return options_.release.has_value(); }

 private:
  std::string as_shown(const std::string& path) const {
    if (!revision_) return path;
    return for_annotations_ ? revision_->in_checkout(path) : revision_->shown(path);
  }

  std::vector<Diagnostic> as_shown(std::vector<Diagnostic> diagnostics) const {
    for (Diagnostic& each : diagnostics) each.file = as_shown(each.file);
    return diagnostics;
  }

  std::string path_;
  ReadOptions options_;
  bool for_annotations_;  // which need a path in the checkout
  std::unique_ptr<GitRevision> revision_;
};

// A file that cannot be modelled is bad input, and whoever was to deploy it must hear what it does.
Site read_new(const Side& side) {
  try {
    return side.read();
  } catch (const InputError& error) {
    std::vector<Diagnostic> errors = error.diagnostics();
    const auto is_in_conf = [](const Diagnostic& each) {
      return each.line > 0 && each.file.ends_with(".conf");
    };
    if (std::ranges::any_of(errors, is_in_conf))
      errors.push_back({.problem = "most likely, slurmctld would not start on the new files",
                        .remedy = "mend the lines above first"});
    throw InputError(errors);
  }
}

// By a comment in slurm.conf, or by saved output.
bool states_release(const Site& site) {
  return !site.release_reason.starts_with("the newest") &&
         !site.release_reason.starts_with("the oldest");
}

// Dropping an old key is no upgrade: unless the user or both sides say so, they run on one release.
void agree_on_release(const Side& old_side, const Side& new_side, Site& before, Site& after) {
  if (old_side.chose_release() || new_side.chose_release() || before.release == after.release ||
      (states_release(before) && states_release(after)))
    return;
  if (states_release(before)) {
    after = new_side.read(before.release);
    after.release_reason = "as the old side says";
    return;
  }
  const bool keep_old = !states_release(after) && before.release < after.release;
  Site again = keep_old ? new_side.read(before.release) : old_side.read(after.release);
  again.release_reason = "the newest that accepts both sides";
  if (refusals(again).empty()) (keep_old ? after : before) = std::move(again);
}

void warn_of_one_sided_accounting(const Site& before, const Site& after) {
  const bool old_has_it = !before.sources->accounting.empty();
  if (old_has_it != after.sources->accounting.empty()) return;
  print_diagnostics({{Diagnostic::Level::Warning, "", 0,
                      fmt::format("only the {} side has accounting data, so all of it counts as {}",
                                  old_has_it ? "old" : "new", old_has_it ? "removed" : "added"),
                      "if the database stays as it is, give it to both sides with --accounting"}});
}

std::string render(const DiffResult& result, const Gate& gate, const Arguments& arguments) {
  const std::string format = arguments.choice("format", diff_command().formats);
  if (format == "json") return diff_json(result);
  if (format == "sarif") return diff_sarif(result);
  if (format == "junit") return diff_junit(result, gate);
  if (format == "html") return diff_html(result);
  if (format == "markdown") return diff_markdown(result);
  return diff_text(result, text_options(arguments));
}

int run(const Arguments& arguments) {
  const Gate gate = gate_of(arguments, "warning");
  start_clock(arguments);
  const Side old_side(arguments.operands[0], arguments.operands[1], arguments, "old-");
  Side new_side(arguments.operands[1], arguments.operands[0], arguments);
  Site after = read_new(new_side);
  Site before = old_side.read();
  if (before.product != after.product) {
    throw InputError("", 0, "one side is Slurm's and the other is Moab's or Maui's",
                     "run `sverify check` on each");
  }
  if (new_side.adopt_accounting(before, after)) after = new_side.read();
  agree_on_release(old_side, new_side, before, after);
  if (!new_side.chose_release()) {
    for (Diagnostic& each : after.warnings) each.level = Diagnostic::Level::Warning;
  }
  mark_new_stops(before, after);
  print_diagnostics(new_warnings(before, after));
  warn_of_one_sided_accounting(before, after);

  for (const Site* side : {&before, &after}) spare_files(*side, arguments);
  const std::optional<PolicyFile> policy = load_policy(after, arguments);
  CheckOptions options = check_options(arguments);
  options.policy = policy ? &*policy : nullptr;
  std::optional<QueueEffects> queue = old_side.effects_on_queue(before, after);
  if (!before.sources->snapshot.empty() && after.sources->snapshot.empty())
    set_state_aside(before, after);
  DiffResult result = diff(before, after, options);
  result.queue = std::move(queue);
  end_progress();
  print_diagnostics(result.after.warnings);
  save_traces(result.added, arguments);
  emit(render(result, gate, arguments), arguments);
  return exit_status(result.added, result.after, gate);
}

}  // namespace

Subcommand diff_command() {
  using enum Option::Kind;
  return {
      .name = "diff",
      .operands = "OLD NEW",
      .summary = "show what a change makes worse, and what users will notice",
      .min_operands = 2,
      .max_operands = 2,
      .options = with_check_options(
          {{"old-accounting", Repeated, "FILE", "the old side's accounting data, if it differs"},
           {"old-slurm-version", Value, "X.YY", "the old side's release, for an upgrade"}}),
      .run = run,
      .formats = {"text", "json", "sarif", "junit", "markdown", "html"},
      .details =
          "Either side may be git:REV[:PATH]; without PATH it is the other side's. Only findings "
          "that the "
          "change adds count, and by default a warning or an error among them gives exit 1.",
      .examples = {"diff /etc/slurm new/", "diff git:HEAD .",
                   "diff . . --old-slurm-version 22.05 --slurm-version 24.05"}};
}

}  // namespace sverify
