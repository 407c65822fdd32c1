#include "cli/check_options.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <mutex>

#include "formats/case_writer.h"
#include "formats/site_sources.h"
#include "verifier/budget.h"

namespace sverify {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

std::atomic<bool> interrupted = false;
std::atomic<bool> progress_on_screen = false;
const Stopwatch since_start;
std::optional<std::jthread> reading;

// A second Ctrl-C ends the process.
void on_interrupt(int signal) {
  interrupted = true;
  std::signal(signal, SIG_DFL);
}

// Reading may block on a pipe or a dead mount, so it cannot be asked to stop. It gets a moment to
// finish, after which the usual report is printed; failing that, there is nothing to report.
void watch_reading(const std::stop_token& read, double timeout) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  const auto ends_within = [&](Clock::duration time) {
    return never.wait_for(lock, read, time, [&] { return read.stop_requested(); });
  };
  while (!interrupted && (timeout == 0 || since_start.seconds() < timeout)) {
    if (ends_within(20ms)) return;
  }
  if (ends_within(500ms)) return;
  fmt::print(stderr, "sverify: stopped while reading the input; nothing was checked\n");
  std::_Exit(kUndecided);
}

// One line that is rewritten on a terminal; in a log, a line now and then.
class Progress {
 public:
  void report(const std::string& step) {
    const std::lock_guard lock(mutex_);
    const Clock::time_point now = Clock::now();
    if (now < next_) return;
    next_ = now + (terminal_ ? 100ms : 10s);
    const std::string line = fmt::format("{} s: {}", (now - start_) / 1s, printable(step));
    if (terminal_) {
      progress_on_screen = true;
      fmt::print(stderr, "\r\x1b[K{}", shorten(line, 78));
    } else {
      fmt::print(stderr, "sverify: {}\n", line);
    }
  }

 private:
  std::mutex mutex_;
  bool terminal_ = isatty(STDERR_FILENO) != 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_ = start_ + (terminal_ ? 1s : 5s);
};

double timeout_of(const Arguments& arguments) {
  constexpr double kLongest = 1e7;
  const std::optional<std::string> text = arguments.value("timeout");
  if (!text) return 0;
  char* end = nullptr;
  const double seconds = std::strtod(text->c_str(), &end);
  if (*end == '\0' && seconds > 0 && seconds <= kLongest) return seconds;
  throw InputError("", 0, fmt::format("--timeout cannot be '{}'", printable(*text)),
                   "give a number of seconds above 0, such as 60 or 0.5");
}

void spare_input(const std::string& path, const Arguments& arguments) {
  const std::string output = arguments.value("output").value_or("");
  std::error_code error;
  if (std::filesystem::is_regular_file(output, error) &&
      std::filesystem::equivalent(output, path, error))
    throw InputError(output, 0, "-o would replace this file, which is part of the input",
                     "choose another file");
}

}  // namespace

void spare_files(const Site& site, const Arguments& arguments) {
  for (const TextFile& file : site.sources->folder.loaded()) spare_input(file.path, arguments);
}

std::vector<Option> with_check_options(std::vector<Option> own) {
  using enum Option::Kind;
  own.insert(
      own.end(),
      {{"policy", Value, "FILE",
        "promises, workload and accepted findings (default: sverify.yaml)"},
       {"property", Repeated, "ID", "only this property or promise (repeatable)"},
       {"save-traces", Value, "DIR", "write each finding's trace as a case, in DIR/<finding id>/"},
       {"fail-on", Value, "LEVEL", "the severity that gives exit 1: error, warning or never"},
       {"fail-on-undecided", Flag, "", "exit 3 on any bounded or unknown verdict"},
       {"strict", Flag, "", "lift the default assumptions"},
       {"verbose,v", Flag, "", "show every trace and patch, and the assumptions in full"},
       {"chart", Flag, "", "also draw each trace as nodes against time"},
       {"no-fixes", Flag, "", "do not look for fixes"},
       {"depth", Value, "N", "how far to search"},
       {"timeout", Value, "SECONDS", "stop searching after this long"},
       {"jobs", Value, "N", "threads to use (default: one a core)"},
       {"emit-smt", Value, "DIR", "write the queries there as SMT-LIB"}});
  return own;
}

void start_clock(const Arguments& arguments) {
  const double timeout = timeout_of(arguments);
  std::signal(SIGINT, on_interrupt);
  reading.emplace([timeout](const std::stop_token& read) { watch_reading(read, timeout); });
}

CheckOptions check_options(const Arguments& arguments) {
  reading.reset();
  CheckOptions options;
  options.properties = arguments.values("property");
  options.strict = arguments.has("strict");
  options.fixes = !arguments.has("no-fixes");
  options.depth = static_cast<int>(arguments.number("depth", 1, 64).value_or(options.depth));
  options.timeout = timeout_of(arguments);
  options.jobs = static_cast<int>(arguments.number("jobs", 1, 1024).value_or(options.jobs));
  options.emit_smt = arguments.value("emit-smt").value_or("");
  options.interrupt = &interrupted;
  options.progress = [progress = std::make_shared<Progress>()](const std::string& step) {
    progress->report(step);
  };
  return after_spending(options, since_start.seconds());
}

std::optional<PolicyFile> load_policy(const Site& site, const Arguments& arguments) {
  constexpr const char* kUsualName = "sverify.yaml";
  if (const auto path = arguments.value("policy")) {
    spare_input(*path, arguments);
    return read_policy(read_text_file(*path));
  }
  const std::filesystem::path beside =
      std::filesystem::path(site.sources->folder.path()) / kUsualName;
  std::error_code error;
  if (!exists(symlink_status(beside, error))) return std::nullopt;
  spare_input(beside, arguments);
  TextFile file = read_text_file(beside);
  file.name = kUsualName;
  return read_policy(file);
}

void end_progress() {
  if (progress_on_screen.exchange(false)) fmt::print(stderr, "\r\x1b[K");
}

Gate gate_of(const Arguments& arguments, const std::string& usual) {
  const std::string level =
      arguments.has("fail-on") ? arguments.choice("fail-on", {"error", "warning", "never"}) : usual;
  Gate gate{std::nullopt, arguments.has("fail-on-undecided")};
  if (level != "never") gate.fail_on = level == "error" ? Severity::Error : Severity::Warning;
  return gate;
}

TextOptions text_options(const Arguments& arguments) {
  return {{wants_colour(arguments)}, arguments.has("verbose"), arguments.has("chart")};
}

void save_traces(const std::vector<Finding>& findings, const Arguments& arguments) {
  const std::optional<std::string> folder = arguments.value("save-traces");
  if (!folder) return;
  if (folder->empty()) throw InputError("", 0, "--save-traces is empty", "name a folder");
  for (const Finding& finding : findings) {
    if (finding.trace.jobs.empty()) continue;
    write_case(*folder + "/" + finding.id, *finding.site, finding.trace);
  }
}

ExitStatus exit_status(const std::vector<Finding>& findings, const CheckResult& result,
                       const Gate& gate) {
  if (gate.fails(*result.site) ||
      std::ranges::any_of(findings, [&](const Finding& each) { return gate.fails(each); })) {
    return kFailed;
  }
  const bool undecided = std::ranges::any_of(
      result.results, [&](const PropertyResult& each) { return gate.undecided(each); });
  return undecided || result.interrupted ? kUndecided : kPassed;
}

}  // namespace sverify
