#pragma once

#include <string>
#include <vector>

#include "report/printable.h"

// What `sverify explain` knows: the sections of docs/explain/ and docs/rules/.
namespace sverify {

struct Entry {
  std::string kind;              // "property", "cause", "pending reason", "term" or "rule"
  std::vector<std::string> ids;  // a pending reason's may hold a *
  std::string title;
  std::string text;  // Markdown
};

const std::vector<Entry>& glossary();
// By id; null if there is none. Letter case decides only between ids that differ in nothing else.
const Entry* find_entry(const std::string& id);
// The same; or for a finding's id, its cause.
const Entry* entry_for(const std::string& id);

// With a lesson that shows it. A pending reason is headed as it was `asked` for, not by its
// pattern.
std::string entry_text(const Entry& entry, const std::string& asked, const Style& style);
std::string glossary_index(const Style& style);

// Markdown paragraphs, lists and code blocks, wrapped for a terminal.
std::string plain_text(std::string_view markdown, const Style& style);

}  // namespace sverify
