#pragma once

#include <array>

#include "encoder/free_job.h"

// The ways in which a job comes to hold more of a node than its share. Every job that does so is
// covered by one of them.
namespace sverify {

enum class Excess {
  NoDefaultMemory,      // DEM-5
  DefaultMemory,        // DEM-5
  DefaultMemoryPerGpu,  // DEM-7
  DefaultCpusPerGpu,    // DEM-8
  MemoryCap,            // DEM-6
  WholeNode,            // DEM-9
  CpuJobs,              // it asks for no GPU, so its share is nothing
  GpuShare,             // it asks for that much
  GpuBinding,           // CpuJobs, with the cores beside the idle GPUs (SEL-13)
};

inline constexpr std::array kExcesses = {
    Excess::NoDefaultMemory,   Excess::DefaultMemory, Excess::DefaultMemoryPerGpu,
    Excess::DefaultCpusPerGpu, Excess::MemoryCap,     Excess::WholeNode,
    Excess::CpuJobs,           Excess::GpuShare,      Excess::GpuBinding};

// A job against its share of each of its nodes.
struct Holder {
  explicit Holder(const FreeJob& job);

  Term over_gpus_cpus;
  Term over_gpus_memory;
  Term took_memory;  // by default, beyond its CPUs' and its GPUs' share

  Term has(Excess excess) const;
  // It does so while asking for no more than its share, where the excess allows that.
  Term has_plainly(Excess excess) const;

  const FreeJob& job;
};

// The most GPUs of the node that share one socket's cores; 0 if some GPU works with any core.
Count gpus_on_a_socket(const NodeClass& node);

}  // namespace sverify
