#pragma once

#include <string>

#include "report/gate.h"
#include "report/text.h"
#include "verifier/diff.h"

// What a change does, in each format. Added findings always come first.
namespace sverify {

std::string diff_text(const DiffResult& result, const TextOptions& options);
std::string diff_markdown(const DiffResult& result);
std::string diff_json(const DiffResult& result);
std::string diff_sarif(const DiffResult& result);
std::string diff_junit(const DiffResult& result, const Gate& gate);
std::string diff_html(const DiffResult& result);

}  // namespace sverify
