#include "formats/conf/syntax.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "formats/conf/logical_line.h"
#include "formats/strings.h"

namespace sverify::conf {
namespace {

constexpr std::size_t kMaxIncludes = 10'000;
constexpr std::size_t kMaxRepeatedBytes = std::size_t{1} << 20;
constexpr std::size_t kMaxPairsOnALine = 1000;
constexpr Release kIncludesFromMainFolder{2302};
constexpr std::string_view kBlank = " \t\r\f\v";
constexpr std::size_t kEnd = std::string_view::npos;

std::size_t skip_blanks(std::string_view text, std::size_t from) {
  return std::min(text.find_first_not_of(kBlank, from), text.size());
}

std::size_t word_end(std::string_view text, std::size_t from) {
  while (from < text.size() && text[from] != ' ' && (text[from] < '\t' || text[from] > '\r'))
    ++from;
  return from;
}

bool in_key(char letter) {
  return (lower(letter) >= 'a' && lower(letter) <= 'z') || (letter >= '0' && letter <= '9') ||
         letter == '_' || letter == '.';
}

// SYN-2. Moves `at` past the pair.
std::optional<Pair> read_pair(const LogicalLine& line, std::size_t& at) {
  const std::string_view text = line.text();
  const std::size_t key_end =
      std::find_if_not(text.begin() + at, text.end(), in_key) - text.begin();
  std::size_t equals = skip_blanks(text, key_end);
  if (equals < text.size() && std::string_view("+-*/").find(text[equals]) != kEnd) ++equals;
  if (key_end == at || equals == text.size() || text[equals] != '=') return std::nullopt;
  const std::size_t value = skip_blanks(text, equals + 1);
  if (value == text.size()) return std::nullopt;

  const std::size_t close = text[value] == '"' ? text.find('"', value + 1) : kEnd;
  const bool quoted = close != kEnd && word_end(text, close + 1) == close + 1;
  const std::size_t end = quoted ? close + 1 : word_end(text, value);
  Pair pair = line.place(at, value, end);
  pair.key = text.substr(at, key_end - at);
  pair.value = quoted ? text.substr(value + 1, close - value - 1) : text.substr(value, end - value);
  at = end;
  return pair;
}

void refuse_template(const LogicalLine& line, Problems& problems) {
  constexpr std::pair<std::string_view, std::string_view> kMarks[] = {
      {"{{", "Jinja"}, {"{%", "Jinja"}, {"<%", "ERB"}};
  for (const auto& [mark, language] : kMarks) {
    const std::size_t at = line.text().find(mark);
    if (at == kEnd) continue;
    const Pair place = line.place(at, at, at);
    problems.give_up(place, fmt::format("this is an unrendered {} template", language),
                     "render it first, or give the slurm.conf that is on the cluster");
  }
}

// What stands above a file that was pasted from a terminal or a wiki.
bool is_title(std::string_view text) {
  const std::string_view word = text.substr(0, word_end(text, 0));
  const std::size_t equals = text.find('=');
  const bool is_rule = equals != kEnd && (equals == 0 || text.substr(equals).starts_with("=="));
  const std::size_t key_end = std::find_if_not(word.begin(), word.end(), in_key) - word.begin();
  return (equals == kEnd || is_rule) && find_key(Scope::Global, word.substr(0, key_end)) == nullptr;
}

class Parser {
 public:
  Parser(Scope scope, Folder& folder, std::optional<Release> release, Problems& problems)
      : scope_(scope), folder_(folder), release_(release), problems_(problems) {}

  Parsed parse(const TextFile& file) {
    read(file);
    return std::move(parsed_);
  }

