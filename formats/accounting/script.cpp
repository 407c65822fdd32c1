// The sacctmgr commands of a list or a shell script (CMD-1, CMD-6).
#include <fmt/core.h>

#include "formats/accounting/commands.h"
#include "formats/accounting/forms.h"
#include "formats/accounting/shell.h"
#include "formats/spelling.h"
#include "formats/strings.h"

namespace sverify::accounting {
namespace {

constexpr int kMaxLoopDepth = 16;

bool is_keyword(std::string_view word) {
  return word == "do" || word == "then" || word == "else" || word == "elif" || word == "!";
}

std::span<const std::string> without_keywords(const Statement& statement) {
  std::span<const std::string> words = statement.words;
  while (!words.empty() && is_keyword(words.front())) words = words.subspan(1);
  return words;
}

// A mistyped first command must not pass for a title.
bool resembles_command(const NameList& words) {
  const auto is_pair = [](const std::string& word) {
    return word.find('=', 1) != std::string::npos && word[0] != '=';
  };
  if (verb_of(words[0]) || std::any_of(words.begin(), words.end(), is_pair)) return true;
  return words.size() > 1 && entity_of(words[1]) &&
         !nearest_spelling(words[0], {"add", "create", "modify", "delete", "remove"}).empty();
}

// Whether a command stands inside a string, behind an unknown variable or in an alias.
bool hides_command(std::span<const std::string> words) {
  std::string text = joined({words.begin(), words.end()}, " ");
  std::replace_if(
      text.begin(), text.end(),
      [](char letter) { return std::string_view("\"'(`").find(letter) != std::string_view::npos; },
      ' ');
  const bool hides_program =
      words[0].find('$') != std::string::npos &&
      starts_command(words_in(std::string_view(text).substr(words[0].size())));
  return hides_program || has_commands({text}) ||
         (words[0] == "alias" && text.find("sacctmgr") != std::string::npos);
}

// Whether the words run another file of shell commands.
bool runs_script(std::span<const std::string> words) {
  while (words.size() > 1 && is_one_of(words[0], {"sudo", "exec", "time"}))
    words = words.subspan(1);
  if (is_one_of(words[0], {"source", "."})) return true;
  const auto is_script = [](const std::string& word) {
    return word.find('=') == std::string::npos && unquoted(word).ends_with(".sh");
  };
  return is_script(words[0]) || (is_one_of(words[0], {"sh", "bash"}) &&
                                 std::any_of(words.begin(), words.end(), is_script));
}

// Follows a script as far as its text alone decides what happens (CMD-6).
class Script {
 public:
  Script(std::vector<Statement> statements, bool is_list, Problems& problems)
      : statements_(std::move(statements)), is_list_(is_list), problems_(problems) {}

  std::vector<Command> read() {
    follow(0, statements_.size(), 0);
    return std::move(commands_);
  }

 private:
  using Words = std::span<const std::string>;

  void follow(std::size_t first, std::size_t end, int depth) {
    for (std::size_t index = first; index < end && !ended_; ++index) {
      const Statement& statement = statements_[index];
      const Words words = without_keywords(statement);
      problems_.spend(16 + words.size(), statement.at);
      if (words.empty()) continue;
      const bool certain = is_certain(index);
      if (is_list_ || statement.bare)
        read_listed(statement, certain);
      else if (words[0] == "for" && certain && depth < kMaxLoopDepth)
        index = follow_loop(index, end, depth);
      else
        read_statement(statement, words, certain);
    }
  }

  bool is_certain(std::size_t index) const {
    if (uncertain_blocks_ > 0 || statements_[index].after == "||") return false;
    if (statements_[index].after != "&&" || index == 0) return true;
    const NameList& before = statements_[index - 1].words;
    return last_certain_ && (before[0] == "cd" || before[0] == "echo" || changed_last_);
  }

  // The index of the loop's `done`; none if the loop may end early.
  std::optional<std::size_t> end_of_loop(std::size_t first, std::size_t end) {
    int depth = 0;
    for (std::size_t index = first; index < end; ++index) {
      problems_.spend(1, statements_[index].at);
      const Words words = without_keywords(statements_[index]);
      if (words.empty()) continue;
      if (is_one_of(words[0], {"break", "continue"})) break;
      if (is_one_of(words[0], {"for", "while", "until", "select"})) ++depth;
      if (words[0] == "done" && --depth == 0) return index;
    }
    return std::nullopt;
  }

