#pragma once

#include <deque>

#include "encoder/free_job.h"
#include "verifier/changes/routes.h"

// Any one request along a route, put to both sites at once. Its flags are variables, which a
// FreeJob for each sort of node on each side shares.
namespace sverify::changes {

class FreeRequest {
 public:
  // A narrow request has the fewest nodes and any flags. With more nodes the encoding is loose and
  // slow, so a wide one names no memory or feature.
  enum class Width { Narrow, Wide };

  FreeRequest(const Routes& routes, const Route& route, Width width, Solver& solver);

  Both<Term> runs;  // on the empty cluster
  // Whether it gives each sort of flag: a feature, a GRES or licence, memory, nodes, CPUs, time.
  Terms gives;

  // For priority (PRI-5, PRI-7).
  Term requested(const std::string& tres) const;
  // It leaves memory to the defaults, and one node gives it other amounts than before.
  Term gets_another_share() const;
  // That of the solver's last model.
  TraceJob job() const;

 private:
  // Asked for by count: "gres/gpu", "gres/gpu:a100", "license/matlab".
  struct Extra {
    std::string name;
    std::string type;
    bool is_license = false;

    auto operator<=>(const Extra&) const = default;
    std::string tres() const;
  };

  // The request on nodes with equal resources.
  struct Placement {
    FreeJob job;
    std::string profile;
    Term has_room;  // such a node has what the flags name
    Term usable;
  };

  void list_choices();
  void add_flags(Width width);
  Term link(const FreeJob& job) const;
  Term within_limits(const FreeJob& job, const Submitter& who) const;
  const Placement& place(Side side, NodeClassId node_class);
  Term has_feature(const NodeClass& node) const;
  void prefer_plain() const;

  const Routes& routes_;
  const Route& route_;
  Solver& solver_;

  std::vector<Minutes> times_;  // each of these lists is chosen from by a number, with 0 for none
  std::vector<Extra> extras_;
  NameList features_;
  std::vector<Count> cpu_edges_;
  Megabytes most_memory_ = 1;

  Term time_;
  Term extra_;
  Term feature_;
  Term nodes_;
  Term cpus_;  // totals, as in FreeJob
  Term memory_;
  Term extra_count_;
  Term as_tasks_;
  Both<std::deque<Placement>> placements_;
  Both<std::map<NodeClassId, const Placement*>> placed_;
};

// Leaves a model of the goals in which none of the flags can be dropped, and says which it gives:
// "-+----".
std::optional<std::string> plainest(Solver& solver, const std::string& name, Terms goals,
                                    const Terms& flags);

}  // namespace sverify::changes
