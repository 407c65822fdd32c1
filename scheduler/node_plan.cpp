#include "scheduler/node_plan.h"

#include <algorithm>
#include <utility>

namespace sverify::scheduler {

NodePlan::NodePlan(const Site& site, const Bits& up, Seconds begin, Seconds end)
    : site_(site), slices_{{begin, end, up}} {
  if (!*site.scheduler.bf_licenses) return;
  for (const License& license : site.licenses) slices_.front().licenses.push_back(license.count);
}

NodePlan::Opening NodePlan::opening(const Entry& entry, const Bits& nodes, Seconds start,
                                    Seconds end) const {
  Opening result{nodes};
  Bits ahead;
  const auto first = std::partition_point(slices_.begin(), slices_.end(),
                                          [&](const Slice& slice) { return slice.end <= start; });
  for (auto slice = first; slice != slices_.end(); ++slice) {
    const auto next = slice + 1;
    if (result.later == kNever && next != slices_.end()) {
      (ahead = next->free) &= nodes;
      if (!ahead.within(slice->free) || !ahead.within(result.nodes)) result.later = slice->end;
    }
    if (slice->begin > end) {
      if (result.later == kNever && slices_.end() - next > 1 &&
          has(site_.release, Behaviour::WillRunStaysInTrial)) {
        result.later = next->end;
      }
      break;
    }
    result.nodes &= slice->free;
    if (!has_licenses(*slice, entry)) {
      result.has_licenses = false;
      result.later = slice->end;
    }
  }
  return result;
}

bool NodePlan::collides(const Entry& entry, const Bits& nodes, Seconds start, Seconds end) const {
  return std::any_of(slices_.begin(), slices_.end(), [&](const Slice& slice) {
    return slice.end > start && slice.begin < end &&
           (!nodes.within(slice.free) || !has_licenses(slice, entry));
  });
}

void NodePlan::reserve(const Entry& entry, const Bits& nodes, Seconds start, Seconds end) {
  start = std::max(start, slices_.front().begin);
  end = std::max(end, start + *site_.scheduler.bf_resolution);
  if (start >= this->end()) return;
  // Slurm spends a record on an empty slice before the first reservation that begins at once.
  if (start == slices_.front().begin && !std::exchange(reserved_from_begin_, true)) ++records_;
  const std::size_t first = split(start);
  const std::size_t last = split(end);
  for (std::size_t i = first; i < last; ++i) {
    slices_[i].free -= nodes;
    for (const LicenseRequest& request : entry.demand.licenses) {
      const int id = site_.find_license(request.name);
      if (id != kNone && !slices_[i].licenses.empty()) slices_[i].licenses[id] -= request.count;
    }
  }
  merge_one_pair(first < 2 ? 0 : first - 2, last);
  bookings_.push_back({entry.job->id, nodes, start, end});
}

// The search for a later start looks only one slice ahead, so it matters which are merged.
void NodePlan::merge_one_pair(std::size_t first, std::size_t last) {
  for (std::size_t i = first; i < last && i + 1 < slices_.size(); ++i) {
    const Slice& next = slices_[i + 1];
    if (slices_[i].free != next.free || slices_[i].licenses != next.licenses) continue;
    slices_[i].end = next.end;
    slices_.erase(slices_.begin() + i + 1);
    return;
  }
}

std::vector<JobId> NodePlan::reservers(const Bits& nodes, Seconds start, Seconds end) const {
  std::vector<JobId> jobs;
  for (const Booking& booking : bookings_) {
    if (booking.end > start && booking.start <= end && booking.nodes.overlaps(nodes) &&
        (jobs.empty() || jobs.back() != booking.job)) {
      jobs.push_back(booking.job);
    }
  }
  return jobs;
}

bool NodePlan::has_licenses(const Slice& slice, const Entry& entry) const {
  if (slice.licenses.empty()) return true;
  const std::vector<LicenseRequest>& wanted = entry.demand.licenses;
  return std::all_of(wanted.begin(), wanted.end(), [&](const LicenseRequest& request) {
    const int id = site_.find_license(request.name);
    return id == kNone || slice.licenses[id] >= request.count;
  });
}

// Makes a slice begin at that time, and gives its index.
std::size_t NodePlan::split(Seconds time) {
  const auto slice = std::partition_point(slices_.begin(), slices_.end(),
                                          [&](const Slice& other) { return other.end <= time; });
  const std::size_t index = slice - slices_.begin();
  if (slice == slices_.end() || slice->begin == time) return index;
  Slice rest = *slice;
  rest.begin = slice->end = time;
  slices_.insert(slice + 1, std::move(rest));
  ++records_;
  return index + 1;
}

}  // namespace sverify::scheduler
