#include "formats/conf/statement.h"

#include <algorithm>

#include "formats/strings.h"

namespace sverify::conf {
namespace {

constexpr std::size_t kReadableLength = 160;

// Never inside a UTF-8 sequence.
std::string cut(std::string_view text, std::size_t length) {
  if (text.size() <= length) return std::string(text);
  while (length > 0 && (text[length] & 0xC0) == 0x80) --length;
  return std::string(text.substr(0, length)) + "...";
}

// A long line is cut so that both its first word and the pair stay in view.
std::string line_around(const Pair& pair) {
  const std::string_view bytes = pair.file->bytes;
  std::size_t start = pair.begin == 0 ? 0 : bytes.rfind('\n', pair.begin - 1) + 1;
  if (start == 0 && bytes.starts_with("\xEF\xBB\xBF")) start = 3;
  std::string_view rest = bytes.substr(start, pair.begin - start + kReadableLength + 1);
  rest = rest.substr(0, rest.find_first_of("#\n", pair.begin - start));
  std::string_view line = trim(rest);
  if (line.ends_with('\\')) line = trim(line.substr(0, line.size() - 1));
  if (line.size() <= kReadableLength || pair.begin - start < kReadableLength / 2) {
    return cut(line, kReadableLength);
  }
  return cut(line.substr(0, line.find_first_of(" \t,")), kReadableLength / 4) + " ... " +
         cut(trim(rest.substr(pair.begin - start, pair.end - pair.begin)), kReadableLength / 2);
}

}  // namespace

Origin Pair::origin() const {
  if (!made) made = std::make_shared<Location>(Location{file->name, line, key, line_around(*this)});
  return made;
}

bool Statement::sets_defaults() const {
  return (scope == Scope::Node || scope == Scope::Partition) && same_word(head().value, "DEFAULT");
}

const Pair* Statement::find(std::string_view name) const {
  const auto found =
      std::find_if(pairs.rbegin(), pairs.rend(), [&](const Pair& pair) { return pair.is(name); });
  return found == pairs.rend() ? nullptr : &*found;
}

void Record::add(const Pair& pair) {
  if (pair.known == nullptr) return;
  std::erase_if(pairs_, [&](const Pair* old) { return old->known == pair.known; });
  pairs_.push_back(&pair);
}

void Record::add(const Statement& statement) {
  for (const Pair& pair : statement.pairs) add(pair);
}

const Pair* Record::find(std::string_view name) const {
  const auto found =
      std::find_if(pairs_.begin(), pairs_.end(), [&](const Pair* pair) { return pair->is(name); });
  return found == pairs_.end() ? nullptr : *found;
}

const Pair* Record::strongest(std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) {
    if (const Pair* pair = find(name)) return pair;
  }
  return nullptr;
}

Record global_keys(const std::vector<Statement>& statements) {
  Record record;
  for (const Statement& statement : statements) {
    if (statement.scope == Scope::Global) record.add(statement);
  }
  return record;
}

std::vector<Pair> options_of(const Pair& list) {
  const std::string_view bytes = std::string_view(list.file->bytes).substr(0, list.end);
  const Scope scope = scope_opened_by(list.key);
  std::vector<Pair> options;
  std::size_t from = list.begin;
  int line = list.line;
  bool found = true;
  for (const std::string& item : items_of(list.value)) {
    const std::size_t equals = std::min(item.find('='), item.size());
    Pair option{item.substr(0, equals), item.substr(std::min(equals + 1, item.size())), list.file};
    option.known = is_option(scope) ? find_key(scope, option.key) : nullptr;
    // From an entry that a continuation splits on, the entries get an empty range.
    const std::size_t after = options.empty() ? list.value_begin : options.back().end;
    const std::size_t at = found ? bytes.find(item, after) : std::string_view::npos;
    found = at != std::string_view::npos;
    option.begin = found ? at : from;
    option.end = option.begin + (found ? item.size() : 0);
    option.value_begin = option.end - (found ? option.value.size() : 0);
    line += static_cast<int>(std::count(&bytes[from], &bytes[option.begin], '\n'));
    option.line = line;
    from = option.begin;
    options.push_back(std::move(option));
  }
  return options;
}

std::vector<std::string> items_of(std::string_view list) {
  std::vector<std::string> items;
  for (const std::string_view item : split(list, ',')) {
    if (!trim(item).empty()) items.emplace_back(trim(item));
  }
  return items;
}

}  // namespace sverify::conf
