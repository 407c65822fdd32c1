// Edits change only the characters that they are about.
#include <fmt/core.h>

#include "formats/conf/conf_editor.h"
#include "formats/dialect.h"
#include "formats/moab/keys.h"
#include "formats/moab/qmgr.h"
#include "formats/moab/site_builder.h"
#include "formats/patch.h"

namespace sverify::moab {
namespace {

using conf::excerpt;

[[noreturn]] void refuse(const std::string& name, const std::vector<std::string>& known) {
  throw InputError("", 0, excerpt(name) + " is not a setting of Moab's that is modelled",
                   conf::suggest(name, {known.begin(), known.end()}, "see docs/moab.md"));
}

// "GROUPCFG[lab]" gives GROUPCFG and lab.
std::pair<std::string, std::string> name_and_index(const std::string& text) {
  const std::size_t open = text.find('[');
  if (open == std::string::npos || !text.ends_with(']')) return {upper(text), ""};
  return {upper(text.substr(0, open)), text.substr(open + 1, text.size() - open - 2)};
}

bool is_queue_attribute(const std::string& key) {
  return key.starts_with("resources_") || key == "max_running" || key == "max_user_run" ||
         key == "enabled" || key == "started";
}

class Draft {
 public:
  explicit Draft(const Site& site) : site_(site), folder_(site.sources->folder) {
    for (const TextFile& file : folder_.loaded()) {
      if (std::ranges::count(site.files, file.name) > 0) files_.push_back(file);
    }
  }

  void apply(Edit edit) {
    const std::string text = edit.target + edit.key + edit.value.value_or("");
    if (std::ranges::any_of(text, [](unsigned char letter) { return letter < ' '; }) ||
        text.find_first_of("#\\\"'") != std::string::npos) {
      throw InputError("", 0, "the change to " + excerpt(edit.key) + " cannot be written",
                       "leave out quotes, #, \\ and control characters");
    }
    if (edit.scope == Edit::Scope::Partition && is_queue_attribute(edit.key))
      return edit_queue(edit);
    if (edit.scope == Edit::Scope::Partition) {
      edit.target = "CLASSCFG[" + edit.target + "]";
    } else if (edit.scope != Edit::Scope::Global) {
      refuse(edit.key, {});
    }
    edit.target.empty() ? edit_key(edit) : edit_attribute(edit);
  }

  EditedSite finish() {
    EditedSite edited{.commands = commands_};
    for (const TextFile& before : folder_.loaded()) {
      if (std::ranges::count(site_.files, before.name) > 0)
        edited.patch += unified_diff(before.name, before.bytes, file(before.name).bytes);
    }
    edited.site = build_site(sources(), site_.moab->is_maui);
    return edited;
  }

 private:
  std::shared_ptr<SiteSources> sources() const {
    auto made = std::make_shared<SiteSources>(folder_.path(), files_);
    made->main = made->folder.find(site_.files.front());
    return made;
  }

  TextFile& file(const std::string& name) {
    return *std::ranges::find(files_, name, &TextFile::name);
  }

  // Last first, so that changing one leaves the places of the rest as they are.
  std::vector<Line> lines_named(const std::string& name, const std::string& index) {
    parsed_ = sources();
    conf::Problems problems(false);
    std::vector<Line> lines = parse_configuration(*parsed_->main, parsed_->folder, problems).lines;
    const auto plain = [&](const std::string& text) {
      return !kind_configured_by(name) && (text == "0" || text == "DEFAULT") ? "" : text;
    };
    const auto index_of = [&](const Line& line) {
      const std::optional<CredentialKind> kind = kind_configured_by(name);
      const bool is_name =
          kind && site_.moab->credential(*kind, line.written_index).name == line.written_index;
      return is_name ? line.written_index : line.index;
    };
    std::erase_if(lines, [&](const Line& line) {
      return usual_name(line.name) != name || plain(index_of(line)) != plain(index);
    });
    std::ranges::reverse(lines);
    return lines;
  }

  void replace(const Pair& at, std::size_t begin, std::size_t end, const std::string& text) {
    file(at.file->name).bytes.replace(begin, end - begin, text);
  }

  // A comment on the line stays.
  void remove_line(const Pair& line) {
    const std::string& bytes = line.file->bytes;
    const std::size_t next = std::min(bytes.find_first_not_of(" \t\r", line.end), bytes.size());
    replace(line, line.begin, next < bytes.size() && bytes[next] == '\n' ? next + 1 : next, "");
  }

  // After a line that ends in a backslash, the new one would be its continuation.
  void append(const std::string& start, const std::string& rest) {
    TextFile& main = file(site_.files.front());
    if (const std::size_t last = main.bytes.find_last_not_of(" \t\r\n");
        last != std::string::npos && main.bytes[last] == '\\')
      main.bytes.erase(last, 1);
    conf::append_line(main, fmt::format("{:<23} {}", start, rest));
  }

