#include <cmath>
#include <filesystem>

#include "formats/moab/reading.h"

namespace sverify::moab {
namespace {

// "DEDICATED:PROCS COMBINED:MEM". A policy for one resource prevails over a bare one.
void read_availability(const Line& line, Reading& reading) {
  static const Choice<int> resources{
      {{"PROCS", 0}, {"PROC", 0}, {"MEM", 1}, {"SWAP", 2}, {"DISK", 2}, {"[DEFAULT]", kNone}}};
  Setting<NodeAvailability>* const settings[] = {&reading.settings.availability,
                                                 &reading.settings.memory_availability};
  std::vector<std::string> words = pieces(line.whole.value, " \t,");
  if (words.empty()) words.emplace_back();
  std::ranges::stable_partition(words, [](const std::string& word) {
    return word.find(':') == std::string::npos || word.ends_with(']');
  });
  for (const std::string& word : words) {
    const std::size_t colon = word.find(':');
    const auto policy = reading.value(line.whole, availability_policies(), word.substr(0, colon));
    const std::optional<int> resource =
        colon == std::string::npos ? kNone
                                   : reading.value(line.whole, resources, word.substr(colon + 1));
    if (resource == 2 && policy != NodeAvailability::Dedicated)
      reading.leave_out(line.whole, "measured use of swap or disk can make a node look full");
    for (const int each : {0, 1}) {
      if (policy && (resource == kNone || resource == each))
        *settings[each] = line.whole.gives(*policy);
    }
  }
}

bool is_first_index(const std::string& index) {
  return index.empty() || index == "0" || index == "DEFAULT";
}

void read_buckets(const std::vector<Line>& lines, Reading& reading) {
  std::map<std::string, ReservationBucket> buckets;
  for (const Line& line : lines) {
    const std::string index = is_first_index(line.index) ? "0" : line.index;
    if (line.name == "RESERVATIONDEPTH") reading.set(buckets[index].depth, line.whole, Number{});
    if (line.name != "RESERVATIONQOSLIST") continue;
    if (index == "0" && (line.whole.value == "ALL" || line.whole.value == "[ALL]")) continue;
    reading.set(buckets[index].qos, line.whole, Names{});
    if (index == "0")
      reading.leave_out(line.whole, "the jobs of other QOS may get no reservation at all");
  }
  for (auto& [index, bucket] : buckets) {
    bucket.index = index;
    if (bucket.qos.is_set()) {
      reading.settings.buckets.push_back(bucket);
    } else if (index == "0") {
      reading.settings.reservation_depth = bucket.depth;
    } else if (bucket.depth.is_set()) {
      reading.site.not_modelled.push_back(
          {*bucket.depth.origin, "no RESERVATIONQOSLIST has this index, so no job is given it"});
    }
  }
}

bool read_key(const Line& line, Reading& reading) {
  const std::string name = usual_name(line.name);
  if (name == "RESERVATIONDEPTH" || name == "RESERVATIONQOSLIST") return true;
  if (!is_first_index(line.index)) return false;
  if (name == "NODEAVAILABILITYPOLICY") {
    read_availability(line, reading);
    return true;
  }
  Pair pair = line.whole;
  // Moab takes MIN,MAX, and waits for MAX when nothing happens.
  if (name == "RMPOLLINTERVAL") pair.value = trim(pair.value.substr(pair.value.find(',') + 1));
  if (name.ends_with("WEIGHT") && pair.value.ends_with('%')) return false;
  bool known = name == "SYSTEMMAXJOBWALLTIME";
  each_key(reading.settings, [&](const std::string& key, auto& setting, const auto& kind) {
    if (key != name) return;
    reading.set(setting, pair, kind);
    known = true;
  });
  return known;
}

// The solver and the reference scheduler count priority exactly only within these.
void check_scale(const Site& site, const PriorityTerm& component, const PriorityTerm& part,
                 Count factor) {
  const double weight = std::abs(static_cast<double>(*component.weight * *part.weight));
  if (weight <= 1e12 && weight * static_cast<double>(std::max(factor, *part.cap)) <= 1e15) return;
  const Origin& at = part.weight.is_set() ? part.weight.origin : component.weight.origin;
  throw InputError((std::filesystem::path(site.folder) / at->file).lexically_normal(), at->line,
                   at->setting + " makes priorities too large to compare",
                   "divide the weights by a common factor");
}

}  // namespace

void check_priority_scale(const Reading& reading) {
  const MoabSettings& settings = reading.settings;
  const MoabPriority& weights = settings.priority;
  for (const CredentialKind kind : kCredentialKinds) {
    Count largest = std::abs(*settings.defaults[kind].priority);
    for (const MoabCredential& entry : settings.named[kind])
      largest = std::max(largest, std::abs(*entry.priority));
    check_scale(reading.site, weights.credential, weights.of_credential[kind], largest);
    check_scale(reading.site, weights.fairshare, weights.of_fairshare[kind], 1);
  }
  for (const PriorityTerm* part : {&weights.queue_time, &weights.expansion, &weights.bypass})
    check_scale(reading.site, weights.service, *part, 1);
  for (const PriorityTerm* part :
       {&weights.nodes, &weights.procs, &weights.memory, &weights.walltime, &weights.proc_seconds})
    check_scale(reading.site, weights.resource, *part, 1);
}

void read_keys(const std::vector<Line>& lines, Reading& reading) {
  for (const Line& line : lines) {
    if (!kind_configured_by(line.name) && !read_key(line, reading))
      consider_unmodelled(line, reading);
  }
  read_buckets(lines, reading);
  if (const auto& fence = reading.settings.node_failure_reserve_time; *fence > 0)
    reading.site.not_modelled.push_back({*fence.origin, "keeps jobs off a node that has failed"});
}

}  // namespace sverify::moab
