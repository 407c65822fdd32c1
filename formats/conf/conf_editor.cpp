#include "formats/conf/conf_editor.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "formats/conf/conf_writer.h"
#include "formats/conf/syntax.h"
#include "formats/conf/values.h"
#include "formats/strings.h"
#include "model/hostlist.h"

namespace sverify::conf {
namespace {

// Setting the first key replaces the second, which would overrule it or says the same (SYN-11,
// SYN-14).
constexpr std::pair<std::string_view, std::string_view> kRivals[] = {
    {"DefMemPerCPU", "DefMemPerNode"},
    {"DefMemPerNode", "DefMemPerCPU"},
    {"MaxMemPerCPU", "MaxMemPerNode"},
    {"MaxMemPerNode", "MaxMemPerCPU"},
    {"OverSubscribe", "Shared"},
    {"Shared", "OverSubscribe"},
    {"CPUs", "Procs"},
    {"Features", "Feature"},
    {"Feature", "Features"},
    {"Cores", "CPUs"}};

std::string line_end_of(const TextFile& file) {
  const std::size_t first = file.bytes.find('\n');
  return first != std::string::npos && first > 0 && file.bytes[first - 1] == '\r' ? "\r\n" : "\n";
}

std::size_t line_start(const TextFile& file, std::size_t at) {
  const std::size_t start = at == 0 ? 0 : file.bytes.rfind('\n', at - 1) + 1;
  return start == 0 && file.bytes.starts_with("\xEF\xBB\xBF") ? 3 : start;
}

std::size_t next_line_start(const TextFile& file, std::size_t at) {
  return std::min(file.bytes.find('\n', at), file.bytes.size() - 1) + 1;
}

[[noreturn]] void refuse(std::string problem, std::string remedy) {
  throw InputError("", 0, std::move(problem), std::move(remedy));
}

class Editor {
 public:
  Editor(const Edit& edit, const std::string& main, Release release, std::vector<TextFile>& files)
      : edit_(edit),
        files_(files),
        folder_("", files),
        main_(*folder_.find(main)),
        release_(release) {}

  void apply() {
    switch (edit_.scope) {
      case Edit::Scope::Global:
        edit_global();
        break;
      case Edit::Scope::Option:
        edit_option();
        break;
      case Edit::Scope::Partition:
        edit_partition();
        break;
      default:
        edit_nodes();
    }
    // From the end, so that the earlier offsets hold.
    std::stable_sort(splices_.begin(), splices_.end(),
                     [](const Splice& a, const Splice& b) { return a.begin < b.begin; });
    for (auto splice = splices_.rbegin(); splice != splices_.rend(); ++splice) {
      const auto file = std::find_if(files_.begin(), files_.end(), [&](const TextFile& other) {
        return other.name == splice->file->name;
      });
      file->bytes.replace(splice->begin, splice->end - splice->begin, splice->text);
    }
  }

 private:
  struct Splice {
    const TextFile* file;
    std::size_t begin;
    std::size_t end;
    std::string text;
  };

  // What is wrong with the files is found when the site is read again.
  void parse(const TextFile& file, Scope scope, Scope of_key, const std::string& name) {
    Problems ignored(false);
    statements_ = parse_conf(file, scope, folder_, release_, ignored).statements;
    check_values(statements_, ignored);
    key_ = find_key(of_key, name);
    if (key_ == nullptr) {
      refuse(fmt::format("{} is not a key of {}", excerpt(name), scope_name(of_key)),
             suggest(name, key_names(of_key), "see docs/keys.md"));
    }
  }

  std::string new_pair() const {
    return fmt::format("{}={}", key_->name, value_text(*edit_.value));
  }

  bool is_replaced(const Pair& pair) const {
    return pair.known == key_ ||
           std::any_of(std::begin(kRivals), std::end(kRivals), [&](const auto& rival) {
             return edit_.value && rival.first == key_->name && pair.is(rival.second);
           });
  }