 private:
  void read(const TextFile& file) {
    if (seen_.insert(&file).second) parsed_.files.push_back(&file);
    if (file.bytes.starts_with("\xEF\xBB\xBF")) {
      tolerate(file, 1, "the file starts with a byte-order mark", "save it without one");
    }
    open_.push_back(&file);
    const std::size_t before = parsed_.statements.size();
    int titles = 0;
    for (LogicalLine line(file); unknown_keys_ < kMaxErrors && line.next();) {
      const std::string_view text = trim(line.text());
      if (text.empty()) continue;
      refuse_template(line, problems_);
      if (parsed_.statements.empty() && (text == "{" || text.starts_with("{\""))) {
        problems_.give_up(line.place(0, 0, 0), "this is JSON, which is not read as a site",
                          "give slurm.conf, or what `scontrol show` prints without --json");
      }
      if (same_word(text.substr(0, word_end(text, 0)), "include")) {
        include(line, text);
      } else if (parsed_.statements.size() == before && is_title(text) && ++titles <= 3) {
        tolerate(file, line.place(0, 0, 0).line, "this line is not a setting and is skipped",
                 "remove it, or put # before it");
      } else {
        read_statement(line);
      }
    }
    open_.pop_back();
  }

  // The file reads as the clean one does, though Slurm would not take it.
  void tolerate(const TextFile& file, int line, const std::string& problem, std::string remedy) {
    problems_.add({Diagnostic::Level::Warning, file.path, line,
                   problem + ", but Slurm would refuse it", std::move(remedy), true});
  }

  void fail(const Pair& at, std::string problem, std::string remedy) {
    parsed_.complete = false;
    problems_.error(at, std::move(problem), std::move(remedy));
  }

  void read_statement(const LogicalLine& line) {
    const std::string_view text = line.text();
    Statement statement{scope_, {}};
    for (std::size_t at = 0; (at = skip_blanks(text, at)) < text.size();) {
      std::optional<Pair> pair = read_pair(line, at);
      if (!pair) {
        explain_stray_text(line, at, statement);
        break;
      }
      if (statement.pairs.size() == kMaxPairsOnALine) {
        problems_.give_up(*pair, fmt::format("one line has more than {} keys", kMaxPairsOnALine),
                          "check that this is the right file");
      }
      statement.pairs.push_back(std::move(*pair));
    }
    if (statement.pairs.empty()) return;
    if (same_word(statement.head().key, "ClusterName")) {
      cluster_ = lower(statement.head().value);
    }
    if (find_key(scope_, statement.head().key) == nullptr) ++unknown_keys_;
    const Scope opened = scope_opened_by(statement.head().key);
    if (scope_ == Scope::Global && !is_option(opened)) statement.scope = opened;
    parsed_.statements.push_back(std::move(statement));
  }

  void explain_stray_text(const LogicalLine& line, std::size_t at, const Statement& statement) {
    const std::string_view rest = trim(line.text().substr(at));
    const std::string word = excerpt(rest.substr(0, word_end(rest, 0)));
    const Pair place = line.place(at, at, at);
    if (!statement.pairs.empty() && statement.pairs.back().value.ends_with(',')) {
      fail(place, fmt::format("a space ends the list before '{}'", word),
           "remove the space after the comma");
    } else if (rest.ends_with('=')) {
      fail(place, fmt::format("'{}' has no value", word), "give it one, or remove it");
    } else if (std::any_of(word.begin(), word.end(), [](char c) { return (c & 0x80) != 0; })) {
      fail(place, fmt::format("'{}' holds a character that is not ASCII", word),
           "type it again, with plain spaces and quotes");
    } else {
      fail(place, fmt::format("'{}' is not of the form Key=value", word),
           "put a value with spaces in double quotes, and # before a comment");
    }
  }

  // SYN-5
  void include(const LogicalLine& line, std::string_view text) {
    const Pair at = line.place(0, 0, 0);
    std::string path(trim(text.substr(word_end(text, 0))));
    if (path.empty() || word_end(path, 0) < path.size() || path.find_first_of("\"=") != kEnd) {
      return fail(at, "Include takes one path, with no = and no quotes", "write Include PATH");
    }
    if (path.find('*') != kEnd) {
      return fail(at, "Slurm does not expand * in an Include", "write one Include for each file");
    }
    if (text.data() != line.text().data()) {
      tolerate(*at.file, at.line, "this Include is indented and is read", "move it to column one");
    }
    if (const std::size_t mark = path.find("%c"); mark != kEnd) {
      if (cluster_.empty()) {
        return fail(at, "%c stands for ClusterName, which is not set yet", "set it further up");
      }
      path.replace(mark, 2, cluster_);
    }
    const TextFile* file = find_included(path, at);
    if (file == nullptr) {
      return fail(at, fmt::format("cannot find the included file {}", excerpt(path)),
                  "put a copy beside " + open_.front()->name);
    }
    if (path.starts_with('/')) compare_with_named(*file, path, at);
    check_include_limits(*file, at);
    read(*file);
  }

