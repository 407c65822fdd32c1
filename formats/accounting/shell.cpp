#include "formats/accounting/shell.h"

#include "formats/strings.h"

namespace sverify::accounting {
namespace {

constexpr std::size_t kMaxExpansionBytes = 1 << 20;

bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }

bool is_name_letter(char letter) {
  return letter == '_' || (lower(letter) >= 'a' && lower(letter) <= 'z') ||
         (letter >= '0' && letter <= '9');
}

class Lexer {
 public:
  Lexer(const TextFile& file, const Lines& lines, bool (*is_bare)(std::string_view),
        Problems& problems)
      : file_(file), lines_(lines), is_bare_(is_bare), problems_(problems) {}

  std::vector<Statement> read() {
    bool started = false;
    while (next_line()) {
      // A title above the first command need not balance its quotes.
      const bool bare = is_bare_(rest_);
      const bool is_title = !started && lower(rest_).find("sacctmgr") == std::string::npos;
      started = started || bare || !is_title || rest_.starts_with("#!");
      read_line(bare, bare || !started);
      read_documents();
    }
    return std::move(statements_);
  }

 private:
  struct Document {
    std::size_t statement;
    std::string delimiter;
  };

  bool next_line() {
    if (next_ == lines_.size()) return false;
    rest_ = lines_[next_++];
    return true;
  }

  Place here() const { return {&file_, static_cast<int>(next_), excerpt(rest_)}; }

