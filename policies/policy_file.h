#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/text_file.h"
#include "model/named.h"

// sverify.yaml as written: see docs/policy.md. policies/promises.h holds it against a site.
namespace sverify {

struct Range {
  Count least = 0;
  Count most = kUnlimited;

  bool is_open() const { return least == 0 && most == kUnlimited; }
};

// An empty list matches any name.
struct Names {
  NameList names;
  int line = 0;
};

// The jobs that meet all of these.
struct Selector {
  Names partitions;
  Names users;
  Names accounts;
  Names qos;
  Range nodes;
  Range gpus;
  Range minutes;
  int line = 0;
};

// The jobs that match one of `any` and none of `except`.
struct Selection {
  std::vector<Selector> any;
  std::vector<Selector> except;
};

struct Amount {
  std::string resource;  // "cpu", "mem", "node", "gres/gpu", "jobs", "submitted", "time"
  Count value = 0;       // memory is megabytes, and time minutes
  bool is_percentage = false;
  int line = 0;
};

struct Promise {
  enum class Form {
    StartsWithin,
    NotPassedAfter,
    Outranks,
    HoldsAtMost,
    PreemptedOnlyBy,
    KeepsFree,
    CanRun
  };
  enum class Per { All, User, Account, Job };

  std::string name;
  Form form = Form::CanRun;
  Location at;  // the line that gives its form
  Selection jobs;
  Selection others;  // whom they outrank, or who may preempt them
  Seconds time = 0;  // starts_within, not_passed_after, after
  Seconds notice = 0;
  std::optional<PreemptMode> mode;
  std::optional<bool> own_jobs_leave_room;  // `while`; none leaves it to the site
  std::vector<Amount> amounts;
  Per per = Per::All;
  NameList partitions;  // that its jobs can use; known once it is held against a site
};

struct Acceptance {
  std::string id;
  std::string reason;
  std::string until;  // YYYY-MM-DD, the last day; empty for ever
  int line = 0;
};

struct PolicyFile {
  std::string path;  // for diagnostics
  std::string name;  // for the report
  Workload workload;
  std::vector<Promise> promises;
  std::vector<Acceptance> accepted;

  Named named() const;
};

// Throws InputError.
PolicyFile read_policy(const TextFile& file);
// An `accept` section for these findings.
std::string write_acceptances(const NameList& ids, const std::string& reason);

}  // namespace sverify
