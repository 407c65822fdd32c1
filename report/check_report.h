#pragma once

#include <string>

#include "report/gate.h"
#include "report/text.h"

// A check's result in each format.
namespace sverify {

std::string json_report(const CheckResult& result);
std::string sarif_report(const CheckResult& result);
std::string junit_report(const CheckResult& result, const Gate& gate);
std::string markdown_report(const CheckResult& result);
std::string html_report(const CheckResult& result);

}  // namespace sverify
