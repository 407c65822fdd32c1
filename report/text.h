#pragma once

#include <string>
#include <vector>

#include "report/printable.h"
#include "verifier/result.h"

namespace sverify {

inline constexpr std::size_t kColumns = 100;

struct TextOptions {
  Style style;
  bool verbose = false;  // every trace and patch, and the assumptions in full
  bool chart = false;    // draw each trace that gets a table
};

std::string text_report(const CheckResult& result, const TextOptions& options);

// The pieces, for other reports. Each ends with a newline unless it is empty.

// The gravest finding in full, the next ones too while about `lines` lines allow, then compact
// ones. A note or an accepted finding takes one line.
std::string findings_text(const std::vector<Finding>& findings, const TextOptions& options,
                          std::size_t lines);
// "  --> file:line  text"
std::string locations_text(const std::vector<Location>& locations, const Style& style);
// A wrapped paragraph that hangs from "label: ", indented by `indent`. The text is printable.
std::string paragraph(const std::string& label, const std::string& text, const Style& style,
                      Ink ink = Ink::Bold, std::size_t indent = 0);
// What the verdicts do not cover.
std::string caveats_text(const CheckResult& result, const TextOptions& options);
std::string verdict_line(const CheckResult& result, const Style& style);

}  // namespace sverify