  bool is_open(const TextFile* file) const {
    return std::find(open_.begin(), open_.end(), file) != open_.end();
  }

  // In a repository, an absolute path names the file's place on the cluster: ever shorter tails of
  // it are tried in the site's folder first.
  std::vector<std::string> candidates(const std::string& path, const TextFile& from) const {
    const std::string beside = from.name.substr(0, from.name.rfind('/') + 1);
    if (!path.starts_with('/')) {
      if (release_ && *release_ < kIncludesFromMainFolder) return {beside + path, path};
      return {path, beside + path};
    }
    std::vector<std::string> names;
    for (std::size_t slash = 0; slash != kEnd; slash = path.find('/', slash + 1)) {
      if (path[slash + 1] != '/') names.push_back(path.substr(slash + 1));
    }
    names.push_back(beside + names.back());
    names.push_back(path);
    return names;
  }

  const TextFile* find_included(const std::string& path, const Pair& at) {
    constexpr std::size_t kLongestPath = 4096;
    if (path.size() > kLongestPath) return nullptr;
    const TextFile* cycle = nullptr;
    for (const std::string& name : candidates(path, *at.file)) {
      const TextFile* file = folder_.find(name);
      if (file != nullptr && !is_open(file)) return file;
      if (file != nullptr) cycle = file;
    }
    return cycle;
  }

  // The copy in the site's folder may be the newer or the staler of the two.
  void compare_with_named(const TextFile& copy, const std::string& path, const Pair& at) {
    try {
      const TextFile* named = folder_.find(path);
      if (named == nullptr || named->bytes == copy.bytes) return;
    } catch (const InputError&) {
      return;  // a file that cannot be read is no rival
    }
    problems_.warn(at,
                   fmt::format("{} is read in place of {}, which exists and differs",
                               excerpt(copy.name), excerpt(path)),
                   "Slurm reads the latter, so remove the copy if it is stale");
  }

  void check_include_limits(const TextFile& file, const Pair& at) {
    if (is_open(&file)) {
      problems_.give_up(at,
                        fmt::format("this Include makes a cycle: {} includes itself", file.name),
                        "remove it");
    }
    if (open_.size() > kMaxIncludeDepth) {
      problems_.give_up(at, fmt::format("Includes nest more than {} deep", kMaxIncludeDepth),
                        "include the files from slurm.conf itself");
    }
    if (seen_.contains(&file)) repeated_bytes_ += file.bytes.size();
    if (++includes_ > kMaxIncludes || repeated_bytes_ > kMaxRepeatedBytes) {
      problems_.give_up(
          at,
          fmt::format("there are more than {} Includes, or 1 MB of repeated ones", kMaxIncludes),
          "include each file once");
    }
  }

  Scope scope_;
  Folder& folder_;
  std::optional<Release> release_;
  Problems& problems_;
  Parsed parsed_;
  std::string cluster_;
  std::vector<const TextFile*> open_;
  std::unordered_set<const TextFile*> seen_;
  std::size_t unknown_keys_ = 0;  // enough of them, and the rest is not worth reading
  std::size_t includes_ = 0;
  std::size_t repeated_bytes_ = 0;
};

}  // namespace

Parsed parse_conf(const TextFile& file, Scope scope, Folder& folder, std::optional<Release> release,
                  Problems& problems) {
  return Parser(scope, folder, release, problems).parse(file);
}

}  // namespace sverify::conf