  void set_value(const Pair& pair, const std::string& value) {
    const bool quoted = pair.file->bytes[pair.value_begin] == '"';
    const std::string text = value_text(value);
    splices_.push_back({pair.file, pair.value_begin, pair.end,
                        quoted && !text.starts_with('"') ? '"' + text + '"' : text});
  }

  void set(const Pair& pair) {
    if (pair.known == key_) return set_value(pair, *edit_.value);
    splices_.push_back({pair.file, pair.begin, pair.end, new_pair()});
  }

  void remove_from_line(const Pair& pair) {
    const std::size_t before = pair.file->bytes.find_last_not_of(" \t", pair.begin - 1);
    const bool starts_line = pair.file->bytes[before] == '\n';
    splices_.push_back({pair.file, starts_line ? pair.begin : before + 1, pair.end, ""});
  }

  void remove_line(const Pair& pair) {
    splices_.push_back(
        {pair.file, line_start(*pair.file, pair.begin), next_line_start(*pair.file, pair.end), ""});
  }

  void add_line_after(const Pair& last, const std::string& line) {
    const TextFile& file = *last.file;
    const std::size_t at = next_line_start(file, last.end);
    const std::string end = line_end_of(file);
    // A line that ends in a backslash would swallow the new one.
    const std::string_view rest =
        trim(std::string_view(file.bytes).substr(last.end, at - last.end));
    const std::string gap =
        std::string(file.bytes[at - 1] == '\n' ? "" : end) + (rest.starts_with('\\') ? end : "");
    splices_.push_back({&file, at, at, gap + line + end});
  }

  // Beside the key of slurm.conf whose name starts most like it.
  void add_global(std::string_view key, const std::string& line) {
    const Pair* nearest = nullptr;
    std::ptrdiff_t longest = 0;
    for (const Statement& statement : statements_) {
      const Pair& pair = statement.head();
      if (statement.scope != Scope::Global || pair.known == nullptr) continue;
      const std::string_view name = pair.known->name;
      std::ptrdiff_t shared =
          std::mismatch(key.begin(), key.end(), name.begin(), name.end()).first - key.begin();
      if (shared < 3) shared = pair.file == &main_ ? 0 : -1;
      if (shared < longest) continue;
      nearest = &pair;
      longest = shared;
    }
    add_line_after(nearest != nullptr ? *nearest : statements_.back().pairs.back(), line);
  }

  void edit_global() {
    parse(main_, Scope::Global, Scope::Global, edit_.key);
    std::vector<const Pair*> old;
    for (const Statement& statement : statements_) {
      if (statement.scope == Scope::Global && is_replaced(statement.head()))
        old.push_back(&statement.head());
    }
    if (edit_.value && old.empty()) return add_global(key_->name, new_pair());
    if (edit_.value) {
      set(*old.back());
      old.pop_back();
    }
    for (const Pair* pair : old) remove_line(*pair);
  }

  void edit_option() {
    parse(main_, Scope::Global, Scope::Global, edit_.target);
    const std::string entry =
        edit_.key + (edit_.value.value_or("").empty() ? "" : "=" + *edit_.value);
    const Pair* list = global_keys(statements_).find(key_->name);
    if (list != nullptr) return edit_list(*list, entry);
    if (edit_.value) add_global(key_->name, fmt::format("{}={}", key_->name, value_text(entry)));
  }

  void edit_list(const Pair& list, const std::string& entry) {
    const std::vector<Pair> options = options_of(list);
    const auto is_ours = [&](const Pair& option) { return same_word(option.key, edit_.key); };
    const auto ours = std::find_if(options.begin(), options.end(), is_ours);
    const auto is_split = [](const Pair& option) { return option.begin == option.end; };
    if (options.empty() || std::any_of(options.begin(), options.end(), is_split) ||
        std::count_if(options.begin(), options.end(), is_ours) > 1) {
      return rewrite_list(list, entry);
    }
    if (edit_.value && ours == options.end()) {
      splices_.push_back(
          {list.file, options.back().end, options.back().end, "," + value_text(entry)});
    } else if (edit_.value) {
      splices_.push_back({list.file, ours->begin, ours->end, value_text(entry)});
    } else if (ours != options.end()) {
      if (options.size() == 1) return remove_line(list);
      const bool first = ours == options.begin();
      splices_.push_back(
          {list.file, first ? ours->begin : ours[-1].end, first ? ours[1].begin : ours->end, ""});
    }
  }

