#pragma once

#include <string>
#include <vector>

#include "verifier/result.h"

// GitHub- and GitLab-flavoured Markdown, for a pull request. Each block ends with a blank line.
namespace sverify {

// Any text, as text: no markup, link, mention or HTML comes of it.
std::string markdown_text(const std::string& text);
// The same as a code span, for use outside tables.
std::string markdown_code(const std::string& text);

std::string locations_markdown(const std::vector<Location>& locations);
// A section for each error and warning, and a list of the notes and accepted findings.
std::string findings_markdown(const std::vector<Finding>& findings);
// The verdicts, what was read, and what is not covered.
std::string verdicts_markdown(const CheckResult& result);

}  // namespace sverify
