#include "formats/live/usage.h"

#include <fmt/core.h>

#include <charconv>
#include <unordered_map>

#include "formats/accounting/keys.h"
#include "formats/live/records.h"
#include "formats/strings.h"
#include "formats/trace/flag_values.h"
#include "model/gres.h"

namespace sverify::live {
namespace {

std::vector<std::string> state_words(std::string_view state) {
  std::vector<std::string> words;
  for (const std::string_view part : split(state, '+'))
    words.emplace_back(before(part, "*~#!%$@^-"));
  if (holds(state, "*")) words.emplace_back("NOT_RESPONDING");
  return words;
}

// GRS-1. Where there are GPUs, it is their use that counts.
bool tracks_devices(const NodeClass& node, std::string_view configured) {
  const bool has_gpus = node.gres_count("gpu") > 0;
  return std::ranges::all_of(node.gres, [&](const Gres& gres) {
    return gres.no_consume || (has_gpus && gres.name != "gpu") ||
           holds(configured, "gres/" + gres.name);
  });
}

// Before 23.11, GresUsed counts the GPUs that are shared in place of their parts, so those count as
// full. GPUs with no type and no Cores= have no indices, and Slurm gives them out though shared.
void read_shared_gpus(std::string_view used, const NodeClass& shape, LiveNode& node) {
  node.shared_gpus = shared_gpus_in(used);
  while (!node.shared_gpus.empty() && !used.empty()) {
    const std::string_view item = take_item(used);
    const std::string name(before(item, ":"));
    if (name == "gpu") node.keeps_shared_gpus = holds(item, "(IDX:");
    if (!shares_a_gpu(name) || !holds(item, "(IDX:") || holds(item, "N/A")) continue;
    std::erase_if(node.gres, [&](const GresRequest& entry) { return entry.name == name; });
    const Count each = shape.gres_count(name) / std::max<Count>(shape.gres_count("gpu"), 1);
    node.gres.push_back({name, "", each * std::ssize(node.shared_gpus)});
  }
}

// A reservation of cores lists them as `NodeName=n1 CoreIDs=0-3`.
void read_parts(const Record& record, const Site& site, LiveReservation& live) {
  NodeId node = kNone;
  for (const Word& word : record.words) {
    if (word.key == "NodeName") node = site.find_node(std::string(word.value));
    if (word.key != "CoreIDs") continue;
    live.parts_unknown |= node == kNone;
    const Count cores = count_of_ranges(word.value);
    if (node != kNone && cores > 0 && cores < site.class_of(node).usable_cores())
      live.parts.push_back({node, cores * site.class_of(node).cpus_per_core()});
    node = kNone;
  }
  std::ranges::sort(live.parts, {}, &NodeShare::node);
  const auto twice = std::ranges::unique(live.parts, {}, &NodeShare::node);
  live.parts.erase(twice.begin(), twice.end());
}

LiveNode load_of(const Record& record, const NodeClass& shape) {
  const std::string_view allocated = record["AllocTRES"];
  const std::string_view memory =
      record.has("AllocMem") ? record["AllocMem"] : entry_of(allocated, "mem");
  LiveNode node{.reported = true,
                .state = std::string(record["State"]),
                .flags = state_words(record["State"]),
                .reason = std::string(record["Reason"]),
                .owner = std::string(before(record["Owner"], "(")),
                .cpus = amount_in(record["CPUAlloc"], false).value_or(0),
                .memory = amount_in(memory, true).value_or(0)};
  const bool is_detailed = !record["GresUsed"].empty();
  node.gres = is_detailed ? gres_held(record["GresUsed"]) : gres_in_tres(allocated);
  node.gres_known = is_detailed || node.cpus == 0 ||
                    tracks_devices(shape, record.has("AllocTRES") ? record["CfgTRES"] : "");
  read_shared_gpus(record["GresUsed"], shape, node);
  type_as_on(shape, node.gres);
  node.withholds_cores = !record.has("CoreSpecCount") || record.has("CPUSpecList");
  return node;
}

// By the header's separators, or by the row of dashes below it (SHO-1).
std::vector<std::string_view> cells_of(std::string_view line, std::string_view dashes) {
  if (dashes.empty()) return split(line, '|');
  std::vector<std::string_view> cells;
  std::string_view rest = dashes;
  for (Word span; !(span = take_word(rest)).text.empty();) {
    const auto start = static_cast<std::size_t>(span.text.data() - dashes.data());
    cells.push_back(line.substr(std::min(start, line.size()), span.text.size()));
  }
  return cells;
}

class LimitReader {
 public:
  explicit LimitReader(std::vector<LimitUse>& uses) : uses_(uses) {}

