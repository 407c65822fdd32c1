// trace.yaml is read as a stream of events: a tree of 100,000 jobs would take a gigabyte, and would
// hide duplicate keys.
#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <sstream>
#include <unordered_map>
#include <utility>

#include "formats/spelling.h"
#include "formats/trace/flag_values.h"
#include "formats/trace/readers.h"
#include "formats/trace_file.h"

namespace sverify::trace {
namespace {

constexpr std::size_t kMaxNameBytes = 256;
constexpr Count kMaxSpikes = 10'000;
constexpr const char* kShape =
    "a trace has `until: SECONDS` and `jobs:`, a list of {name, at, user, sbatch}";

enum class Place { Document, Top, Jobs, Job, Loop, Names, Spikes, Spike };

const std::vector<std::string>& keys_of(Place place) {
  static const std::vector<std::string> top{"until",    "jobs", "property", "victim",
                                            "culprits", "loop", "spikes"};
  static const std::vector<std::string> job{"name",   "at",   "user",   "runtime", "cancel",
                                            "sbatch", "srun", "salloc", "qsub"};
  static const std::vector<std::string> loop{"start", "period", "jobs"};
  static const std::vector<std::string> spike{"node", "at", "duration"};
  if (place == Place::Top) return top;
  if (place == Place::Spike) return spike;
  return place == Place::Job ? job : loop;
}

struct Frame {
  Place place = Place::Document;
  int line = 0;
  std::vector<std::string> seen;
  std::string key;  // whose value comes next

  bool is_map() const {
    return place == Place::Top || place == Place::Job || place == Place::Loop ||
           place == Place::Spike;
  }
  bool has(const char* name) const {
    return std::find(seen.begin(), seen.end(), name) != seen.end();
  }
};

class Reader : public YAML::EventHandler {
 public:
  explicit Reader(const std::string& file) : file_(file) {}

  Trace finish() && {
    if (!complete_) fail("the file holds no trace", kShape);
    for (const auto& [name, line] : mentions_) {
      line_ = line;
      if (!is_job(name)) fail("there is no job " + excerpt(name), "name one of the trace's jobs");
    }
    return std::move(trace_);
  }

  void OnDocumentStart(const YAML::Mark& mark) override { line_ = mark.line + 1; }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& /*mark*/, YAML::anchor_t /*anchor*/) override {
    if (frames_.back().place == Place::Document) return;
    const std::string key = std::exchange(frames_.back().key, {});
    if (key.empty()) fail("an entry is empty", "fill it in or remove it");
    if (is_command(key)) return set_job(key, "");
    if (key != "runtime" && key != "cancel" && !is_nested(key)) {
      fail(fmt::format("`{}` has no value", key), "give it one");
    }
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    line_ = mark.line + 1;
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end())
      fail("an alias stands for a list or a mapping", "write it out, or alias only single values");
    scalar(found->second);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    line_ = mark.line + 1;
    if (anchor != YAML::NullAnchor) anchors_[anchor] = value;
    scalar(value);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/,
                       YAML::anchor_t /*anchor*/, YAML::EmitterStyle::value /*style*/) override {
    line_ = mark.line + 1;
    const Frame& frame = frames_.back();
    if (frame.key == "jobs" && frame.place == Place::Top) return open(Place::Jobs);
    if (frame.key == "spikes") return open(Place::Spikes);
    if (frame.key != "jobs" && frame.key != "culprits") misplaced("a list");
    names_ = frame.key == "jobs" ? &trace_.loop->jobs : &trace_.culprits;
    open(Place::Names);
  }

