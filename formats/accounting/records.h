#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "formats/text_file.h"
#include "model/site.h"

// What every form of accounting data is turned into before any key is interpreted.
namespace sverify::accounting {

using Lines = std::vector<std::string_view>;

struct Place {
  const TextFile* file = nullptr;
  int line = 0;
  std::string text;

  Location location(std::string_view setting) const;
  Origin origin(std::string_view setting) const;
};

// Cut to a readable length, between characters.
std::string excerpt(std::string_view text);
std::string joined(const NameList& names, std::string_view separator);
// "a, b and 4 more"
std::string abridged(NameList names);
// The lower-cased items of a comma list, without empty ones.
NameList names_in(std::string_view list);
std::vector<std::string_view> words_in(std::string_view text);

// Collects diagnostics, and throws InputError when the input is past a limit.
class Problems {
 public:
  explicit Problems(std::vector<Diagnostic>& diagnostics) : diagnostics_(diagnostics) {}

  void error(const Place& at, std::string problem, std::string remedy);
  // A warning is given once, where it first applies.
  void warning(const Place& at, std::string problem, std::string remedy);
  // A warning about something that is therefore neither set nor unset.
  void unknown(const Place& at, std::string_view setting, std::string problem, std::string remedy);
  // Lists and loops multiply, so the work is counted rather than the text.
  void spend(std::size_t work, const Place& at);
  void count_input(const TextFile& file) { bytes_ += file.bytes.size(); }
  [[noreturn]] static void refuse(const Place& at, std::string problem, std::string remedy);

  const std::vector<Location>& unknown_values() const { return unknown_values_; }

 private:
  std::vector<Diagnostic>& diagnostics_;
  std::vector<Location> unknown_values_;
  std::set<std::string> said_;
  std::size_t errors_ = 0;
  std::size_t work_ = 0;
  std::size_t bytes_ = 0;
};

struct Field {
  std::string key;    // as written; empty for a bare name
  std::string value;  // empty for unset
  char sign = '=';    // or the + or - of += and -=
  bool cut = false;   // SHO-1
  int line = 0;       // if it is not the record's
};

enum class Entity { Qos, Cluster, Account, User };

// The more complete form comes first.
enum class Form { Dump, Json, Parsable, Manager, Columns, Shares, Commands };

// A QOS, or an association, as a listing shows it.
struct Record {
  Entity entity = Entity::Account;
  Place at;
  std::string cluster;
  std::string name;  // of the QOS or account
  std::string user;
  std::optional<std::string> partition;  // none if the form does not say
  std::vector<Field> fields;
};

// "qos high", "account lab", "user ann in lab"
std::string title_of(const Record& record);

struct Listing {
  Form form = Form::Dump;
  bool lists_users = true;
  std::vector<Record> records;
};

struct Command {
  enum class Verb { Add, Modify, Delete, Load };
  Verb verb = Verb::Add;
  Entity entity = Entity::Account;
  Place at;
  std::vector<Field> where;  // for add and load, every word
  std::vector<Field> set;
};

}  // namespace sverify::accounting
