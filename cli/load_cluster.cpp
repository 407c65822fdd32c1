#include "cli/load_cluster.h"

#include <malloc.h>
#include <sys/mman.h>

#include <cstdlib>

#include "formats/cluster_reader.h"
#include "formats/snapshot_taker.h"

namespace sverify {
namespace {

// With small pages, a sixth of the time on a large cluster goes to paging. Memory that is not
// used costs nothing, nor does a failure.
void prefer_huge_pages() {
#ifdef __GLIBC__
  constexpr int kHeap = 400 << 20;
  constexpr std::size_t kPage = 2 << 20;
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, 2 * kHeap);
  void* const heap = std::aligned_alloc(kPage, kHeap);
  if (heap != nullptr) madvise(heap, kHeap, MADV_HUGEPAGE);
  std::free(heap);
#endif
}

}  // namespace

Cluster load_cluster(const std::string& path, const Arguments& arguments) {
  const ReadOptions options = read_options(arguments);
  prefer_huge_pages();
  try {
    Cluster cluster =
        path.empty() ? read_cluster(take_snapshot(), options) : read_cluster(path, options);
    print_diagnostics(cluster.site.warnings);
    return cluster;
  } catch (const InputError&) {
    // Only now, since the test reads a file once more.
    if (!path.empty()) require_slurm(path, "this command");
    throw;
  }
}

}  // namespace sverify