  void rewrite_list(const Pair& list, const std::string& entry) {
    std::string text = edit_.value ? entry : "";
    for (const std::string& item : items_of(list.value)) {
      if (!same_word(item.substr(0, item.find('=')), edit_.key))
        text += (text.empty() ? "" : ",") + item;
    }
    set_value(list, text);
  }

  // What a line must say to undo the value that it would inherit from DEFAULT.
  std::string neutral_value() const {
    if (key_->name.find("PerGPU") != std::string::npos ||
        key_->name.find("MemPer") != std::string::npos)
      return "0";
    if (key_->fallback.empty() && key_->type == Type::Text) return "";
    if (!key_->fallback.empty() &&
        key_->fallback.find_first_of("abcdefghijklmnopqrstuvwxyz") == std::string::npos) {
      return std::string(key_->fallback);
    }
    refuse(fmt::format("{} comes from a DEFAULT line, and one line cannot unset it", key_->name),
           "give it a value");
  }

  // Gives the pair to add to the line, if it has none to change.
  std::string edit_pairs(const Statement& line, const Record& defaults) {
    std::vector<const Pair*> old;
    for (const Pair& pair : line.pairs) {
      if (&pair != &line.head() && is_replaced(pair)) old.push_back(&pair);
    }
    std::string addition;
    if (edit_.value && !old.empty()) {
      set(*old.back());
      old.pop_back();
    } else {
      addition = pair_to_add(defaults);
    }
    for (const Pair* pair : old) remove_from_line(*pair);
    return addition;
  }

  std::string pair_to_add(const Record& defaults) const {
    if (edit_.value) return " " + new_pair();
    if (defaults.find(key_->name) == nullptr) return "";
    return fmt::format(" {}={}", key_->name, value_text(neutral_value()));
  }

  void add_to_line(const Statement& line, std::string text) {
    splices_.push_back(
        {line.head().file, line.pairs.back().end, line.pairs.back().end, std::move(text)});
  }

  void edit_line(const Statement& line, const Record& defaults) {
    add_to_line(line, edit_pairs(line, defaults));
  }

  void edit_partition() {
    parse(main_, Scope::Global, Scope::Partition, edit_.key);
    const Statement* last = &statements_.back();
    bool found = false;
    Record defaults;
    for (const Statement& line : statements_) {
      if (line.scope != Scope::Partition) continue;
      last = &line;
      if (line.sets_defaults()) {
        defaults.add(line);
      } else if (line.head().value == edit_.target) {
        found = true;
        clear_the_way(line, defaults);
        edit_line(line, defaults);
      } else if (makes_default()) {
        step_down(line, defaults);
      }
    }
    if (found) return;
    add_line_after(last->pairs.back(),
                   "PartitionName=" + value_text(edit_.target) + pair_to_add(defaults));
  }

  bool makes_default() const {
    return key_->name == "Default" && same_word(edit_.value.value_or(""), "YES");
  }

  // The last Default=YES wins, so the other partitions give theirs up.
  void step_down(const Statement& line, const Record& defaults) {
    if (const Pair* own = line.find("Default")) {
      if (own->number != 0) set_value(*own, "NO");
    } else if (const Pair* inherited = defaults.find("Default");
               inherited != nullptr && inherited->number != 0) {
      add_to_line(line, " Default=NO");
    }
  }

