#include <yaml-cpp/emitter.h>

#include "formats/trace_file.h"

namespace sverify {
namespace {

void write_names(YAML::Emitter& out, const char* key, const std::vector<std::string>& names) {
  out << key << YAML::Flow << YAML::BeginSeq;
  for (const std::string& name : names) out << name;
  out << YAML::EndSeq;
}

void write_job(YAML::Emitter& out, const TraceJob& job) {
  out << YAML::Flow << YAML::BeginMap << "name" << job.name << "at" << job.at << "user" << job.user;
  if (job.runtime) out << "runtime" << *job.runtime;
  if (job.cancel) out << "cancel" << *job.cancel;
  out << std::string(to_string(job.request.command)) << YAML::DoubleQuoted << to_flags(job.request);
  out << YAML::EndMap;
}

}  // namespace

std::string write_trace(const Trace& trace) {
  YAML::Emitter out;
  out << YAML::BeginMap;
  if (!trace.property.empty()) out << "property" << trace.property;
  if (!trace.victim.empty()) out << "victim" << trace.victim;
  if (!trace.property.empty() || !trace.culprits.empty())
    write_names(out, "culprits", trace.culprits);
  if (trace.loop) {
    out << "loop" << YAML::Flow << YAML::BeginMap << "start" << trace.loop->start << "period"
        << trace.loop->period;
    write_names(out, "jobs", trace.loop->jobs);
    out << YAML::EndMap;
  }
  if (!trace.spikes.empty()) {
    out << "spikes" << YAML::BeginSeq;
    for (const LoadSpike& spike : trace.spikes) {
      out << YAML::Flow << YAML::BeginMap << "node" << spike.node << "at" << spike.at << "duration"
          << spike.duration << YAML::EndMap;
    }
    out << YAML::EndSeq;
  }
  out << "until" << trace.until << "jobs" << YAML::BeginSeq;
  for (const TraceJob& job : trace.jobs) write_job(out, job);
  out << YAML::EndSeq << YAML::EndMap;
  return std::string(out.c_str()) + "\n";
}

}  // namespace sverify