  void read(std::string_view line) {
    while (!line.empty()) {
      Word word = take_word(line);
      if (word.key == "Comment") return;
      // With -o, a user's limits are name={...}.
      if (word.value.starts_with('{')) {
        name_holder(word.key);
        std::string_view inside = word.value.substr(1);
        word = take_word(inside);
      }
      read_word(word);
    }
  }

 private:
  void read_word(const Word& word) {
    if (word.key == "UserName")
      names_[before(after(word.value, '('), ")")] = before(word.value, "(");
    if (word.key == "ClusterName") {
      holder_ = {};
      member_ = nullptr;
    } else if (word.key == "QOS") {
      holder_ = {.qos = lower(before(word.value, "("))};
      member_ = nullptr;
    } else if (word.key == "Account") {
      holder_.account = lower(word.value);
    } else if (word.key == "UserName") {
      holder_.user = lower(before(word.value, "("));
    } else if (word.key == "Partition") {
      holder_.partition = word.value;
    } else if (word.text == "Account" || word.text == "User") {
      member_ = word.text == "User" ? &LimitUse::user : &LimitUse::account;
    } else if (word.key.empty()) {
      if (word.text != "Limits" && !word.text.empty()) name_holder(word.text);
    } else if (word.key.starts_with("Grp") || word.key.starts_with("Max")) {
      add_uses(word);
    }
  }

  // Before 23.02 a QOS lists its users by number.
  void name_holder(std::string_view text) {
    if (member_ == nullptr) return;
    const auto found = names_.find(text);
    holder_.account = holder_.user = "";
    const bool is_number = member_ == &LimitUse::user && found != names_.end();
    holder_.*member_ = lower(is_number ? found->second : before(text, "("));
  }

  // "8(2)", or "cpu=N(4),gres/gpu=8(2)"
  void add_uses(const Word& word) {
    for (std::string_view list = word.value; !list.empty();) {
      const std::string_view item = take_item(list);
      const std::size_t equals = item.find('=');
      const std::string_view figures = item.substr(equals + 1);
      const std::optional<Count> limit = number_in(before(figures, "("));
      const std::optional<Count> used = number_in(before(after(figures, '('), ".)"));
      if (!limit || !used) continue;
      const accounting::Key* key = accounting::find_key(
          word.key, holder_.qos.empty() ? accounting::kOfAssociation : accounting::kOfQos);
      if (key == nullptr || key->meaning != accounting::Meaning::Limit) return;
      LimitUse& use = uses_.emplace_back(holder_);
      use.kind = key->kind;
      use.tres = equals == std::string_view::npos ? std::string_view() : item.substr(0, equals);
      use.limit = *limit;
      use.used = *used;
    }
  }

