#include "formats/edit.h"

#include <fmt/core.h>

#include <algorithm>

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

// Holds the commands of a site that has no list of its own to add them to.
constexpr const char* kLooseCommands = "sacctmgr commands";

bool is_accounting_edit(const Edit& edit) {
  return edit.scope == Edit::Scope::Qos || edit.scope == Edit::Scope::Account ||
         edit.scope == Edit::Scope::User;
}

void check_text(const Edit& edit) {
  const std::string text = edit.target + edit.key + edit.value.value_or("");
  const auto is_unsafe = [&](char letter) {
    const bool in_shell =
        std::string_view(" '#$&();<>\\`|*?!").find(letter) != std::string_view::npos;
    return static_cast<unsigned char>(letter) < ' ' || letter == '"' ||
           (is_accounting_edit(edit) && in_shell);
  };
  if (std::none_of(text.begin(), text.end(), is_unsafe)) return;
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
    return fmt::format(fmt::runtime(is_new ? "add qos {} {}" : "modify qos {} set {}"), edit.target,
                       assignment);
  }
  if (edit.scope == Edit::Scope::Account)
    return fmt::format("modify account {} set {}", edit.target, assignment);
  const std::vector<std::string_view> names = split(edit.target, '/');
  return fmt::format("modify user {}{} set {}", names[0],
                     names.size() > 1 ? fmt::format(" account={}", names[1]) : "", assignment);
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
    check_text(edit);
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
    if (unseen && name != "normal") conf::append_line(list, prefix + "add qos " + name);
    conf::append_line(list, prefix + command);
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
    std::string text;
    for (const TextFile& before : sources_.folder.loaded()) {
      if (before.name == kLooseCommands || (from_model() && !is_accounting(before.name))) continue;
      const auto after = std::find_if(files_.begin(), files_.end(), [&](const TextFile& file) {
        return file.name == before.name;
      });
      text += unified_diff(before.name, before.bytes, after->bytes);
    }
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
