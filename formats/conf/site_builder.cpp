#include "formats/conf/site_builder.h"

#include <algorithm>
#include <unordered_set>

#include "formats/accounting_reader.h"
#include "formats/conf/case_files.h"
#include "formats/conf/globals.h"
#include "formats/conf/nodes.h"
#include "formats/conf/not_modelled.h"
#include "formats/conf/partitions.h"
#include "formats/conf/release_choice.h"
#include "formats/conf/snapshot.h"
#include "formats/conf/syntax.h"
#include "formats/conf/values.h"

namespace sverify::conf {
namespace {

bool defines_nodes(const Statement& line) {
  return line.scope == Scope::Node && !line.sets_defaults();
}

// A NodeName line that could not be read, or what may be a misspelt one.
bool may_hide_nodes(const Statement& line) {
  return line.head().known == nullptr && (line.scope == Scope::Node || line.pairs.size() > 1);
}

// GRS-1. Limits match in any letter case but requests do not, so a TRES takes the spelling that a
// job must use: that of the nodes, or of Licenses.
void spell_tres_as_requested(Site& site) {
  const auto adopt = [&](const std::string& name) {
    if (const TresId id = site.find_tres(name); id != kNone) site.tres.value[id] = name;
  };
  for (const License& license : site.licenses) adopt("license/" + license.name);
  for (const NodeClass& node : site.node_classes) {
    for (const Gres& gres : node.gres) {
      if (std::ranges::count(*site.gres_types, gres.name) == 0) continue;
      adopt("gres/" + gres.name);
      if (!gres.type.empty()) adopt("gres/" + gres.name + ":" + gres.type);
    }
  }
  const auto respell = [&](std::vector<TresWeight>& weights) {
    for (TresWeight& weight : weights) {
      if (const TresId id = site.find_tres(weight.tres); id != kNone)
        weight.tres = (*site.tres)[id];
    }
  };
  respell(site.priority.weight_tres.value);
  for (Partition& partition : site.partitions) respell(partition.billing_weights.value);
}

class SiteBuilder {
 public:
  explicit SiteBuilder(const std::shared_ptr<SiteSources>& sources)
      : sources_(*sources), problems_(sources->chosen_release.has_value()) {
    site_.sources = sources;
    site_.folder = sources_.folder.path().empty() ? "." : sources_.folder.path();
    if (sources_.chosen_release) release_ = {*sources_.chosen_release, "as requested"};
    if (sources_.kept_release) release_ = {*sources_.kept_release, ""};
  }

  Site build() {
    if (sources_.main != nullptr) {
      parse_files();
    } else {
      translate_snapshot();
    }
    check_values(sources_.statements, problems_);
    check_values(sources_.gres, problems_);
    ReleaseChoice choice = choose_release(sources_.statements, release_, problems_);
    site_.release = choice.release;
    site_.release_reason = std::move(choice.reason);
    read_cluster();
    list_not_modelled(sources_.statements, site_);
    note_topology();
    site_.warnings = problems_.warnings();
    if (complete_) read_accounting_files();
    problems_.throw_errors();
    spell_tres_as_requested(site_);
    return std::move(site_);
  }

 private:
  void note(const TextFile& file) {
    if (noted_.insert(&file).second) site_.files.push_back(file.name);
  }

  const TextFile* beside(const std::string& name) {
    const TextFile* file = sources_.folder.find(name);
    if (file != nullptr) note(*file);
    return file;
  }

  std::vector<Statement> parse(const TextFile& file, Scope scope) {
    Parsed parsed =
        parse_conf(file, scope, sources_.folder,
                   release_ ? std::optional(release_->release) : std::nullopt, problems_);
    for (const TextFile* read : parsed.files) note(*read);
    complete_ = complete_ && parsed.complete;
    return std::move(parsed.statements);
  }

  void parse_files() {
    if (!release_) release_ = release_in_comment(*sources_.main, problems_);
    sources_.statements = parse(*sources_.main, Scope::Global);
    if (const TextFile* gres = beside("gres.conf")) sources_.gres = parse(*gres, Scope::GresConf);
    if (const TextFile* file = beside("scontrol.txt")) {
      commands_ = read_scontrol_commands(*file, site_, problems_);
    }
    if (!sources_.snapshot.empty()) apply_saved_state();
  }

