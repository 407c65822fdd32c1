#include "formats/live/manifest.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "formats/live/words.h"

namespace sverify::live {
namespace {

constexpr int kFormat = 1;
constexpr const char* kFormatKey = "sverify_snapshot";
// By Unseen::Topic.
constexpr std::string_view kTopics[] = {"configuration", "partitions",  "accounting", "nodes",
                                        "jobs",          "others-jobs", "demand",     "placement",
                                        "reservations",  "licenses",    "fair-share", "moment"};

}  // namespace

bool is_manifest(const TextFile& file) {
  return file.name == kManifestName && holds(file.bytes, kFormatKey);
}

Manifest read_manifest(const TextFile& file) {
  try {
    const auto json = nlohmann::json::parse(file.bytes);
    if (const int format = json.at(kFormatKey); format != kFormat) {
      throw InputError(file.path, 0,
                       fmt::format("the snapshot is in format {}, and this sverify reads format {}",
                                   format, kFormat),
                       "use the sverify that took it");
    }
    Manifest manifest{json.value("taken_by", ""), json.value("anonymized", false), {}};
    for (const auto& entry : json.at("unknown")) {
      const auto* topic = std::ranges::find(kTopics, entry.at("topic").get<std::string>());
      if (topic == std::end(kTopics)) continue;
      manifest.unseen.push_back(
          {static_cast<Unseen::Topic>(topic - kTopics), entry.at("what"), entry.at("why")});
    }
    return manifest;
  } catch (const nlohmann::json::exception& error) {
    throw InputError(file.path, 0, fmt::format("the file is damaged ({})", error.what()),
                     "take the snapshot again");
  }
}

TextFile write_manifest(const Manifest& manifest) {
  nlohmann::ordered_json json = {{kFormatKey, kFormat},
                                 {"taken_by", manifest.taken_by},
                                 {"anonymized", manifest.anonymized},
                                 {"unknown", nlohmann::ordered_json::array()}};
  for (const Unseen& entry : manifest.unseen) {
    json["unknown"].push_back({{"topic", kTopics[static_cast<int>(entry.topic)]},
                               {"what", entry.what},
                               {"why", entry.why}});
  }
  return {kManifestName, kManifestName,
          json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n"};
}

}  // namespace sverify::live
