// History as a trace: each job arrives when it was submitted and runs as long as it did.
#include <fmt/core.h>

#include <ctime>

#include "formats/strings.h"
#include "formats/trace/flag_values.h"
#include "formats/trace/readers.h"
#include "formats/trace/sacct_request.h"
#include "model/diagnostic.h"
#include "model/duration.h"

namespace sverify::trace {
namespace {

void require_columns(const SacctTable& table) {
  const auto any = [&](std::initializer_list<const char*> columns) {
    return std::any_of(columns.begin(), columns.end(),
                       [&](const char* name) { return table.has(name); });
  };
  std::string missing;
  const auto need = [&](bool present, const char* name) {
    if (!present) missing.append(missing.empty() ? "" : ", ").append(name);
  };
  need(any({"user", "uid"}), "User");
  need(table.has("submit"), "Submit");
  need(any({"elapsed", "elapsedraw"}) || (table.has("start") && table.has("end")), "Start and End");
  need(any({"timelimit", "timelimitraw"}), "Timelimit");
  need(any({"alloctres", "reqtres", "alloccpus", "ncpus", "reqcpus"}), "AllocTRES");
  if (!missing.empty()) table.fail("sacct's output lacks the columns " + missing, kSacctCommand);
}

// Seconds since 1970, taking the clock for UTC; none for what has not happened.
std::optional<Seconds> moment_in(const SacctTable& row, const char* column) {
  std::string text(row[column]);
  if (text.empty() || same_word(text, "Unknown") || same_word(text, "None")) return std::nullopt;
  if (text.size() <= 10 && text.find_first_not_of("0123456789") == std::string::npos)
    return std::stoll(text);
  std::replace(text.begin(), text.end(), ' ', 'T');
  std::tm fields{};
  const char* const end = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &fields);
  if (end == nullptr || *end != '\0') {
    row.fail(fmt::format("the {} column cannot be {}", column, excerpt(row[column])),
             "write times as 2026-01-05T14:30:00, as sacct does with SLURM_TIME_FORMAT unset");
  }
  return timegm(&fields);
}

std::optional<Seconds> span_in(const SacctTable& row, const char* column, const char* prefix = "") {
  if (row[column].empty()) return std::nullopt;
  const std::optional<Seconds> span = parse_slurm_time(prefix + std::string(row[column]));
  if (!span || *span > kLatest) {
    row.fail(fmt::format("the {} column cannot be {}", column, excerpt(row[column])),
             "write it as sacct does");
  }
  return span;
}

std::string state_in(const SacctTable& row) {
  return lower(row["state"].substr(0, row["state"].find(' ')));
}

class History {
 public:
  explicit History(const std::string& file) : file_(file) {}

  void add(const SacctTable& row) {
    const std::string id(row.first_of({"jobid", "jobidraw"}));
    if (id.find('.') != std::string::npos) return;  // a step
    TraceJob job = job_in(row, id);
    budget_.spend(job.request, 0, file_, row.line());

    // A requeued job has a row for each attempt. The simulation does its own requeuing.
    Seen& seen = seen_[id];
    if (seen.count > 0 && (seen.requeued || seen.submit == job.at)) {
      TraceJob& first = trace_.jobs[seen.index];
      first.runtime = job.runtime;
      first.cancel = job.cancel;
    } else {
      if (++seen.count > 1) job.name += fmt::format("#{}", seen.count);
      seen.index = trace_.jobs.size();
      trace_.jobs.push_back(job);
    }
    const std::string state = state_in(row);
    seen.requeued =
        state == "requeued" || state == "preempted" || state == "node_fail" || state == "resizing";
    seen.submit = job.at;
  }

  Trace finish() && {
    if (trace_.jobs.empty())
      throw InputError(file_, 0, "sacct's output lists no job", "widen its -S and -E, and add -a");
    if (latest_ - earliest_ > kLatest)
      throw InputError(file_, 0, "the history spans more than ten years",
                       "check its dates, or split it");
    for (TraceJob& job : trace_.jobs) {
      job.at -= earliest_;
      if (job.cancel) job.cancel = std::max(job.at, *job.cancel - earliest_);
    }
    trace_.until = latest_ - earliest_;
    return std::move(trace_);
  }

 private:
  struct Seen {
    int count = 0;  // job ids wrap around
    std::size_t index = 0;
    Seconds submit = 0;
    bool requeued = false;
  };

  TraceJob job_in(const SacctTable& row, const std::string& id) {
    TraceJob job{.name = id.substr(0, id.find("_[")),
                 .user = std::string(row.first_of({"user", "uid"})),
                 .request = request_in(row)};
    const std::optional<Seconds> submit = moment_in(row, "submit");
    if (!submit || id.empty() || job.user.empty())
      row.fail("the job has no JobID, User or Submit time", "fill it in, or remove the row");
    job.at = *submit;
    earliest_ = std::min(earliest_, job.at);
    latest_ = std::max(latest_, job.at);
    read_run(row, job);

    // Whatever held it back, a dependency, --begin or a hold, becomes a delay.
    if (const std::optional<Seconds> eligible = moment_in(row, "eligible")) {
      job.request.begin_after = std::clamp<Seconds>(*eligible - job.at, 0, kLatest);
    } else if (row.has("eligible") && !job.runtime && !moment_in(row, "start")) {
      job.request.hold = true;
    }
    return job;
  }

  void read_run(const SacctTable& row, TraceJob& job) {
    const std::optional<Seconds> start = moment_in(row, "start");
    const std::optional<Seconds> end = moment_in(row, "end");
    const std::string state = state_in(row);
    std::optional<Seconds> elapsed =
        row.has("elapsed") ? span_in(row, "elapsed") : span_in(row, "elapsedraw", "0:");
    if (!elapsed && start && end)
      elapsed = std::max<Seconds>(*end - *start - span_in(row, "suspended").value_or(0), 0);
    latest_ = std::max(latest_, end.value_or(start.value_or(job.at) + elapsed.value_or(0)));

    const bool unfinished = state == "pending" || state == "running" || state == "suspended" ||
                            (row.has("end") && !end);
    if (unfinished) return;
    if ((row.has("start") && !start) || (state == "cancelled" && elapsed == 0)) {
      job.cancel = end.value_or(job.at);
    } else if (state != "timeout" || !job.request.time) {
      job.runtime = elapsed;
    }
  }

  const std::string& file_;
  Trace trace_;
  Budget budget_;
  std::unordered_map<std::string, Seen> seen_;
  Seconds earliest_ = kNever;
  Seconds latest_ = -kNever;
};

}  // namespace

std::optional<Trace> read_sacct(const TextFile& file, const std::vector<std::string_view>& lines) {
  std::optional<SacctTable> table = SacctTable::find(file, lines);
  if (!table) return std::nullopt;
  require_columns(*table);
  History history(file.path);
  while (table->next()) history.add(*table);
  return std::move(history).finish();
}

}  // namespace sverify::trace