  bool take(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  bool at_continuation() const {
    return rest_.starts_with('\\') && rest_.find_first_not_of(" \t", 1) == std::string_view::npos;
  }

  void skip_blanks() {
    while (!rest_.empty()) {
      if (is_blank(rest_.front()))
        rest_.remove_prefix(1);
      else if (!at_continuation())
        return;
      else if (!next_line())
        rest_ = {};
    }
  }

  // Keeps quotes, $(...) and the parentheses of an array whole.
  std::string read_word(bool bare, bool one_line) {
    std::string word;
    std::string open;
    const int first_line = static_cast<int>(next_);
    while (!rest_.empty() || !open.empty()) {
      if (rest_.empty()) {
        if (!one_line && next_line()) {
          word += '\n';
          continue;
        }
        if (bare || !one_line)
          problems_.error({&file_, first_line}, "a quote or bracket is not closed", "close it");
        break;
      }
      const char letter = rest_.front();
      const char inside = open.empty() ? '\0' : open.back();
      if (inside != '\'' && at_continuation()) {
        if (!next_line()) rest_ = {};
        continue;
      }
      const bool opens =
          !bare && letter == '(' && inside != '\'' &&
          (word.ends_with('$') || inside == ')' || (inside == 0 && word.ends_with('=')));
      const bool is_operator =
          !bare && !opens && std::string_view(";&|<>()").find(letter) != std::string_view::npos;
      if (inside == 0 && (is_blank(letter) || is_operator)) break;
      const std::size_t size = letter == '\\' && inside != '\'' ? 2 : 1;
      if (letter == inside)
        open.pop_back();
      else if (opens)
        open += ')';
      else if (inside != '\'' &&
               (letter == '"' || (letter == '`' && !bare) || (letter == '\'' && inside != '"')))
        open += letter;
      word += rest_.substr(0, size);
      rest_.remove_prefix(std::min(size, rest_.size()));
    }
    return word;
  }

  void end_statement(Statement& statement, std::string_view next_operator) {
    if (!statement.words.empty()) {
      problems_.spend(16, statement.at);
      statement.at.text = excerpt(joined(statement.words, " "));
      statement.in_subshell = subshells_ > 0;
      statements_.push_back(std::move(statement));
    }
    statement = {.after = next_operator};
  }

  void read_redirection(Statement& statement) {
    if (!statement.words.empty() && statement.words.back().size() == 1 &&
        (statement.words.back() == "1" || statement.words.back() == "2")) {
      statement.words.pop_back();
    }
    const bool is_document = !take("<<<") && (take("<<-") || take("<<"));
    rest_.remove_prefix(std::min(rest_.find_first_not_of("<>&"), rest_.size()));
    skip_blanks();
    std::string target = read_word(false, true);
    if (is_document) documents_.push_back({statements_.size(), std::move(target)});
  }

  bool read_operator(Statement& statement) {
    if (rest_.starts_with('<') || rest_.starts_with('>') || rest_.starts_with("&>")) {
      read_redirection(statement);
      return true;
    }
    if (take("()")) {
      statement.words.insert(statement.words.begin(), "function");
      end_statement(statement, "");
      return true;
    }
    for (const std::string_view token : {"&&", "||", "|", ";", "&", "(", ")"}) {
      if (!take(token)) continue;
      const bool links = token == "&&" || token.starts_with('|');
      // What is in parentheses runs on the same condition as they do.
      end_statement(statement, links ? token : token == "(" ? statement.after : "");
      if (token == "(") ++subshells_;
      if (token == ")" && subshells_ > 0) --subshells_;  // a pattern of `case` has no opening one
      return true;
    }
    return false;
  }

  void read_line(bool bare, bool one_line) {
    Statement statement{.after = pending_, .bare = bare};
    for (skip_blanks(); !rest_.empty() && rest_.front() != '#'; skip_blanks()) {
      if (!bare && read_operator(statement)) continue;
      if (statement.words.empty()) statement.at = {&file_, static_cast<int>(next_)};
      statement.words.push_back(read_word(bare, one_line));
      problems_.spend(2, statement.at);
    }
    pending_ = statement.words.empty() ? statement.after : "";
    end_statement(statement, "");
  }

  void read_documents() {
    for (const Document& document : documents_) {
      const std::string delimiter = unquoted(document.delimiter);
      std::vector<Statement> input;
      while (next_line() && trim(rest_) != delimiter) {
        if (!is_bare_(rest_)) continue;
        Statement line{.at = here(), .bare = delimiter != document.delimiter};
        for (skip_blanks(); !rest_.empty(); skip_blanks())
          line.words.push_back(read_word(true, true));
        problems_.spend(16 + 2 * line.words.size(), line.at);
        input.push_back(std::move(line));
      }
      if (document.statement < statements_.size())
        statements_[document.statement].input = std::move(input);
    }
    documents_.clear();
  }

  const TextFile& file_;
  const Lines& lines_;
  bool (*is_bare_)(std::string_view);
  Problems& problems_;
  std::size_t next_ = 0;
  int subshells_ = 0;
  std::string_view rest_;
  std::string_view pending_;  // an operator that ended the line before
  std::vector<Statement> statements_;
  std::vector<Document> documents_;
};

// Takes $NAME or ${NAME} off the front of `text`, which starts after the $.
const std::string* take_variable(std::string_view& text, const Variables& variables) {
  const bool braced = text.starts_with('{');
  const std::size_t end =
      braced ? text.find('}')
             : std::find_if_not(text.begin(), text.end(), is_name_letter) - text.begin();
  if (end == std::string_view::npos) return nullptr;
  const auto found =
      variables.find(std::string(braced ? text.substr(1, end - 1) : text.substr(0, end)));
  text.remove_prefix(braced ? end + 1 : end);
  return found == variables.end() ? nullptr : &found->second;
}

// With no variables, every character but a quote stands for itself.
std::optional<NameList> expand_word(std::string_view text, const Variables* variables,
                                    bool splits) {
  NameList words;
  bool in_word = false;
  std::size_t bytes = 0;
  const auto append = [&](std::string_view piece) {
    if (!in_word) words.emplace_back();
    in_word = true;
    words.back() += piece;
  };
  for (char quote = 0; !text.empty();) {
    const std::string_view letter = text.substr(0, 1);
    text.remove_prefix(1);
    const bool expands = variables != nullptr && quote != '\'';
    if (quote == 0 ? letter == "'" || letter == "\"" : letter[0] == quote) {
      quote = quote == 0 ? letter[0] : '\0';
      append("");
    } else if (letter == "\\" && quote != '\'' && !text.empty()) {
      append(text.substr(0, 1));
      text.remove_prefix(1);
    } else if (expands && letter == "$" && !text.empty()) {
      const std::string* value = take_variable(text, *variables);
      if (value == nullptr) return std::nullopt;
      bytes += value->size();
      if (bytes > kMaxExpansionBytes) return std::nullopt;
      for (const char& part : *value) {
        if (splits && quote == 0 && (is_blank(part) || part == '\n'))
          in_word = false;
        else
          append({&part, 1});
      }
    } else if (expands && (letter == "`" || (quote == 0 && letter.find_first_of("{(*?") == 0))) {
      return std::nullopt;
    } else {
      append(letter);
    }
  }
  return words;
}

}  // namespace

std::vector<Statement> read_statements(const TextFile& file, const Lines& lines,
                                       bool (*is_bare)(std::string_view), Problems& problems) {
  return Lexer(file, lines, is_bare, problems).read();
}

std::optional<NameList> expand(std::string_view word, const Variables& variables, bool splits) {
  return expand_word(word, &variables, splits);
}

std::string unquoted(std::string_view word) {
  return joined(*expand_word(word, nullptr, false), "");
}

}  // namespace sverify::accounting
