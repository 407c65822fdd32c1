#include "verifier/finding.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/conf/keys.h"
#include "formats/site_sources.h"
#include "model/duration.h"
#include "model/product_words.h"

namespace sverify {
namespace {

void add_once(std::vector<std::string>& list, const std::string& entry) {
  if (std::find(list.begin(), list.end(), entry) == list.end()) list.push_back(entry);
}

// What was not seen and could remove the finding.
std::string condition_of(const Ladder& ladder, const Trace& trace) {
  const Site& given = ladder.inquiry.given;
  if (!unsaved_settings(given).empty()) return unsaved_settings(given);
  for (const NotModelled& setting : given.not_modelled) {
    if (setting.rewrites_requests)
      return fmt::format("{} may refuse or rewrite these jobs", setting.at.setting);
  }
  const Accounting& accounting = given.accounting;
  const bool complete =
      accounting.associations_known && accounting.qos_known && accounting.unknown_values.empty();
  if (*given.enforce.limits && !complete)
    return "limits in the accounting database, which was not supplied in full, may stop these jobs";
  if (!*given.enforce.associations) return {};
  if (!accounting.associations_known)
    return "the accounting database, which was not supplied, may not admit these jobs";
  for (const Association& row : ladder.inquiry.site.accounting.associations) {
    const auto submits = [&](const TraceJob& job) { return job.user == row.user; };
    if (row.invented && std::any_of(trace.jobs.begin(), trace.jobs.end(), submits))
      return fmt::format("it takes one more user in account {} than the accounting data lists",
                         row.account);
  }
  return {};
}

std::vector<std::string> partitions_touched(const Ladder& ladder, const Violation& violation) {
  const Site& site = ladder.inquiry.site;
  const Cause& cause = violation.suspect->cause;
  std::vector<std::string> names;
  const auto add = [&](const Suspect& suspect) {
    if (suspect.cause.id == cause.id && suspect.cause.subject == cause.subject &&
        !suspect.parties.empty())
      add_once(names, site.partitions[suspect.parties.front()->credentials.partition].name);
  };
  add(*violation.suspect);
  for (const Suspect& suspect : ladder.rungs[violation.property].proof.suspects) add(suspect);
  return names;
}

Verdict verdict_of(const Rung& rung) {
  if (rung.violated) return Verdict::Violated;
  if (rung.proof.advisory) return Verdict::NotApplicable;
  if (rung.proof_undecided || rung.out_of_budget || !rung.proof.missing.empty())
    return Verdict::Unknown;
  if (!rung.proof.suspects.empty() || !rung.proof.gap.empty()) return Verdict::Bounded;
  return rung.proof.not_applicable.empty() ? Verdict::Proved : Verdict::NotApplicable;
}

int weight(Verdict verdict) {
  constexpr Verdict kWeakestFirst[] = {Verdict::NotApplicable, Verdict::Proved, Verdict::Bounded,
                                       Verdict::Unknown, Verdict::Violated};
  return static_cast<int>(std::find(std::begin(kWeakestFirst), std::end(kWeakestFirst), verdict) -
                          kWeakestFirst);
}

std::string detail_of(const Ladder& ladder, std::size_t index, Verdict verdict) {
  const Rung& rung = ladder.rungs[index];
  if (verdict == Verdict::NotApplicable) return rung.proof.not_applicable;
  if (verdict == Verdict::Unknown)
    return rung.proof_undecided || rung.out_of_budget ? "the budget ran out" : rung.proof.missing;
  if (verdict != Verdict::Bounded) return {};
  std::string open = rung.proof.gap;
  if (rung.proof.suspects.empty()) open += ", and no search covers that";
  if (open.empty()) {
    const Cause& cause = rung.proof.suspects.front().cause;
    open = "not proved because of " +
           (cause.locations.empty() ? cause.id : cause.locations.front().setting);
  }
  return fmt::format("{}; no harm found in {}", open,
                     ladder.properties[index]->bounds(ladder.inquiry));
}

void list_workload(const Site& site, const Workload& workload,
                   std::vector<std::string>& assumptions) {
  if (workload.max_time < kUnlimited)
    assumptions.push_back("max-time: no job has a time limit above " +
                          spoken_time(workload.max_time * kMinute));
  if (workload.max_nodes < kUnlimited)
    assumptions.push_back("max-nodes: no job has more nodes than " +
                          std::to_string(workload.max_nodes));
  if (!workload.interactive)
    assumptions.push_back(fmt::format("batch-only: nobody uses {}", words_of(site).interactive));
}

bool has_closed_parts(const Site& site) {
  const auto is_down = [](const NodeClass& node) { return !*node.available; };
  const auto is_closed = [](const Partition& each) { return *each.state != PartitionState::Up; };
  return std::ranges::any_of(site.node_classes, is_down) ||
         std::ranges::any_of(site.partitions, is_closed);
}

// A setting that the site's release does not have cannot be blamed for being absent.
bool is_unknown_to(Release release, const Location& location) {
  const conf::Key* key = conf::find_key(conf::Scope::SchedulerParameters, location.setting);
  if (key == nullptr) key = conf::find_key(conf::Scope::Global, location.setting);
  return location.absent && key != nullptr && release.number < key->first;
}

}  // namespace

std::string safe_name(const std::string& text) {
  std::string name;
  for (const char letter : text) {
    const bool plain = (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
                       (letter >= '0' && letter <= '9') || letter == '-' || letter == '_';
    name +=
        plain ? std::string(1, letter) : fmt::format("_{:02x}", static_cast<unsigned char>(letter));
  }
  return name;
}

std::string unsaved_settings(const Site& site) { return site.sources ? site.sources->unsaved : ""; }

Finding make_finding(const Ladder& ladder, const Violation& violation) {
  const Property& property = *ladder.properties[violation.property];
  const Cause& cause = violation.suspect->cause;
  const Wording wording = property.describe(violation.evidence(ladder.inquiry.site));
  Finding finding{.id = safe_name(property.id() + "-" + cause.id +
                                  (cause.subject.empty() ? "" : "-" + cause.subject)),
                  .property = property.id(),
                  .cause = cause.id,
                  .severity = violation.suspect->severity,
                  .message = wording.message,
                  .why = wording.why,
                  .condition = cause.condition.empty()
                                   ? condition_of(ladder, violation.confirmed.trace)
                                   : cause.condition,
                  .rules = cause.rules,
                  .locations = cause.locations,
                  .partitions = partitions_touched(ladder, violation),
                  .site = ladder.population.site,
                  .trace = violation.confirmed.trace,
                  .timeline = violation.confirmed.timeline,
                  .without_culprits = violation.confirmed.without_culprits,
                  .limit = cause.limit};
  finding.trace.property = property.id();
  std::erase_if(finding.locations,
                [&](const Location& each) { return is_unknown_to(finding.site->release, each); });
  if (!finding.condition.empty()) finding.severity = std::min(finding.severity, Severity::Warning);
  return finding;
}

std::vector<Finding> make_cautions(const Ladder& ladder) {
  std::vector<Finding> findings;
  for (std::size_t index = 0; index < ladder.rungs.size(); ++index) {
    const std::string property = ladder.properties[index]->id();
    for (const Caution& caution : ladder.rungs[index].proof.cautions) {
      findings.push_back({.id = safe_name(property + "-" + caution.cause.id),
                          .property = property,
                          .cause = caution.cause.id,
                          .severity = Severity::Warning,
                          .message = caution.message,
                          .why = caution.why,
                          .rules = caution.cause.rules,
                          .locations = caution.cause.locations,
                          .site = ladder.population.site});
    }
  }
  return findings;
}

std::vector<PropertyResult> make_results(const Ladder& ladder) {
  std::vector<PropertyResult> results;
  for (std::size_t index = 0; index < ladder.rungs.size(); ++index) {
    const Rung& rung = ladder.rungs[index];
    const std::string id = ladder.properties[index]->id();
    auto result = std::find_if(results.begin(), results.end(),
                               [&](const PropertyResult& known) { return known.property == id; });
    const bool is_first = result == results.end();
    if (is_first) result = results.insert(results.end(), {.property = id});

    const Verdict verdict = verdict_of(rung);
    if (is_first || weight(verdict) > weight(result->verdict)) {
      result->verdict = verdict;
      result->detail = detail_of(ladder, index, verdict);
    }
    for (const std::string& assumption : rung.proof.assumptions)
      add_once(result->assumptions, assumption);
    result->out_of_budget |= !rung.proof.advisory && (rung.proof_undecided || rung.out_of_budget);
    if (rung.proof.best_bound) result->best_bound = rung.proof.best_bound;
    result->seconds += rung.seconds;
  }
  const std::string unsaved = unsaved_settings(ladder.inquiry.given);
  for (PropertyResult& result : results) {
    if (has_closed_parts(ladder.inquiry.given))
      result.assumptions.push_back(
          fmt::format("as-it-stands: nodes and {} that are out of service are left out",
                      words_of(ladder.inquiry.given).partitions));
    list_workload(ladder.inquiry.given, ladder.options.workload, result.assumptions);
    if (unsaved.empty() || result.verdict == Verdict::Violated) continue;
    result.verdict = Verdict::Unknown;
    result.detail = unsaved;
  }
  return results;
}

}  // namespace sverify
