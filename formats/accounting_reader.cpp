#include "formats/accounting_reader.h"

#include <fmt/core.h>

#include "formats/accounting/conflicts.h"
#include "formats/accounting/database.h"
#include "formats/accounting/forms.h"
#include "formats/strings.h"
#include "model/access.h"

namespace sverify {
namespace accounting {
namespace {

bool is_blank(const Lines& lines) {
  return std::all_of(lines.begin(), lines.end(), [](std::string_view line) {
    return trim(line).empty() || trim(line).starts_with('#');
  });
}

std::string folder_of(const std::string& path) {
  return path.substr(0, path.find_last_of('/') + 1);
}

bool adds_association(const Command& command) {
  return command.verb == Command::Verb::Add &&
         (command.entity == Entity::Account || command.entity == Entity::User);
}

class Reader {
 public:
  Reader(const std::vector<TextFile>& files, Site& site, std::vector<Diagnostic>& diagnostics)
      : files_(files), site_(site), problems_(diagnostics), database_(site, problems_) {}

  void read() {
    for (const TextFile& file : files_) parse(file);
    choose_cluster();
    std::stable_sort(listings_.begin(), listings_.end(),
                     [](const Listing& a, const Listing& b) { return a.form < b.form; });
    for (const Listing& listing : listings_) check_size(listing);
    for (const Listing& listing : listings_) merge(database_, listing);
    warn_of_conflicts(listings_, problems_);
    drop_inherited_values(database_);
    run_commands();
    finish(database_, site_);
    index_users(site_.accounting);
  }

 private:
  void parse(const TextFile& file) {
    problems_.count_input(file);
    Lines lines = lines_of(file);
    if (is_json(file, lines)) return add(read_json(file, lines, problems_));
    if (is_manager_state(lines))
      return listings_.push_back(read_manager_state(file, lines, problems_));
    const bool had_dump = is_dump(lines);
    if (had_dump) listings_.push_back(take_dump(file, lines, problems_));
    const bool had_table = has_table(lines);
    if (had_table) add(take_tables(file, lines, problems_));
    if (has_commands(lines)) {
      for (Command& command : read_commands(file, lines, problems_)) {
        if (command.verb == Command::Verb::Load) parse_loaded(command);
        commands_.push_back(std::move(command));
      }
    } else if (!had_table && !had_dump && !is_blank(lines)) {
      problems_.error(
          {&file, 1}, "this is not accounting data in a form that sverify knows",
          "give sacctmgr commands, a dump, or what `sacctmgr -P show` prints, with its header");
    }
  }

  // Before any entry is made, since entries cost far more than rows.
  void check_size(const Listing& listing) const {
    std::size_t count = 0;
    for (const Record& record : listing.records) {
      const bool is_ours = record.cluster.empty() || may_be(record.cluster, database_.cluster);
      if (record.entity == Entity::Qos || !is_ours || ++count <= kMaxAssociations) continue;
      Problems::refuse(record.at,
                       fmt::format("there are more than {} associations", kMaxAssociations),
                       "give the data of one cluster");
    }
  }

  void add(std::vector<Listing> listings) {
    for (Listing& listing : listings) listings_.push_back(std::move(listing));
  }

  // `load FILE` looks beside the list, as an Include does in a configuration repository.
  void parse_loaded(const Command& command) {
    std::string name;
    for (const Field& field : command.where) {
      if (same_word(field.key, "file") || (field.key.empty() && !is_clean(field)))
        name = field.value;
    }
    if (name.starts_with('/')) name.erase(0, folder_of(name).size());
    const TextFile* file = find_loaded(command, name);
    if (file == nullptr) return;
    Lines lines = lines_of(*file);
    problems_.spend(file->bytes.size() / 16, command.at);
    if (is_dump(lines))
      loaded_[commands_.size()] = take_dump(*file, lines, problems_);
    else
      problems_.error(command.at, fmt::format("{} is not a dump", file->name),
                      "load what `sacctmgr dump` writes");
  }

  const TextFile* find_loaded(const Command& command, const std::string& relative) {
    const std::string name = folder_of(command.at.file->name) + relative;
    for (const TextFile& file : files_) {
      if (file.name == name) return &file;
    }
    if (const auto found = opened_.find(name); found != opened_.end()) return &found->second;
    try {
      TextFile file = read_text_file(folder_of(command.at.file->path) + relative);
      file.name = name;
      problems_.count_input(file);
      if (std::find(site_.files.begin(), site_.files.end(), name) == site_.files.end())
        site_.files.push_back(name);
      return &(opened_[name] = std::move(file));
    } catch (const InputError& error) {
      problems_.error(command.at,
                      fmt::format("cannot load '{}': {}", excerpt(relative),
                                  error.diagnostics().front().problem),
                      "put the dump beside this file");
      return nullptr;
    }
  }

