#include "report/junit.h"

#include <fmt/core.h>

#include <boost/property_tree/ptree.hpp>
#include <boost/property_tree/xml_parser.hpp>
#include <sstream>

#include "report/check_report.h"
#include "report/wording.h"

namespace sverify {
namespace {

using Tree = boost::property_tree::ptree;

Tree& add(Tree& parent, const std::string& element, const std::string& text = {}) {
  return parent.add_child(element, Tree(text));
}

void set(Tree& element, const std::string& attribute, const std::string& value) {
  add(element, "<xmlattr>." + attribute, printable(value));
}

void add_outcome(Tree& test, const PropertyResult& result, const std::vector<Finding>& findings,
                 const Gate& gate, bool interrupted) {
  std::vector<Finding> failing;
  std::vector<Finding> others;
  for (const Finding& finding : findings) {
    if (finding.property == result.property)
      (gate.fails(finding) ? failing : others).push_back(finding);
  }
  const std::string verdict =
      to_string(result.verdict) + (result.detail.empty() ? "" : ": " + result.detail);
  if (!failing.empty()) {
    Tree& failure = add(test, "failure", findings_text(failing, {}, SIZE_MAX));
    set(failure, "message", failing.front().message);
    set(failure, "type", to_string(failing.front().severity));
  } else if (gate.undecided(result) || (interrupted && result.verdict == Verdict::Unknown)) {
    set(add(test, "error"), "message", verdict);
  } else if (result.verdict == Verdict::Violated) {
    set(add(test, "skipped"), "message",
        "violated; its findings are old, accepted, below --fail-on or under another property");
  } else if (result.verdict != Verdict::Proved) {
    set(add(test, "skipped"), "message", verdict);
  }
  if (!others.empty()) add(test, "system-out", findings_text(others, {}, SIZE_MAX));
}

}  // namespace

std::string junit_suite(const std::string& name, const CheckResult& result,
                        const std::vector<Finding>& findings, const Gate& gate,
                        const std::string& remarks) {
  Tree document;
  Tree& suite = add(add(document, "testsuites"), "testsuite");
  std::size_t failures = 0;
  std::size_t errors = 0;
  std::size_t skipped = 0;
  for (const PropertyResult& each : result.results) {
    Tree& test = add(suite, "testcase");
    set(test, "name", each.property);
    set(test, "classname", "sverify");
    set(test, "time", fmt::format("{:.3f}", each.seconds));
    add_outcome(test, each, findings, gate, result.interrupted);
    failures += test.count("failure");
    errors += test.count("error");
    skipped += test.count("skipped");
  }
  if (gate.fails(*result.site)) {
    Tree& test = add(suite, "testcase");
    set(test, "name", "slurmctld starts");
    set(test, "classname", "sverify");
    set(add(test, "failure"), "message",
        refusal_text(*result.site, refusals(*result.site).front()));
    ++failures;
  }
  if (result.interrupted && errors == 0) {
    Tree& test = add(suite, "testcase");
    set(test, "name", "the check finishes");
    set(test, "classname", "sverify");
    set(add(test, "error"), "message", "it was cut short");
    ++errors;
  }
  set(suite, "name", name);
  set(suite, "tests", std::to_string(suite.count("testcase")));
  set(suite, "failures", std::to_string(failures));
  set(suite, "errors", std::to_string(errors));
  set(suite, "skipped", std::to_string(skipped));
  set(suite, "time", fmt::format("{:.3f}", result.seconds));
  add(suite, "system-out",
      files_text(result, true) + "\n" + release_text(*result.site) + "\n" + remarks +
          caveats_text(result, {.verbose = true}) + verdict_line(result, {}));

  std::ostringstream text;
  write_xml(text, document, boost::property_tree::xml_writer_make_settings<std::string>(' ', 2));
  return text.str();
}

std::string junit_report(const CheckResult& result, const Gate& gate) {
  return junit_suite("sverify check", result, result.findings, gate);
}

}  // namespace sverify
