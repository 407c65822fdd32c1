#include "formats/edit.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <tuple>

#include "formats/accounting/forms.h"
#include "formats/conf/conf_editor.h"
#include "formats/conf/conf_writer.h"
#include "formats/conf/problems.h"
#include "formats/conf/site_builder.h"
#include "formats/dialect.h"
#include "formats/patch.h"
#include "formats/site_sources.h"
#include "formats/strings.h"

namespace sverify {
namespace {

namespace fs = std::filesystem;

// Holds the commands of a site that has no list of its own to add them to.
constexpr const char* kLooseCommands = "sacctmgr commands";

bool is_accounting_edit(const Edit& edit) {
  return edit.scope == Edit::Scope::Qos || edit.scope == Edit::Scope::Account ||
         edit.scope == Edit::Scope::User;
}

constexpr std::string_view kShellPunctuation = " '#$&();<>\\`|*?!";

std::string name_word(std::string_view name) {
  const bool is_plain = name.find_first_of(kShellPunctuation) == std::string_view::npos;
  return is_plain ? std::string(name) : fmt::format("'{}'", name);
}

// sacctmgr takes quotes out of a name, so none can hold one.
bool is_quotable_name(const Site& site, const Edit& edit) {
  const auto is_named = [&](const Association& row) {
    return edit.target == row.account || edit.target == row.user ||
           edit.target == row.user + "/" + row.account;
  };
  return edit.target.find_first_of("'\"") == std::string::npos &&
         (site.accounting.find_qos(edit.target) != kNone ||
          std::ranges::any_of(site.accounting.associations, is_named));
}

void check_text(const Site& site, const Edit& edit) {
  const auto is_unsafe = [](char letter) {
    return static_cast<unsigned char>(letter) < ' ' || letter == '"';
  };
  const std::string setting = edit.key + edit.value.value_or("");
  const bool suits_shell =
      !is_accounting_edit(edit) ||
      (name_word(setting) == setting &&
       (name_word(edit.target) == edit.target || is_quotable_name(site, edit)));
  if (suits_shell && std::ranges::none_of(edit.target + setting, is_unsafe)) return;
  throw InputError(
      "", 0,
      fmt::format("the change to {} holds a character that cannot be written there",
                  conf::excerpt(edit.key)),
      "leave out quotes, control characters and, for sacctmgr, the shell's punctuation");
}

// Without the word sacctmgr.
std::string command_for(const Edit& edit, bool is_new) {
  const bool is_list = same_word(edit.key, "Preempt") || same_word(edit.key, "QOS");
  const std::string value = edit.value.value_or(is_list ? "" : "-1");
  const std::string assignment = edit.key + "=" + (value.empty() ? "''" : value);
  if (edit.scope == Edit::Scope::Qos) {
    return fmt::format(fmt::runtime(is_new ? "add qos {} {}" : "modify qos {} set {}"),
                       name_word(edit.target), assignment);
  }
  if (edit.scope == Edit::Scope::Account)
    return fmt::format("modify account {} set {}", name_word(edit.target), assignment);
  const std::vector<std::string_view> names = split(edit.target, '/');
  return fmt::format("modify user {}{} set {}", name_word(names[0]),
                     names.size() > 1 ? fmt::format(" account={}", name_word(names[1])) : "",
                     assignment);
}

// A command after a closing `exit` or `quit` would never run.
void add_command(TextFile& list, const std::string& command) {
  std::size_t end = list.bytes.size();
  for (const std::string_view line : lines_of(list)) {
    const std::string_view text = trim(line.substr(0, line.find('#')));
    if (text.empty()) continue;
    const std::string_view verb = text.substr(0, text.find(' '));
    const bool ends = same_word(verb, "exit") || same_word(verb, "quit");
    end = ends ? static_cast<std::size_t>(line.data() - list.bytes.data()) : list.bytes.size();
  }
  const std::string rest = list.bytes.substr(end);
  list.bytes.erase(end);
  conf::append_line(list, command);
  list.bytes += rest;
}

// The site's files, as they are changed.
class Draft {
 public:
  explicit Draft(const Site& site) : site_(site), sources_(*site.sources) {
    files_.assign(sources_.folder.loaded().begin(), sources_.folder.loaded().end());
    for (const TextFile* file : sources_.accounting) accounting_.push_back(file->name);
    if (sources_.main != nullptr) {
      main_ = sources_.main->name;
      return;
    }
    // A snapshot has no slurm.conf, so one is written from the model.
    std::erase_if(files_, [&](const TextFile& file) { return !is_accounting(file.name); });
    files_.push_back({main_, main_, conf::write_slurm_conf(site)});
  }

  void apply(const Edit& edit) {
    check_text(site_, edit);
    if (!is_accounting_edit(edit)) return conf::edit_conf(edit, main_, site_.release, files_);
    const std::string name = lower(edit.target);
    const QosId qos = site_.accounting.find_qos(name);
    const bool first = edit.scope == Edit::Scope::Qos &&
                       std::find(touched_.begin(), touched_.end(), name) == touched_.end();
    const bool unseen = first && qos != kNone && !site_.accounting.qos[qos].defined;
    if (first) touched_.push_back(name);

    const std::string command = command_for(edit, first && qos == kNone);
    TextFile& list = command_list();
    const std::string prefix = calls_sacctmgr(list) ? "sacctmgr -i " : "";
    if (unseen && name != "normal") add_command(list, prefix + "add qos " + name_word(name));
    add_command(list, prefix + command);
    commands_.push_back("sacctmgr " + command);
  }