  std::vector<LimitUse>& uses_;
  LimitUse holder_;
  std::string LimitUse::*member_ = nullptr;  // what the names in this part of a QOS are
  std::unordered_map<std::string_view, std::string_view> names_;  // by user id
};

}  // namespace

bool read_node_load(const TextFile& file, const Site& site, LiveState& state) {
  bool added = false;
  bool shows_state = false;
  for_each_record(file, "NodeName", [&](const Record& record) {
    const bool is_shown = record.has("CPUAlloc") || record.has("Arch");
    shows_state = shows_state || (is_shown && record.has("State"));
    for (const char* key : {"CPUAlloc", "CPUTot", "RealMemory", "State"}) {
      if (!is_shown || record.has(key) || (!shows_state && key == std::string_view("State")))
        continue;
      throw InputError(file.path, record.line,
                       fmt::format("the record of node {} has no {}", record.name(), key),
                       "save all that `scontrol show node` prints, with its lines as they are");
    }
    const NodeId id = site.find_node(std::string(record.name()));
    if (id == kNone || !record.has("CPUAlloc")) return;
    LiveNode& known = state.nodes[id];
    if (known.reported && (known.gres_known || !record.has("GresUsed"))) return;
    known = load_of(record, site.class_of(id));
    added = true;
  });
  return added;
}

bool read_license_use(const TextFile& file, LiveState& state) {
  if (!state.licenses.empty()) return false;
  for_each_record(file, "LicenseName", [&](const Record& record) {
    const auto count = [&](const char* key) { return amount_in(record[key], false).value_or(0); };
    state.licenses.push_back(
        {std::string(record.name()), count("Total"), count("Used"), count("Reserved")});
  });
  return !state.licenses.empty();
}

void read_reservations(const TextFile& file, Seconds zero, Site& site, LiveState& state) {
  for_each_record(file, "ReservationName", [&](const Record& record) {
    const std::string name(record.name());
    const Seconds start = moment_in(record["StartTime"]);
    if (start == kNever || std::ranges::count(state.reservations, name, &LiveReservation::name) > 0)
      return;
    LiveReservation& live = state.reservations.emplace_back(LiveReservation{name});
    read_parts(record, site, live);
    live.groups = trace::names_in(record["Groups"]);
    try {
      if (!record["Licenses"].empty()) live.licenses = trace::licenses_in(record["Licenses"]);
    } catch (const trace::BadValue&) {
      live.licenses.clear();  // the site lists them as not modelled
    }
    if (live.licenses.empty() || !record["Nodes"].empty()) return;
    const Seconds end = moment_in(record["EndTime"]);
    site.reservations.push_back({.name = name,
                                 .start = start - zero,
                                 .end = end == kNever ? kNever : end - zero,
                                 .users = trace::names_in(record["Users"]),
                                 .accounts = trace::names_in(lower(record["Accounts"])),
                                 .flags = {"ANY_NODES"}});
  });
}

bool read_fair_shares(const TextFile& file, LiveState& state) {
  if (!state.fair_shares.empty() || !holds(file.bytes, "NormShares")) return false;
  std::string_view header;
  std::string_view dashes;
  std::vector<std::string_view> titles;
  for (const std::string_view line : lines_of(file)) {
    if (holds(line, "NormShares")) header = line;
    if (line.starts_with("--")) dashes = line;
    if (line == header || line == dashes) {
      titles = cells_of(header, dashes);
      continue;
    }
    const std::vector<std::string_view> cells = cells_of(line, dashes);
    const auto cell = [&](std::string_view title) {
      const auto at =
          static_cast<std::size_t>(std::ranges::find(titles, title, trim) - titles.begin());
      return at < std::min(cells.size(), titles.size()) ? trim(cells[at]) : std::string_view();
    };
    const std::string_view text = cell("FairShare");
    double factor = -1;
    std::from_chars(text.data(), text.data() + text.size(), factor);
    if (cell("User").empty() || !(factor >= 0 && factor <= 1)) continue;
    state.fair_shares.push_back(
        {lower(cell("Account")), lower(cell("User")), std::string(cell("Partition")), factor});
  }
  return !state.fair_shares.empty();
}

bool read_limit_use(const TextFile& file, LiveState& state) {
  if (!state.limit_uses.empty() || !holds(file.bytes, " Records")) return false;
  LimitReader reader(state.limit_uses);
  for (const std::string_view line : lines_of(file)) reader.read(line);
  return !state.limit_uses.empty();
}

}  // namespace sverify::live
