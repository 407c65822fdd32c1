#include "formats/conf/keys.h"

#include <fmt/core.h>

#include <array>
#include <unordered_map>

#include "formats/strings.h"

namespace sverify::conf {
namespace {

// In the order of Scope.
constexpr std::array<std::string_view, 12> kScopeNames = {
    "slurm.conf",          "NodeName",          "PartitionName", "NodeSet",
    "DownNodes",           "FrontendName",      "PowerAction",   "gres.conf",
    "SchedulerParameters", "PreemptParameters", "PriorityFlags", "SelectTypeParameters"};

using Index = std::array<std::unordered_map<std::string, const Key*>, kScopeNames.size()>;

Index make_index() {
  Index index;
  for (const Key& key : all_keys()) index[static_cast<int>(key.scope)][lower(key.name)] = &key;
  return index;
}

std::string releases_of(const Key& key) {
  std::string text = key.first > 0 ? "from " + to_string(Release{key.first}) : "";
  if (key.last == kCurrent) return text;
  text += fmt::format("{}until {}", text.empty() ? "" : " ", to_string(Release{key.last}));
  if (key.tolerated_until == kCurrent) return text + ", then ignored";
  if (key.tolerated_until == key.last) return text;
  return text + ", ignored until " + to_string(Release{key.tolerated_until});
}

std::string section(Scope scope) {
  std::string rows;
  std::string without_effect;
  for (const Key& key : all_keys()) {
    if (key.scope != scope) continue;
    const std::string releases = releases_of(key);
    if (key.use == Use::NoEffect) {
      without_effect += fmt::format("{}`{}`{}", without_effect.empty() ? "" : ",\n", key.name,
                                    releases.empty() ? "" : " (" + releases + ")");
    } else {
      rows +=
          fmt::format("| `{}` | {} | {} | {} | {} |\n", key.name,
                      key.use == Use::Modelled ? "yes" : "no", key.fallback, releases, key.note);
    }
  }
  std::string text = fmt::format("\n## {}\n", scope_name(scope));
  if (!rows.empty()) {
    text += "\n| Key | Modelled | Default | Releases | Note |\n|---|---|---|---|---|\n" + rows;
  }
  if (!without_effect.empty()) text += "\nNo effect on scheduling:\n" + without_effect + ".\n";
  return text;
}

}  // namespace

const Key* find_key(Scope scope, std::string_view name) {
  static const Index index = make_index();
  const auto& keys = index[static_cast<int>(scope)];
  const auto found = keys.find(lower(name));
  return found == keys.end() ? nullptr : found->second;
}

std::vector<std::string_view> key_names(Scope scope) {
  std::vector<std::string_view> names;
  for (const Key& key : all_keys()) {
    if (key.scope == scope) names.push_back(key.name);
  }
  return names;
}

Scope scope_opened_by(std::string_view key) {
  for (std::size_t index = 0; index < kScopeNames.size(); ++index) {
    const auto scope = static_cast<Scope>(index);
    if (scope != Scope::GresConf && same_word(kScopeNames[index], key)) return scope;
  }
  return Scope::Global;
}

std::string_view scope_name(Scope scope) { return kScopeNames[static_cast<int>(scope)]; }

std::string key_reference() {
  std::string text =
      "# Slurm keys\n\n"
      "Every key and option that sverify knows. One that is not modelled can change who starts\n"
      "when: where a site sets it to anything but its default, reports list it with its file and\n"
      "line. An empty Releases cell means all from 17.11 on. [inputs.md](inputs.md) describes the\n"
      "syntax.\n\n"
      "This page is generated from `formats/conf/key_table.cpp`. After a change there, run\n"
      "`SVERIFY_UPDATE_DOCS=1 build/tests/test_formats '[keys]'`.\n";
  for (std::size_t index = 0; index < kScopeNames.size(); ++index) {
    text += section(static_cast<Scope>(index));
  }
  return text;
}

}  // namespace sverify::conf