  std::size_t follow_loop(std::size_t first, std::size_t end, int depth) {
    const Statement& head = statements_[first];
    const Words words = without_keywords(head);
    const bool has_list = words.size() > 2 && words[2] == "in";
    const std::optional<NameList> values =
        has_list ? expanded(words.subspan(3), head.at) : std::nullopt;
    const std::optional<std::size_t> done = values ? end_of_loop(first, end) : std::nullopt;
    if (!done) {
      read_statement(head, words, false);
      return first;
    }
    for (const std::string& value : *values) {
      variables_[words[1]] = value;
      follow(first + 1, *done, depth + 1);
    }
    return *done;
  }

  std::optional<NameList> expanded(Words words, const Place& at) {
    NameList result;
    for (const std::string& word : words) {
      const std::optional<NameList> parts = expand(word, variables_);
      if (!parts) return std::nullopt;
      for (const std::string& part : *parts) problems_.spend(4 + part.size() / 4, at);
      result.insert(result.end(), parts->begin(), parts->end());
    }
    return result;
  }

  void read_listed(const Statement& statement, bool certain) {
    NameList words;
    for (const std::string& word : statement.words) words.push_back(unquoted(word));
    const bool is_title = commands_.empty() && !statement.bare && !resembles_command(words);
    ended_ = is_list_ && is_one_of(words[0], {"exit", "quit"});
    const std::string_view text = statement.at.text;
    const bool is_prompt = !statement.bare && !resembles_command(words) &&
                           (text.ends_with('#') || text.ends_with('$') ||
                            text.find("sacctmgr") != std::string_view::npos);
    if (!is_title && !is_prompt) accept(words, statement.at, certain);
  }

  void read_statement(const Statement& statement, Words words, bool certain) {
    last_certain_ = certain;
    changed_last_ = false;
    if (words[0] == "function") {
      awaits_body_ = words.back() != "{";
      if (!awaits_body_) open_block(false);
      return;
    }
    if (words[0] == "{") {
      open_block(certain && !awaits_body_);
      certain = certain && !awaits_body_;
      awaits_body_ = false;
      words = words.subspan(1);
    }
    if (words.empty()) return;
    if (is_one_of(words[0], {"if", "case", "for", "while", "until", "select"})) open_block(false);
    if (is_one_of(words[0], {"fi", "esac", "done", "}"})) close_block();
    ended_ = certain && !statement.in_subshell && words[0] == "exit";
    track_variables(statement, words, certain);
    find_sacctmgr(statement, words, certain && !is_one_of(words[0], {"while", "until"}));
  }

  void open_block(bool certain) {
    blocks_.push_back(certain);
    if (!certain) ++uncertain_blocks_;
  }

  void close_block() {
    if (blocks_.empty()) return;
    if (!blocks_.back()) --uncertain_blocks_;
    blocks_.pop_back();
  }

  void track_variables(const Statement& statement, Words words, bool certain) {
    if (is_one_of(words[0], {"source", ".", "eval"})) variables_.clear();
    if (is_one_of(words[0], {"read", "unset", "for", "while", "select", "let", "mapfile"})) {
      for (const std::string& word : words)
        variables_.erase(word.substr(0, word.find_first_of("=+")));
    }
    const auto assigns = [](const std::string& word) {
      return word.find('=') != std::string::npos;
    };
    if (is_one_of(words[0], {"export", "readonly", "declare", "local"}))
      words = words.subspan(1);
    else if (!std::all_of(words.begin(), words.end(), assigns))
      return;  // an assignment before a command is for that command's environment alone
    for (const std::string& word : words) {
      const std::size_t equals = word.find('=');
      if (equals == std::string::npos && !is_option(word)) return;
      if (equals == std::string::npos) continue;
      const std::string name = word.substr(0, std::min(equals, word.find_first_of("+[")));
      const std::optional<NameList> value = expand(word.substr(equals + 1), variables_, false);
      // A function may set it at any later time.
      if (!certain) unsteady_.insert(name);
      if (value && name.size() == equals && !unsteady_.contains(name) && !statement.in_subshell) {
        variables_[name] = joined(*value, "");
        problems_.spend(variables_[name].size() / 4, statement.at);
      } else {
        variables_.erase(name);
      }
    }
  }

