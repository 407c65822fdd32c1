#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "formats/conf/keys.h"
#include "formats/text_file.h"
#include "model/setting.h"
#include "model/units.h"

// slurm.conf, gres.conf and scontrol's output all come down to statements of Key=value pairs.
namespace sverify::conf {

struct Pair {
  std::string key;  // as written
  std::string value;
  const TextFile* file = nullptr;
  int line = 0;
  std::size_t begin = 0;  // in file->bytes; the value's range includes its quotes
  std::size_t value_begin = 0;
  std::size_t end = 0;
  const Key* known = nullptr;
  Count number = 0;  // for a number, a time in seconds, or yes and no
  mutable Origin made{};

  bool is(std::string_view name) const { return known != nullptr && known->name == name; }
  Origin origin() const;
  template <class T>
  Setting<T> gives(T result) const {
    return {std::move(result), origin()};
  }
};

// One line, with its continuations. A global key is a statement of one pair.
struct Statement {
  Scope scope = Scope::Global;
  std::vector<Pair> pairs;

  const Pair& head() const { return pairs.front(); }
  // A NodeName=DEFAULT or PartitionName=DEFAULT line.
  bool sets_defaults() const;
  // By the table's spelling. The last copy wins (SYN-4).
  const Pair* find(std::string_view name) const;
};

// Pairs in force, one for each key: the global keys, or a line on top of its DEFAULT lines (SYN-9).
class Record {
 public:
  void add(const Pair& pair);
  void add(const Statement& statement);
  const Pair* find(std::string_view name) const;
  // The first of these that is set.
  const Pair* strongest(std::initializer_list<std::string_view> names) const;
  const std::vector<const Pair*>& pairs() const { return pairs_; }

 private:
  std::vector<const Pair*> pairs_;
};

Record global_keys(const std::vector<Statement>& statements);

// The entries of a comma list such as SchedulerParameters, each with its own place in the file.
std::vector<Pair> options_of(const Pair& list);
// The non-empty entries of a comma list.
std::vector<std::string> items_of(std::string_view list);

}  // namespace sverify::conf