  void OnSequenceEnd() override { frames_.pop_back(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t /*anchor*/,
                  YAML::EmitterStyle::value /*style*/) override {
    line_ = mark.line + 1;
    const Frame& frame = frames_.back();
    if (frame.place == Place::Document) {
      if (complete_) fail("the file holds a second trace", "keep one");
      open(Place::Top);
    } else if (frame.place == Place::Jobs) {
      trace_.jobs.emplace_back();
      flag_bytes_ = 0;
      open(Place::Job);
    } else if (frame.place == Place::Spikes) {
      if (std::ssize(trace_.spikes) == kMaxSpikes)
        fail(fmt::format("the trace has more than {} spikes", kMaxSpikes), "split it");
      trace_.spikes.emplace_back();
      open(Place::Spike);
    } else if (frame.key == "loop") {
      trace_.loop.emplace();
      open(Place::Loop);
    } else {
      misplaced("a mapping");
    }
  }

  void OnMapEnd() override {
    const Frame& frame = frames_.back();
    line_ = frame.line;
    if (frame.place == Place::Job) {
      require(frame, "the job", {"name", "at", "user"});
      finish_job(frame);
    } else if (frame.place == Place::Spike) {
      require(frame, "the spike", {"node", "at", "duration"});
    } else if (frame.place == Place::Loop) {
      require(frame, "the loop", {"start", "period"});
    } else {
      require(frame, "the trace", {"until"});
      complete_ = true;
    }
    frames_.pop_back();
  }

 private:
  static std::optional<Command> command_named(const std::string& key) {
    for (const Command command : {Command::Sbatch, Command::Srun, Command::Salloc, Command::Qsub}) {
      if (key == to_string(command)) return command;
    }
    return std::nullopt;
  }

  static bool is_command(const std::string& key) { return command_named(key).has_value(); }

  static bool is_nested(const std::string& key) {
    return key == "jobs" || key == "culprits" || key == "loop" || key == "spikes";
  }

  [[noreturn]] void fail(std::string problem, std::string remedy) const {
    throw InputError(file_, line_, std::move(problem), std::move(remedy));
  }

  [[noreturn]] void misplaced(const char* what) const {
    const std::string& key = frames_.back().key;
    // yaml-cpp takes a mapping that is not closed for the key of another.
    if (key.empty() && frames_.back().is_map())
      fail(fmt::format("{} stands where a key should", what), "check that each bracket is closed");
    fail(key.empty() ? fmt::format("{} does not belong here", what)
                     : fmt::format("`{}` cannot be {}", key, what),
         is_command(key) ? "write the flags as one quoted string" : kShape);
  }

  void open(Place place) {
    frames_.back().key.clear();
    frames_.push_back({place, line_});
  }

  void require(const Frame& frame, const char* what,
               std::initializer_list<const char*> keys) const {
    for (const char* key : keys) {
      if (!frame.has(key)) fail(fmt::format("{} has no `{}`", what, key), "add it");
    }
  }

  void scalar(const std::string& value) {
    Frame& frame = frames_.back();
    if (frame.place == Place::Names) return names_->push_back(mention(value));
    if (!frame.is_map()) misplaced("plain text");
    if (frame.key.empty()) return set_key(frame, value);
    if (is_nested(frame.key)) misplaced("plain text");
    const std::string key = std::exchange(frame.key, {});
    if (frame.place == Place::Job) return set_job(key, value);
    if (key == "node") trace_.spikes.back().node = name(value);
    if (key == "at") trace_.spikes.back().at = seconds(key, value);
    if (key == "duration") trace_.spikes.back().duration = seconds(key, value);
    if (key == "until") trace_.until = seconds(key, value);
    if (key == "property") trace_.property = name(value);
    if (key == "victim") trace_.victim = mention(value);
    if (key == "start") trace_.loop->start = seconds(key, value);
    if (key == "period") trace_.loop->period = seconds(key, value);
  }

  void set_key(Frame& frame, const std::string& key) const {
    const std::vector<std::string>& known = keys_of(frame.place);
    if (std::find(known.begin(), known.end(), key) == known.end()) {
      const std::string near = nearest_spelling(key, known);
      std::string all;
      for (const std::string& one : known) all += (all.empty() ? "" : ", ") + one;
      fail("unknown key " + excerpt(key),
           near.empty() ? "use " + all : fmt::format("write `{}`", near));
    }
    if (frame.has(key.c_str())) fail(fmt::format("`{}` is given twice", key), "keep one");
    frame.seen.push_back(key);
    frame.key = key;
  }

  void set_job(const std::string& key, const std::string& value) {
    TraceJob& job = trace_.jobs.back();
    if (key == "name") job.name = name(value);
    if (key == "user") job.user = name(value);
    if (key == "at") job.at = seconds(key, value);
    if (key == "runtime") job.runtime = seconds(key, value);
    if (key == "cancel") job.cancel = seconds(key, value);
    const std::optional<Command> command = command_named(key);
    if (!command) return;
    job.request = parse_flags(*command, value, file_, line_);
    flag_bytes_ = value.size();
  }

  void finish_job(const Frame& frame) {
    const TraceJob& job = trace_.jobs.back();
    if (std::count_if(frame.seen.begin(), frame.seen.end(), is_command) > 1) {
      fail("the job has more than one of sbatch, srun, salloc and qsub", "keep one");
    }
    if (job.cancel && *job.cancel < job.at) {
      fail("the job is cancelled before it is submitted",
           "`cancel` counts from time zero, as `at` does");
    }
    if (!job.request.array.empty() && job.request.interactive()) {
      fail("only sbatch has --array", "submit the job with sbatch");
    }
    if (const auto [first, added] = lines_.emplace(job.name, line_); !added) {
      fail(fmt::format("the name {} is taken by the job on line {}", excerpt(job.name),
                       first->second),
           "give each job its own");
    }
    budget_.spend(job.request, flag_bytes_, file_, line_);
  }

  Seconds seconds(const std::string& key, const std::string& value) const {
    try {
      return count_in(value, 0, kLatest);
    } catch (const BadValue& bad) {
      fail(fmt::format("`{}` cannot be {}", key, excerpt(value)), bad.remedy + " (seconds)");
    }
  }

  const std::string& name(const std::string& value) const {
    if (value.empty() || value.size() > kMaxNameBytes) {
      fail(excerpt(value) + " cannot be a name", fmt::format("use 1 to {} bytes", kMaxNameBytes));
    }
    return value;
  }

  const std::string& mention(const std::string& value) {
    if (++mention_count_ > 2 * kMaxJobs) fail("too many jobs are named", "name each job once");
    mentions_.emplace(name(value), line_);
    return value;
  }

  // An array's tasks are NAME_INDEX.
  bool is_job(const std::string& name) const {
    return lines_.contains(name) || lines_.contains(name.substr(0, name.rfind('_')));
  }

  const std::string& file_;
  int line_ = 1;
  Trace trace_;
  bool complete_ = false;
  std::vector<Frame> frames_{Frame{}};
  std::vector<std::string>* names_ = nullptr;
  std::unordered_map<YAML::anchor_t, std::string> anchors_;
  std::unordered_map<std::string, int> lines_;  // of each job
  std::unordered_map<std::string, int> mentions_;
  Count mention_count_ = 0;
  std::size_t flag_bytes_ = 0;
  Budget budget_;
};

}  // namespace

Trace read_yaml(const TextFile& file) {
  std::istringstream stream(file.bytes);
  Reader reader(file.path);
  try {
    YAML::Parser parser(stream);
    // yaml-cpp can report an empty document for ever at a stray comma, so the count is bounded.
    for (int documents = 0; parser.HandleNextDocument(reader); ++documents) {
      if (documents == 2)
        throw InputError(file.path, 0, "the file is not one YAML document", kShape);
    }
  } catch (const YAML::Exception& error) {
    throw InputError(file.path, error.mark.line + 1, "this is not valid YAML (" + error.msg + ")",
                     "put flags in quotes, close each bracket, and indent with spaces");
  }
  return std::move(reader).finish();
}

}  // namespace sverify::trace