  // Saved output beside a slurm.conf tells which nodes are down and which are reserved.
  void apply_saved_state() {
    Problems gaps(false);
    Snapshot snapshot = read_snapshot(sources_.snapshot, gaps);
    if (!release_) release_ = snapshot.release;
    commands_ = {.reservations = std::move(snapshot.reservations)};
    zero_ = snapshot.taken;
    for (const Statement& line : snapshot.statements) {
      const Pair* state = line.scope == Scope::Node ? line.find("State") : nullptr;
      if (state != nullptr && state->value == "DOWN")
        commands_.node_updates.push_back({Scope::Global, {line.head(), *state}});
    }
  }

  void translate_snapshot() {
    Snapshot snapshot = read_snapshot(sources_.snapshot, problems_);
    for (const TextFile* file : snapshot.files) note(*file);
    if (!release_) release_ = snapshot.release;
    sources_.statements = std::move(snapshot.statements);
    site_.not_modelled = std::move(snapshot.gaps);
    sources_.unsaved = snapshot.unsaved;
    commands_.reservations = std::move(snapshot.reservations);
    zero_ = snapshot.taken;
    if (const TextFile* gres = beside("gres.conf")) sources_.gres = parse(*gres, Scope::GresConf);
  }

  void read_cluster() {
    const Record globals = global_keys(sources_.statements);
    read_globals(globals, site_, problems_);
    NodeInput input{sources_.statements,
                    sources_.gres,
                    read_partitions(sources_.statements, site_, problems_),
                    {}};

    if (const TextFile* file = beside("groups.txt")) site_.groups = read_groups(*file);
    input.changes = commands_.state_changes();

    // Where lines are lost, every list that names their nodes would be an error too.
    const bool nodes_known = complete_ && any_line(defines_nodes) && !any_line(may_hide_nodes);
    if (!nodes_known) {
      input.partition_nodes.clear();
      input.changes.clear();
    }
    read_nodes(input, site_, problems_);
    if (nodes_known) {
      for (const Statement& pairs : commands_.reservations)
        read_reservation(pairs, zero_, site_, problems_);
    }
    if (complete_) check_required(globals);
  }

  bool any_line(bool (*test)(const Statement&)) const {
    return std::any_of(sources_.statements.begin(), sources_.statements.end(), test);
  }

  // SYN-15
  void check_required(const Record& globals) {
    const TextFile* first = sources_.main != nullptr ? sources_.main : sources_.snapshot.front();
    const std::string& path = first->path;
    const auto& all = sources_.statements;
    const auto partition = std::find_if(all.begin(), all.end(), [](const Statement& line) {
      return line.scope == Scope::Partition;
    });
    if (!any_line(defines_nodes) && !any_line(may_hide_nodes)) {
      const Pair at = partition != all.end() ? partition->head() : Pair{.file = first, .line = 1};
      problems_.error(at, "the site has no nodes: no NodeName line defines any",
                      "add the NodeName lines, or the file that holds them with an Include");
    } else if (site_.partitions.empty()) {
      problems_.add({Diagnostic::Level::Error, path, 1, "the site has no partition",
                     "add a PartitionName line"});
    }
    if (sources_.main == nullptr) return;
    const auto missing = [&](const std::string& key) {
      problems_.add({Diagnostic::Level::Warning, path, 0, "slurmctld does not start without " + key,
                     "set it", true});
    };
    if (globals.find("ClusterName") == nullptr) missing("ClusterName");
    if (globals.strongest({"SlurmctldHost", "ControlMachine"}) == nullptr) missing("SlurmctldHost");
  }

  // From 25.05 this file turns topology on without any key.
  void note_topology() {
    if (sources_.folder.find("topology.yaml") == nullptr) return;
    site_.not_modelled.push_back({{"topology.yaml", 0, "topology.yaml", ""},
                                  std::string(find_key(Scope::Global, "TopologyPlugin")->note)});
  }

  void read_accounting_files() {
    std::vector<TextFile> files;
    for (const TextFile* file : sources_.accounting) {
      note(*file);
      files.push_back(*file);
    }
    std::vector<Diagnostic> found;
    read_accounting(files, site_, found);
    for (Diagnostic& entry : found) {
      if (entry.level == Diagnostic::Level::Error) {
        problems_.add(std::move(entry));
      } else {
        site_.warnings.push_back(std::move(entry));
      }
    }
  }

  SiteSources& sources_;
  Problems problems_;
  Site site_;
  std::optional<ReleaseChoice> release_;
  std::unordered_set<const TextFile*> noted_;
  ScontrolCommands commands_;
  Seconds zero_ = kTimeZero;
  bool complete_ = true;
};

}  // namespace

Site build_site(const std::shared_ptr<SiteSources>& sources) {
  return SiteBuilder(sources).build();
}

}  // namespace sverify::conf