  static bool is_clean(const Field& field) {
    return field.key.empty() && same_word(field.value, "clean");
  }

  // ACC-2
  void choose_cluster() {
    std::map<std::string, const Place*> named;
    const auto add_listing = [&](const Listing& listing) {
      for (const Record& record : listing.records) {
        if (!record.cluster.empty()) named.try_emplace(record.cluster, &record.at);
      }
    };
    for (const Listing& listing : listings_) add_listing(listing);
    for (const auto& [index, listing] : loaded_) add_listing(listing);
    // Where what is added names no cluster, a change that names one does not speak for the rest.
    const bool adds_here =
        !site_.cluster_name.empty() &&
        std::any_of(commands_.begin(), commands_.end(), [](const Command& command) {
          return adds_association(command) && clusters_named(command).empty();
        });
    for (const Command& command : commands_) {
      if (adds_here && command.verb != Command::Verb::Add) continue;
      for (const std::string& name : clusters_named(command)) named.try_emplace(name, &command.at);
    }
    database_.cluster = lower(site_.cluster_name);
    // A cut name is no other cluster than the one that it starts.
    for (auto name = named.begin(); name != named.end();) {
      const auto next = named.upper_bound(name->first);
      const bool repeats = next != named.end() && may_be(name->first, next->first);
      name = repeats ? named.erase(name) : next;
    }
    const auto is_ours = [&](const auto& entry) { return may_be(entry.first, database_.cluster); };
    if (named.empty()) return warn_of_other_clusters();
    if (std::any_of(named.begin(), named.end(), is_ours)) return;
    const auto& [first, at] = *named.begin();
    if (named.size() > 1) {
      problems_.error(*at,
                      fmt::format("the data is of several clusters, such as {} and {}, and none is "
                                  "the site's ClusterName",
                                  excerpt(first), excerpt(std::next(named.begin())->first)),
                      "export one cluster's, or give its slurm.conf");
    } else if (!site_.cluster_name.empty()) {
      problems_.warning(*at,
                        fmt::format("the data is of cluster {}, and is taken to be that of {}",
                                    excerpt(first), site_.cluster_name),
                        "check that it belongs to this site");
    }
    database_.cluster = first;
  }

  void warn_of_other_clusters() {
    for (const Command& command : commands_) {
      const NameList clusters = clusters_named(command);
      if (database_.is_ours(clusters)) continue;
      problems_.warning(command.at,
                        fmt::format("commands for cluster {} are left out, since this is {}",
                                    excerpt(clusters.front()), site_.cluster_name),
                        "check the name");
    }
  }

  // Commands change what the listings show, or else a new database (CMD-3).
  void run_commands() {
    if (commands_.empty()) return;
    const auto any = [&](auto test) {
      return std::any_of(commands_.begin(), commands_.end(), test);
    };
    if (listings_.empty() || (!database_.qos_known && any([](const Command& command) {
          return command.entity == Entity::Qos;
        }))) {
      database_.qos_known = true;
      database_.qos.front().qos.defined = true;
      database_.qos.front().settled = ~Slots{0};
    }
    if (!database_.associations_known && any(adds_association)) {
      database_.associations_known = true;
      database_.entry("root", "root", "", {});
      database_.default_accounts.emplace("root", "root");
    }
    for (std::size_t index = 0; index < commands_.size(); ++index) {
      const Command& command = commands_[index];
      if (command.verb != Command::Verb::Load)
        run(database_, command);
      else if (loaded_.contains(index))
        load(database_, loaded_[index],
             std::any_of(command.where.begin(), command.where.end(), is_clean));
    }
  }

  const std::vector<TextFile>& files_;
  Site& site_;
  Problems problems_;
  Database database_;
  std::vector<Listing> listings_;
  std::vector<Command> commands_;
  std::map<std::size_t, Listing> loaded_;  // by the index of the command that loads it
  std::map<std::string, TextFile> opened_;
};

}  // namespace
}  // namespace accounting

bool is_accounting(const TextFile& file) {
  using namespace accounting;
  const Lines lines = lines_of(file);
  return is_json(file, lines) || is_manager_state(lines) || has_table(lines) || is_dump(lines) ||
         has_commands(lines);
}

void read_accounting(const std::vector<TextFile>& files, Site& site,
                     std::vector<Diagnostic>& diagnostics) {
  try {
    accounting::Reader(files, site, diagnostics).read();
  } catch (const InputError& error) {
    diagnostics.insert(diagnostics.end(), error.diagnostics().begin(), error.diagnostics().end());
    site.accounting = {};
  }
}

}  // namespace sverify