  // Whatever stands before the program's name, such as sudo, ssh or a prompt, is passed over.
  void find_sacctmgr(const Statement& statement, Words words, bool certain) {
    if (is_one_of(words[0],
                  {"echo", "printf", "which", "type", "command", "hash", "man", "test", "[", "[["}))
      return;
    for (std::size_t index = 0; index < words.size(); ++index) {
      certain = certain && !is_one_of(words[index], {"xargs", "parallel"});
      const std::optional<NameList> program = expanded(words.subspan(index, 1), statement.at);
      if (!program || std::none_of(program->begin(), program->end(), is_sacctmgr)) continue;
      if (words[index].find('=') != std::string::npos) continue;
      NameList arguments(std::find_if(program->begin(), program->end(), is_sacctmgr) + 1,
                         program->end());
      return call(statement, std::move(arguments), words.subspan(index + 1), certain);
    }
    if (hides_command(words))
      leave_out(statement.at, "how it is called is");
    else if (runs_script(words))
      leave_out(statement.at, "what that file does is");
  }

  void call(const Statement& statement, NameList arguments, Words rest, bool certain) {
    const auto verb = std::find_if_not(rest.begin(), rest.end(), is_option);
    if (verb != rest.end() && only_reads(*verb)) return;
    const std::optional<NameList> more = expanded(rest, statement.at);
    if (!more) return leave_out(statement.at, "its words are");
    arguments.insert(arguments.end(), more->begin(), more->end());
    if (!std::all_of(arguments.begin(), arguments.end(), is_option))
      return accept(arguments, statement.at, certain);
    if (statement.input.empty() && std::none_of(arguments.begin(), arguments.end(), [](auto& word) {
          return is_one_of(word, {"-V", "--version", "-h", "--help"});
        })) {
      leave_out(statement.at, "its input is");
    }
    for (const Statement& line : statement.input) {
      const std::optional<NameList> words =
          line.bare ? std::nullopt : expanded(line.words, line.at);
      if (line.bare)
        read_listed(line, certain);
      else if (words)
        accept(*words, line.at, certain);
      else
        leave_out(line.at, "its words are");
    }
  }

  void accept(const NameList& words, const Place& at, bool certain) {
    if (!certain) {
      if (!words.empty() && !only_reads(words[0])) leave_out(at, "whether it runs is");
      return;
    }
    problems_.spend(48, at);
    std::optional<Command> command = parse_command(words, at, problems_);
    changed_last_ = command.has_value();
    if (command) commands_.push_back(std::move(*command));
  }

  void leave_out(const Place& at, std::string_view what) {
    problems_.unknown(
        at, "sacctmgr",
        fmt::format("`{}` is left out: {} known only when the script runs", at.text, what),
        "write the command out, or give the output of `sacctmgr dump`");
  }

  const std::vector<Statement> statements_;
  const bool is_list_;
  Problems& problems_;
  std::vector<Command> commands_;
  Variables variables_;
  std::set<std::string> unsteady_;
  std::vector<bool> blocks_;  // whether each open block is sure to run once
  int uncertain_blocks_ = 0;
  bool awaits_body_ = false;
  bool last_certain_ = true;
  bool changed_last_ = false;  // the statement before was an add, modify or delete
  bool ended_ = false;
};

bool calls_sacctmgr(std::string_view line) {
  if (trim(line).starts_with('#') || lower(line).find("sacctmgr") == std::string::npos)
    return false;
  const std::vector<std::string_view> words = words_in(line);
  const auto program = std::find_if(words.begin(), words.end(), is_sacctmgr);
  return program != words.end() && starts_command({program + 1, words.end()});
}

bool is_script(const Lines& lines) {
  if (!lines.empty() && lines.front().starts_with("#!")) return true;
  return std::any_of(lines.begin(), lines.end(), [](std::string_view line) {
    return calls_sacctmgr(line) ||
           (line.find("sacctmgr") != std::string_view::npos && !trim(line).starts_with('#') &&
            !is_bare(line) && line.find_first_of("=<\\") != std::string_view::npos);
  });
}

}  // namespace

bool has_commands(const Lines& lines) {
  const auto names_program = [](std::string_view line) {
    return line.find("sacctmgr") != std::string_view::npos;
  };
  return std::any_of(lines.begin(), lines.end(),
                     [](auto line) { return is_bare(line) || calls_sacctmgr(line); }) ||
         (!lines.empty() && lines.front().starts_with("#!") &&
          std::any_of(lines.begin(), lines.end(), names_program));
}

std::vector<Command> read_commands(const TextFile& file, const Lines& lines, Problems& problems) {
  return Script(read_statements(file, lines, is_bare, problems), !is_script(lines), problems)
      .read();
}

}  // namespace sverify::accounting