  // SYN-11: a stronger key, even from DEFAULT, would leave the edit without effect.
  void clear_the_way(const Statement& line, const Record& defaults) {
    if (!edit_.value) return;
    const bool ranks = key_->name == "PriorityTier" || key_->name == "PriorityJobFactor";
    for (const Pair* both : {line.find("Priority"), defaults.find("Priority")}) {
      if (!ranks || both == nullptr) continue;
      const bool own = both == line.find("Priority");
      const std::string_view other =
          key_->name == "PriorityTier" ? "PriorityJobFactor" : "PriorityTier";
      splices_.push_back(
          {both->file, both->begin, both->end,
           own ? fmt::format("{}={}", other, both->value)
               : fmt::format("PriorityJobFactor={0} PriorityTier={0}", both->value)});
    }
    if (!key_->name.ends_with("MemPerCPU")) return;
    const std::string per_node = std::string(key_->name.substr(0, key_->name.size() - 3)) + "Node";
    if (defaults.find(per_node) == nullptr) return;
    refuse(fmt::format("{} on the DEFAULT line overrules {}", per_node, key_->name),
           "set " + per_node + " instead");
  }

  void edit_nodes() {
    const bool in_gres = edit_.scope == Edit::Scope::GresConf;
    const TextFile* file = in_gres ? folder_.find("gres.conf") : &main_;
    if (file == nullptr) refuse("the site has no gres.conf", "put it beside slurm.conf");
    const Scope scope = in_gres ? Scope::GresConf : Scope::Node;
    parse(*file, in_gres ? scope : Scope::Global, scope, edit_.key);
    const NameList names = expand_hostlist(edit_.target).names;
    const std::unordered_set<std::string> wanted(names.begin(), names.end());
    bool found = false;
    Record defaults;
    for (const Statement& line : statements_) {
      if (line.scope != scope || (in_gres && line.find("Name") == nullptr)) continue;
      if (line.sets_defaults()) {
        defaults.add(line);
        continue;
      }
      std::vector<bool> chosen;
      if (const Pair* list = line.find("NodeName")) {
        for (const std::string& name : expand_hostlist(list->value).names)
          chosen.push_back(wanted.contains(name));
      }
      const auto count = static_cast<std::size_t>(std::count(chosen.begin(), chosen.end(), true));
      if (count == chosen.size()) {
        edit_line(line, defaults);
      } else if (count > 0) {
        split_line(line, chosen, defaults);
      }
      found = found || count > 0 || chosen.empty();
    }
    if (!found)
      refuse(fmt::format("no line of {} covers {}", file->name, excerpt(edit_.target)),
             "check the names");
  }

  // The chosen nodes move to a line of their own, with their share of each list of addresses.
  void split_line(const Statement& line, const std::vector<bool>& chosen, const Record& defaults) {
    std::string copy;
    for (const Pair& pair : line.pairs) {
      if (is_replaced(pair)) continue;
      std::string value = pair.value;
      const bool per_node = pair.is("NodeName") || pair.is("NodeAddr") || pair.is("NodeHostname") ||
                            pair.is("BcastAddr") || pair.is("Port");
      const bool bare_ports = pair.is("Port") && !value.starts_with('[');
      const NameList all =
          per_node ? expand_hostlist(bare_ports ? "[" + value + "]" : value).names : NameList();
      if (all.size() == chosen.size()) {
        NameList parts[2];
        for (std::size_t index = 0; index < all.size(); ++index)
          parts[chosen[index] ? 1 : 0].push_back(all[index]);
        set_value(pair, compress_hostlist(parts[0]));
        value = compress_hostlist(parts[1]);
      }
      copy += fmt::format("{}{}={}", copy.empty() ? "" : " ", pair.key, value_text(value));
    }
    add_line_after(line.pairs.back(), copy + pair_to_add(defaults));
  }

  const Edit& edit_;
  std::vector<TextFile>& files_;
  Folder folder_;
  const TextFile& main_;
  Release release_;
  const Key* key_ = nullptr;
  std::vector<Statement> statements_;
  std::vector<Splice> splices_;
};

}  // namespace

void edit_conf(const Edit& edit, const std::string& main, Release release,
               std::vector<TextFile>& files) {
  Editor(edit, main, release, files).apply();
}

void append_line(TextFile& file, const std::string& line) {
  const std::string end = line_end_of(file);
  if (!file.bytes.empty() && !file.bytes.ends_with('\n')) file.bytes += end;
  file.bytes += line + end;
}

}  // namespace sverify::conf
