#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "formats/text_file.h"

namespace sverify::trace {

inline constexpr const char* kSacctCommand =
    "save `sacct -a -X -D -P -S START -o "
    "JobID,User,Account,Partition,QOS,Submit,Eligible,Start,End,"
    "Timelimit,State,ReqTRES,AllocTRES`";

// The rows of `sacct -P` or `-p`, read one at a time. Columns go by their names in lower case.
class SacctTable {
 public:
  // None if no line near the top is a header. Throws InputError for sacct's fixed-width form.
  static std::optional<SacctTable> find(const TextFile& file,
                                        const std::vector<std::string_view>& lines);

  bool has(const char* column) const { return columns_.contains(column); }
  // Moves to the next row, past blank lines and repeated headers.
  bool next();
  // Empty if there is no such column.
  std::string_view operator[](const char* column) const;
  // The first of these that is not empty.
  std::string_view first_of(std::initializer_list<const char*> columns) const;

  int line() const { return static_cast<int>(index_) + 1; }
  [[noreturn]] void fail(std::string problem, std::string remedy) const;

 private:
  SacctTable(const TextFile& file, const std::vector<std::string_view>& lines, std::size_t header,
             char separator);

  const TextFile* file_;
  const std::vector<std::string_view>* lines_;
  std::size_t header_;
  std::size_t index_;
  char separator_;
  std::size_t width_ = 0;
  std::unordered_map<std::string, std::size_t> columns_;
  std::vector<std::string_view> cells_;
};

}  // namespace sverify::trace