  void edit_key(const Edit& edit) {
    const auto [written, index] = name_and_index(edit.key);
    const std::string name = usual_name(written);
    const std::vector<std::string> known = key_names();
    if (std::ranges::count(known, name) == 0) refuse(edit.key, known);
    const std::vector<Line> lines = lines_named(name, index);
    if (!edit.value) {
      for (const Line& line : lines) remove_line(line.whole);
    } else if (lines.empty()) {
      append(index.empty() ? name : name + "[" + index + "]", *edit.value);
    } else {
      const Pair& last = lines.front().whole;
      replace(last, last.value_begin, last.end, *edit.value);
    }
  }

  void edit_attribute(const Edit& edit) {
    const auto [name, index] = name_and_index(edit.target);
    const std::optional<CredentialKind> kind = kind_configured_by(name);
    if (!kind) refuse(edit.target, {});
    const std::string key = usual_name(upper(edit.key));
    const std::vector<std::string> known = attribute_names(*kind);
    if (std::ranges::count(known, key) == 0) refuse(edit.key, known);
    const std::vector<Line> lines = lines_named(name, index);
    for (const Line& line : lines) {
      for (auto word = line.words.rbegin(); word != line.words.rend(); ++word) {
        if (usual_name(word->key) != key) continue;
        if (edit.value) return replace(*word, word->value_begin, word->end, *edit.value);
        if (line.words.size() == 1) {
          remove_line(line.whole);
        } else {
          const bool spaced = word->begin > 0 && word->file->bytes[word->begin - 1] == ' ';
          replace(*word, word->begin - (spaced ? 1 : 0), word->end, "");
        }
      }
    }
    if (!edit.value) return;
    const std::string word = key + "=" + *edit.value;
    if (lines.empty()) return append(name + "[" + index + "]", word);
    const Pair& last = lines.front().whole;
    replace(last, last.end, last.end, " " + word);
  }

  // The saved output changes as Torque would after the command.
  void edit_queue(const Edit& edit) {
    if (!site_.moab->queues_known) {
      throw InputError("", 0, excerpt(edit.key) + " is Torque's, and its queues are not given",
                       "save `qmgr -c 'print server'` beside the site");
    }
    const std::string command =
        edit.value ? fmt::format("set queue {} {} = {}", edit.target, edit.key, *edit.value)
                   : fmt::format("unset queue {} {}", edit.target, edit.key);
    commands_.push_back("qmgr -c '" + command + "'");
    TextFile& queues = file(site_.files.back());
    const TextFile before = queues;
    conf::Problems problems(false);
    const std::vector<QmgrCommand> lines = parse_qmgr(before, problems);
    for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
      const Pair& pair = line->attribute;
      if (line->queue == edit.target && pair.key == edit.key)
        return replace(pair, pair.begin, pair.end, command);
    }
    conf::append_line(queues, command);
  }

  const Site& site_;
  const conf::Folder& folder_;
  std::vector<TextFile> files_;
  std::shared_ptr<SiteSources> parsed_;  // that the lines in hand point into
  std::vector<std::string> commands_;
};

}  // namespace

EditedSite edit_files(const Site& site, const std::vector<Edit>& edits) {
  Draft draft(site);
  for (const Edit& edit : edits) draft.apply(edit);
  return draft.finish();
}

// "DEFERTIME=60", "GROUPCFG[lab].MAXPROC=64", "batch.MAX.WCLIMIT=3600"; or as the line is written.
std::vector<Edit> edits_for(const Site& site, const std::string& text) {
  const std::size_t equals = text.find('=');
  const std::size_t end = equals != std::string::npos ? equals : text.find(' ');
  if (end == std::string::npos)
    throw InputError("", 0, excerpt(text) + " needs a value", "write " + excerpt(text) + "=VALUE");
  const std::string name(trim(text.substr(0, end)));
  std::optional<std::string> value(trim(text.substr(end + 1)));
  if (value->empty()) value.reset();
  if (const std::size_t close = name.find(']'); close < name.size() - 1) {
    return {{Edit::Scope::Global, name.substr(0, close + 1),
             std::string(trim(name.substr(close + (name[close + 1] == '.' ? 2 : 1)))), value}};
  }
  for (const Partition& queue : site.partitions) {
    if (name.starts_with(queue.name + "."))
      return {{Edit::Scope::Partition, queue.name, name.substr(queue.name.size() + 1), value}};
  }
  return {{Edit::Scope::Global, "", name, value}};
}

}  // namespace sverify::moab
