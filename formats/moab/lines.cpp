#include "formats/moab/lines.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "formats/moab/qmgr.h"
#include "formats/strings.h"

namespace sverify::moab {
namespace {

using conf::excerpt;
using Text = std::string_view;

constexpr Text kInclude = "#INCLUDE";
constexpr Text kNameLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";
constexpr std::size_t kMaxWords = 100'000;

// Quotes keep spaces in a word.
Text take_word(Text& rest) {
  char quote = 0;
  std::size_t end = 0;
  for (; end < rest.size() && (quote != 0 || (rest[end] != ' ' && rest[end] != '\t')); ++end) {
    if (quote == 0 ? rest[end] == '"' || rest[end] == '\'' : rest[end] == quote)
      quote = quote == 0 ? rest[end] : '\0';
  }
  const Text word = rest.substr(0, end);
  rest = trim(rest.substr(end));
  return word;
}

std::string unquoted(Text text) {
  std::string plain(text);
  std::erase_if(plain, [](char letter) { return letter == '"' || letter == '\''; });
  return plain;
}

// `$ cat moab.cfg` or `root@head:~#`, and not a setting with a % or a $ in its value.
bool is_shell_line(Text text) {
  const std::size_t end = text.find_first_not_of(kNameLetters);
  return is_prompt(text) && (end == 0 || text[end] == '@');
}

bool starts_with_attribute(Text text) { return take_word(text).find('=') != Text::npos; }

class Parser {
 public:
  Parser(conf::Folder& folder, conf::Problems& problems) : folder_(folder), problems_(problems) {}

  Configuration parse(const TextFile& main) && {
    result_.files = {&main};
    for (std::size_t next = 0; next < result_.files.size(); ++next) read(*result_.files[next]);
    return std::move(result_);
  }

 private:
  void read(const TextFile& file) {
    file_ = &file;
    number_ = 0;
    bool continues = false;
    bool after_gap = false;
    bool is_valid = false;
    for (Text text : lines_of(file)) {
      ++number_;
      text = trim(text);
      if (!continues && is_shell_line(text)) continue;
      if (text.starts_with(kInclude) && text.find_first_not_of(kNameLetters, 1) == kInclude.size())
        include(text);
      text = trim(text.substr(0, text.find('#')));
      const bool follows_gap = std::exchange(after_gap, text.empty());
      if (text.empty()) continue;
      // A stray backslash above a blank line or a comment must not swallow the next setting.
      if (follows_gap && !starts_with_attribute(text)) continues = false;
      const bool continued = std::exchange(continues, text.ends_with('\\'));
      if (continues) text = trim(text.substr(0, text.size() - 1));
      if (!continued) is_valid = start_line(text);
      if (is_valid) add_words(text);
    }
  }

  Pair at(Text part, std::string key = {}, std::string value = {}) const {
    return pair_at(*file_, number_, part, std::move(key), std::move(value));
  }

  // A copy of a site holds the file beside moab.cfg, wherever the original was.
  void include(Text text) {
    const std::vector<std::string> words = pieces(text);
    const std::filesystem::path path = words.size() > 1 ? unquoted(words[1]) : "";
    const TextFile* file = nullptr;
    for (const std::filesystem::path& name : {path.relative_path(), path.filename(), path}) {
      if (file == nullptr && !name.empty()) file = folder_.find(name);
    }
    if (file == nullptr) {
      problems_.error(at(text), "cannot find the included file " + excerpt(path.string()),
                      "put it beside this one; a line that starts with #INCLUDE is no comment");
    } else if (std::ranges::count(result_.files, file) > 0) {
      problems_.error(at(text), excerpt(file->name) + " is read twice", "remove this #INCLUDE");
    } else {
      result_.files.push_back(file);
    }
  }

  // Takes the name and the index off the text.
  bool start_line(Text& text) {
    const Text name = text.substr(0, text.find_first_not_of(kNameLetters));
    Text rest = text.substr(name.size());
    Line line{.name = upper(name)};
    if (trim(rest).starts_with('[')) {
      rest = trim(rest);
      const std::size_t close = rest.find(']');
      line.index = trim(rest.substr(1, close - 1));
      if (close == Text::npos || line.index.empty() ||
          line.index.find_first_of(" \t[") != Text::npos) {
        problems_.error(at(text), "the index of " + excerpt(line.name) + " is not one name in [ ]",
                        "write it as in USERCFG[ann]");
        return false;
      }
      rest.remove_prefix(close + 1);
    }
    if (name.empty() || (!rest.empty() && Text(" \t=").find(rest.front()) == Text::npos)) {
      problems_.error(at(text), "cannot read '" + excerpt(text) + "'",
                      "write NAME VALUE or NAME[INDEX] ATTR=VALUE, or start a comment with #");
      return false;
    }
    line.written_index = line.index;
    if (same_word(line.index, "DEFAULT")) line.index = "DEFAULT";
    line.whole = at(text.substr(0, text.size() - rest.size()),
                    line.index.empty() ? line.name : line.name + "[" + line.written_index + "]");
    line.whole.value_begin = line.whole.end;
    result_.lines.push_back(std::move(line));
    text = trim(rest);
    if (text.starts_with('=')) text = trim(text.substr(1));
    return true;
  }

  void add_words(Text text) {
    Line& line = result_.lines.back();
    while (!text.empty()) {
      const Text word = take_word(text);
      const std::size_t equals = word.find('=');
      const std::size_t value = equals == Text::npos ? 0 : equals + 1;
      Pair pair =
          at(word, value == 0 ? "" : upper(word.substr(0, equals)), unquoted(word.substr(value)));
      pair.value_begin += value;
      if (line.words.size() == kMaxWords)
        problems_.give_up(pair, "the line has more than 100000 words", "check that file");
      if (line.words.empty()) line.whole.value_begin = pair.begin;
      line.whole.value += (line.words.empty() ? "" : " ") + unquoted(word);
      line.whole.end = pair.end;
      line.words.push_back(std::move(pair));
    }
  }

  conf::Folder& folder_;
  conf::Problems& problems_;
  Configuration result_;
  const TextFile* file_ = nullptr;
  int number_ = 0;
};

}  // namespace

Configuration parse_configuration(const TextFile& main, conf::Folder& folder,
                                  conf::Problems& problems) {
  return Parser(folder, problems).parse(main);
}

std::string upper(Text text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  return result;
}

std::vector<std::string> pieces(Text text, Text separators) {
  std::vector<std::string> found;
  for (std::size_t begin = 0; (begin = text.find_first_not_of(separators, begin)) != Text::npos;) {
    found.emplace_back(text.substr(begin, text.find_first_of(separators, begin) - begin));
    begin += found.back().size();
  }
  return found;
}

Pair pair_at(const TextFile& file, int line, Text part, std::string key, std::string value) {
  const std::size_t begin = part.empty() ? 0 : part.data() - file.bytes.data();
  return {std::move(key), std::move(value), &file, line, begin, begin, begin + part.size()};
}

}  // namespace sverify::moab
