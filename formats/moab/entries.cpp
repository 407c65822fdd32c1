#include "formats/moab/entries.h"

#include "formats/moab/keys.h"

namespace sverify::moab {
namespace {

auto collector(std::vector<Entry>& entries) {
  return [&entries](const std::string& key, const auto& setting, const auto& kind) {
    entries.push_back({key, kind.write(*setting), setting.origin});
  };
}

// `usual` lists the same keys with their defaults.
void mark_defaults(std::vector<Entry>& entries, const std::vector<Entry>& usual) {
  for (std::size_t index = 0; index < usual.size(); ++index) {
    Entry& entry = entries[index];
    entry.is_default = !entry.origin && entry.value == usual[index].value;
  }
}

std::vector<Entry> single_keys(const MoabSettings& settings) {
  std::vector<Entry> entries;
  each_key(settings, collector(entries));
  for (const CredentialKind kind : kCredentialKinds) {
    if (is_weight_unknown(settings, kind))
      std::ranges::find(entries, kind_word(kind) + "WEIGHT", &Entry::key)->value = "unknown";
  }
  if (!settings.is_maui && !*settings.wide_search && !settings.wide_search.is_set())
    std::ranges::find(entries, "RSVSEARCHALGO", &Entry::key)->value = "not WIDE";
  std::string policy = availability_policies().write(*settings.availability);
  if (*settings.memory_availability != *settings.availability)
    policy += ":PROCS " + availability_policies().write(*settings.memory_availability) + ":MEM";
  entries.push_back({"NODEAVAILABILITYPOLICY", policy,
                     settings.availability.origin ? settings.availability.origin
                                                  : settings.memory_availability.origin});
  return entries;
}

std::vector<Entry> single_attributes(const MoabCredential& credential) {
  std::vector<Entry> entries;
  each_attribute(credential, collector(entries));
  const int side = *credential.fairshare_side;
  entries.push_back({"FSTARGET",
                     Fraction::write(*credential.fairshare_target) + (side > 0   ? "+"
                                                                      : side < 0 ? "-"
                                                                                 : ""),
                     credential.fairshare_target.origin});
  return entries;
}

std::vector<Entry> bounds(const Partition& queue, const MoabCredential& credential) {
  std::vector<Entry> entries;
  each_job_bound(queue, credential,
                 [&](const char* key, const char*, const auto& setting, const auto& kind) {
                   collector(entries)(key, setting, kind);
                 });
  return entries;
}

std::string amount(const Throttle& throttle, Count value) {
  if (throttle.of == Throttle::Of::Walltime) return Duration::write(value < kUnlimited ? value : 0);
  return value < kUnlimited ? std::to_string(value) : "-1";
}

std::vector<Entry> without_defaults(std::vector<Entry> entries, const std::vector<Entry>& usual) {
  mark_defaults(entries, usual);
  std::erase_if(entries, [](const Entry& entry) { return entry.is_default; });
  return entries;
}

}  // namespace

std::vector<Entry> cluster_entries(const MoabSettings& settings) {
  std::vector<Entry> entries = single_keys(settings);
  mark_defaults(entries, single_keys(default_settings(settings.is_maui)));
  for (const ReservationBucket& bucket : settings.buckets) {
    const std::string index = "[" + bucket.index + "]";
    collector(entries)("RESERVATIONDEPTH" + index, bucket.depth, Number{});
    collector(entries)("RESERVATIONQOSLIST" + index, bucket.qos, Names{});
  }
  return entries;
}

std::vector<Entry> credential_entries(CredentialKind kind, const MoabCredential& credential) {
  std::vector<Entry> entries =
      without_defaults(single_attributes(credential), single_attributes({}));
  for (const Throttle& throttle : credential.throttles) {
    const std::string soft =
        throttle.soft == throttle.hard ? "" : amount(throttle, throttle.soft) + ",";
    entries.push_back(
        {attribute_name(throttle), soft + amount(throttle, throttle.hard), throttle.origin});
  }
  Entry flags{kind == CredentialKind::Qos ? "QFLAGS" : "JOBFLAGS"};
  for (const Flag& flag : kFlags) {
    if (!*(credential.*flag.setting)) continue;
    flags.value.append(flags.value.empty() ? "" : ",").append(flag.name);
    flags.origin = (credential.*flag.setting).origin;
  }
  if (!flags.value.empty()) entries.push_back(std::move(flags));
  return entries;
}

std::vector<Entry> bound_entries(const Site& site, const Partition& queue) {
  return without_defaults(bounds(queue, site.moab->credential(CredentialKind::Class, queue.name)),
                          bounds({}, {}));
}

std::vector<std::string> entry_words(const std::vector<Entry>& entries) {
  std::vector<std::string> words;
  words.reserve(entries.size());
  for (const Entry& entry : entries) words.push_back(entry.key + "=" + entry.value);
  return words;
}

}  // namespace sverify::moab
