#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/strings.h"
#include "model/partition.h"

// The kinds of value in Moab's and Torque's files. Each reads a text, writes it back, and says what
// it expects.
namespace sverify::moab {

struct Number {
  Count least = 0;
  Count most = 2'147'483'647;

  std::optional<Count> read(std::string_view text) const;
  static std::string write(Count value) { return std::to_string(value); }
  std::string expected() const;
};
inline constexpr Number kSigned{-2'147'483'647};

struct Fraction {
  double most = 1;

  std::optional<double> read(std::string_view text) const;
  static std::string write(double value);
  std::string expected() const;
};

// [[[DD:]HH:]MM:]SS
struct Duration {
  Seconds least = 0;

  std::optional<Seconds> read(std::string_view text) const;
  // Hours run past 24, since Torque has no days. A default that is not published is "unknown".
  static std::string write(std::optional<Seconds> value);
  std::string expected() const;
};

// A duration in whole minutes, rounded up; zero is no limit.
struct Walltime {
  static std::optional<Minutes> read(std::string_view text);
  static std::string write(std::optional<Minutes> value);
  static std::string expected() { return Duration{}.expected(); }
};

struct Switch {
  static std::optional<bool> read(std::string_view text);
  static std::string write(bool value) { return value ? "TRUE" : "FALSE"; }
  static std::string expected() { return "TRUE or FALSE"; }
};

struct Name {
  static std::optional<std::string> read(std::string_view text);
  static std::string write(const std::string& value) { return value; }
  static std::string expected() { return "a name of letters, digits and . _ - @ +"; }
};

struct Names {
  static std::optional<NameList> read(std::string_view text);
  static std::string write(const NameList& value);
  static std::string expected() { return "names with commas between them"; }
};

// The first word for a value is the one that is written.
template <class T>
struct Choice {
  struct Word {
    std::string_view text;
    T value;
    std::string_view caveat{};  // where the model only comes near
  };
  std::vector<Word> words;

  const Word* find(std::string_view text) const {
    const auto found =
        std::ranges::find_if(words, [&](const Word& word) { return same_word(word.text, text); });
    return found == words.end() ? nullptr : &*found;
  }
  std::optional<T> read(std::string_view text) const {
    const Word* word = find(text);
    return word == nullptr ? std::nullopt : std::optional(word->value);
  }
  std::string write(T value) const {
    return std::string(std::ranges::find(words, value, &Word::value)->text);
  }
  std::string expected() const {
    std::string list;
    for (const Word& word : words) {
      if (write(word.value) == word.text)
        list.append(list.empty() ? "one of " : ", ").append(word.text);
    }
    return list;
  }
};

// Torque's "4gb", "512mb", "1024kb"; a bare number is bytes.
std::optional<Count> bytes_in(std::string_view text);

}  // namespace sverify::moab
