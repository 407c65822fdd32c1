#include "model/release.h"

#include <fmt/core.h>

#include <charconv>

namespace sverify {
namespace {

struct Span {
  Behaviour behaviour;
  int first;
  int last = 9999;
};

// Where the release that made a change is not known, it is dated to the first one seen to have it.
constexpr Span kSpans[] = {
    {Behaviour::FairTreeByDefault, 1905},
    {Behaviour::DistinctNodeLimits, 1905},
    {Behaviour::GraceCoversRequeue, 2002},
    {Behaviour::BackfillTests500Jobs, 2108},
    {Behaviour::AccountListsCoverChildren, 2302},
    {Behaviour::DeferBatchIsItsOwnOption, 2302},
    {Behaviour::MultifactorAndConsTresByDefault, 2311},
    {Behaviour::EveryLimitReasonCounts, 2405},
    {Behaviour::TopPriorityRespectsOrder, 2411},
    {Behaviour::ReservationEndRoundsUp, 2411},
    {Behaviour::BuiltinAlwaysSorts, 2411},
    {Behaviour::GroupNodesAllowForVictims, 2411},
    {Behaviour::WillRunStaysInTrial, 2411},
    {Behaviour::PlanIgnoresOtherNodes, 2505},
    {Behaviour::BackfillExtendsTimeMin, 0, 1905},
    {Behaviour::BackfillExtendsTimeMin, 2505},
    {Behaviour::LinearNeverPlansLicenses, 2605},
    {Behaviour::OverdueJobsCountAsGone, 2605},
    {Behaviour::SharingNeedsASharingJob, 2605},
    {Behaviour::BackfillPlansOnOwnedNodes, 2605},
    {Behaviour::ExemptTimeCoversSuspension, 2605},
    {Behaviour::AccountListsNeedEnforcement, 2302},
    {Behaviour::GroupsObeyEnforcePartLimits, 2302},
    {Behaviour::AccrueLimitsApplyTogether, 2405},
    {Behaviour::AccountListReasonIsAWord, 2605},
    {Behaviour::RequestCountsCpusPerGpu, 2605},
    {Behaviour::MemoryCapRaisesCpusPerTask, 2605},
};

}  // namespace

bool has(Release release, Behaviour behaviour) {
  for (const Span& span : kSpans) {
    if (span.behaviour == behaviour && span.first <= release.number && release.number <= span.last)
      return true;
  }
  return false;
}

const std::vector<Release>& known_releases() {
  static const std::vector<Release> releases = {{1711}, {1808}, {1905}, {2002}, {2011},
                                                {2108}, {2205}, {2302}, {2311}, {2405},
                                                {2411}, {2505}, {2511}, {2605}};
  return releases;
}

std::optional<Release> parse_release(std::string_view text) {
  const char* const end = text.data() + text.size();
  int year = 0;
  int month = 0;
  const auto first = std::from_chars(text.data(), end, year);
  if (first.ec != std::errc() || first.ptr == end || *first.ptr != '.') return std::nullopt;
  const auto second = std::from_chars(first.ptr + 1, end, month);
  if (second.ec != std::errc() || (second.ptr != end && *second.ptr != '.')) return std::nullopt;
  if (year < 1 || year > 99 || month < 0 || month > 12) return std::nullopt;
  return Release{year * 100 + month};
}

std::string to_string(Release release) {
  return fmt::format("{}.{:02}", release.number / 100, release.number % 100);
}

}  // namespace sverify