  EditedSite finish() {
    EditedSite edited{.patch = patch(), .commands = commands_};
    auto sources = std::make_shared<SiteSources>(sources_.folder.path(), std::move(files_));
    sources->main = sources->folder.find(main_);
    for (const std::string& name : accounting_)
      sources->accounting.push_back(sources->folder.find(name));
    sources->chosen_release = sources_.chosen_release;
    sources->kept_release = site_.release;
    sources->written_from_model = from_model();
    edited.site = conf::build_site(sources);
    refuse_new_stops(edited.site);
    keep_what_text_cannot_say(edited.site);
    return edited;
  }

 private:
  bool from_model() const { return sources_.main == nullptr || sources_.written_from_model; }

  bool is_accounting(const std::string& name) const {
    return std::find(accounting_.begin(), accounting_.end(), name) != accounting_.end();
  }

  static bool is_outside(const std::string& name) {
    return name.starts_with('/') || name.starts_with("../");
  }

  static bool calls_sacctmgr(const TextFile& list) {
    const std::vector<std::string_view> lines = lines_of(list);
    return std::any_of(lines.begin(), lines.end(), [](std::string_view line) {
      return line.substr(0, line.find('#')).find("sacctmgr ") != std::string_view::npos;
    });
  }

  // Commands run in the order of their files, so only the last list can take more.
  TextFile& command_list() {
    for (auto name = accounting_.rbegin(); name != accounting_.rend(); ++name) {
      TextFile& file = *std::find_if(files_.begin(), files_.end(),
                                     [&](const TextFile& other) { return other.name == *name; });
      const auto lines = lines_of(file);
      if (!accounting::has_commands(lines)) continue;
      if (is_outside(*name) || accounting::has_table(lines) || accounting::is_dump(lines)) break;
      return file;
    }
    accounting_.emplace_back(kLooseCommands);
    return files_.emplace_back(TextFile{kLooseCommands, kLooseCommands, ""});
  }

  std::string patch() const {
    // `patch` follows no symbolic link and leaves no folder, so it starts above all the real files.
    std::error_code error;
    const fs::path folder =
        fs::weakly_canonical(fs::absolute(fs::path(sources_.folder.path()) / ".", error), error);
    fs::path start = folder;
    std::vector<std::tuple<fs::path, std::string_view, std::string_view>> changed;
    for (const TextFile& before : sources_.folder.loaded()) {
      if (before.name == kLooseCommands || (from_model() && !is_accounting(before.name))) continue;
      const auto after = std::find_if(files_.begin(), files_.end(), [&](const TextFile& file) {
        return file.name == before.name;
      });
      if (before.bytes == after->bytes) continue;
      const fs::path real = fs::weakly_canonical(folder / before.name, error);
      changed.emplace_back(error ? folder / before.name : real, before.bytes, after->bytes);
      while (!error && is_outside(real.lexically_relative(start)))
        start = (start / "..").lexically_normal();
    }
    std::string text;
    if (const fs::path up = start.lexically_relative(folder); up.string().starts_with(".."))
      text = fmt::format("This changes a file outside the site's folder: use patch -p1 -d {}\n",
                         up.string());
    for (const auto& [path, before, after] : changed)
      text += unified_diff(path.lexically_relative(start), before, after);
    return text;
  }

  void refuse_new_stops(const Site& edited) const {
    const auto gist = [](const Diagnostic& entry) {
      return entry.problem.substr(0, entry.problem.rfind(" ("));
    };
    std::vector<Diagnostic> stops;
    for (Diagnostic warning : edited.warnings) {
      const auto is_same = [&](const Diagnostic& old) { return gist(old) == gist(warning); };
      if (!warning.stops_slurmctld ||
          std::any_of(site_.warnings.begin(), site_.warnings.end(), is_same))
        continue;
      warning.level = Diagnostic::Level::Error;
      stops.push_back(std::move(warning));
    }
    if (!stops.empty()) throw InputError(std::move(stops));
  }

  // A command about one QOS does not make the rest of the accounting known.
  void keep_what_text_cannot_say(Site& edited) const {
    edited.release_reason = site_.release_reason;
    std::erase(edited.files, kLooseCommands);
    edited.accounting.qos_known = site_.accounting.qos_known;
    for (const Qos& qos : site_.accounting.qos) {
      const QosId id = edited.accounting.find_qos(qos.name);
      if (id != kNone && !qos.defined && !site_.accounting.qos_known)
        edited.accounting.qos[id].defined = false;
    }
    if (!from_model()) return;
    edited.files = site_.files;
    edited.not_modelled = site_.not_modelled;
    edited.reservations = site_.reservations;
  }

  const Site& site_;
  const SiteSources& sources_;
  std::string main_ = "slurm.conf";
  std::vector<TextFile> files_;
  NameList accounting_;
  NameList touched_;  // QOS
  std::vector<std::string> commands_;
};

}  // namespace

EditedSite slurm::edit_files(const Site& site, const std::vector<Edit>& edits) {
  Draft draft(site);
  for (const Edit& edit : edits) draft.apply(edit);
  return draft.finish();
}

}  // namespace sverify
