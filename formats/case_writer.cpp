#include "formats/case_writer.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "formats/accounting_reader.h"
#include "formats/conf/conf_writer.h"
#include "formats/dialect.h"
#include "formats/trace_file.h"

namespace sverify {
namespace {

NameList users_of(const Trace& trace) {
  std::set<std::string> users;
  for (const TraceJob& job : trace.jobs) users.insert(job.user);
  return {users.begin(), users.end()};
}

// A user of the account, or else null.
const Association* member_of(const Accounting& accounting, const std::string& account) {
  const auto& rows = accounting.associations;
  for (const Association& row : rows) {
    if (row.user.empty()) continue;
    for (AssociationId id = row.parent; id != kNone; id = rows[id].parent) {
      if (rows[id].account == account) return &row;
    }
  }
  return nullptr;
}

// Slurm refuses a reservation for a user or an account that the database lacks.
std::string write_case_accounting(const Site& site, const NameList& trace_users) {
  if (!*site.enforce.associations) return write_accounting(site, trace_users);
  const auto& rows = site.accounting.associations;
  const auto bare = [](const std::string& name) {
    return name.substr(name.starts_with('-') ? 1 : 0);
  };
  std::set<std::string> users(trace_users.begin(), trace_users.end());
  std::set<std::string> additions;
  for (const Reservation& reservation : site.reservations) {
    for (const std::string& name : reservation.accounts) {
      if (const Association* member = member_of(site.accounting, bare(name))) {
        users.insert(member->user);
      } else if (bare(name) != "root") {
        additions.insert("add account " + bare(name) + "\n");
      }
    }
    for (const std::string& name : reservation.users) {
      if (bare(name) == "root") continue;
      if (std::any_of(rows.begin(), rows.end(),
                      [&](const auto& row) { return row.user == bare(name); })) {
        users.insert(bare(name));
      } else {
        additions.insert("add user " + bare(name) + " Account=root\n");
      }
    }
  }
  std::string text = write_accounting(site, {users.begin(), users.end()});
  for (const std::string& line : additions) text += line;
  return text;
}

// Where the groups are not known the model admits everyone, so the trace's users join them all.
std::string write_groups(const Site& site, const NameList& users) {
  std::vector<UnixGroup> groups = site.groups;
  if (groups.empty() && !users.empty()) {
    std::set<std::string> named;
    for (const Partition& partition : site.partitions) {
      named.insert(partition.allow_groups->begin(), partition.allow_groups->end());
    }
    for (const std::string& name : named) groups.push_back({name, users});
  }
  std::string text;
  for (const UnixGroup& group : groups) {
    text += conf::value_text(group.name);
    for (const std::string& user : group.users) text += " " + conf::value_text(user);
    text += '\n';
  }
  return text;
}

}  // namespace

std::vector<TextFile> slurm::files_of(const Site& site, const Trace& trace) {
  const auto file = [](const char* name, std::string text) {
    return TextFile{name, name, std::move(text)};
  };
  const NameList users = users_of(trace);
  return {file("slurm.conf", conf::write_slurm_conf(site)),
          file("gres.conf", conf::write_gres_conf(site)),
          file("sacctmgr.txt", write_case_accounting(site, users)),
          file("scontrol.txt", conf::write_scontrol_commands(site)),
          file("groups.txt", write_groups(site, users)),
          file("trace.yaml", write_trace(trace))};
}

std::vector<TextFile> case_files(const Site& site, const Trace& trace) {
  std::vector<TextFile> files = dialect_of(site).case_files(site, trace);
  std::erase_if(files, [](const TextFile& file) { return file.bytes.empty(); });
  return files;
}

void write_case(const std::string& folder, const Site& site, const Trace& trace) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) {
    throw InputError(folder, 0, "cannot make the folder (" + error.message() + ")",
                     "choose a place that you may write to");
  }
  if (std::filesystem::equivalent(folder, site.folder, error)) {
    throw InputError(folder, 0, "a case saved here would replace the site's own files",
                     "choose another folder");
  }
  for (const TextFile& file : dialect_of(site).case_files(site, trace)) {
    const std::filesystem::path path = std::filesystem::path(folder) / file.name;
    if (file.bytes.empty()) {
      std::filesystem::remove(path, error);  // of an earlier case, which would change this one
    } else {
      write_text_file(path, file.bytes);
    }
  }
}

}  // namespace sverify
