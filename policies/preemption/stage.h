#pragma once

#include "encoder/preemption.h"
#include "encoder/script.h"
#include "policies/property.h"

// What the searches of both preemption properties share: a scene whose first wave is the preemptor,
// and the way from its models to traces.
namespace sverify::preemption {

// The usual menu, and the shapes that contend for memory, for GPUs and for ownership.
std::vector<Shape> contested_shapes(const Inquiry& inquiry, const Submitter& who,
                                    NodeClassId node_class);
Role role(const Inquiry& inquiry, const std::string& name, const Submitter& who,
          NodeClassId node_class);

class Stage {
 public:
  Stage(const Inquiry& inquiry, Solver& solver, Slice slice);

  const Wave& wave(std::size_t index) const { return scene.waves[index]; }
  const Wave& preemptor() const { return wave(0); }

  Term fits_beside(const Wave& waiting, const Holdings& running) const;
  // The waves start one after the other on the empty cluster.
  void require_running(const Holdings& running);
  // As long a time limit as it may have, up to this.
  void require_lasting(const Wave& running, Seconds time);
  // Unless nodes are named, the two meet wherever Slurm puts them.
  void require_meeting(const Wave& first, const Wave& second);
  // On some node that both are on, `when` holds of the preemptor's encounter with the holder.
  Term somewhere(const Wave& holder, const std::function<Term(const Encounter&)>& when) const;

  void add(Trace& trace, const Wave& wave, const std::string& name, Seconds at, Seconds runtime,
           bool as_culprits = false) const;
  // Calls `offer_model` for a few models, those that name no nodes first, until it gives true.
  void play(const std::function<bool()>& offer_model, bool may_name_preemptors_nodes = true);

  Scene scene;

 private:
  Term chosen_shapes() const;

  int depth_;
};

// Up to the next round number of minutes.
Seconds rounded(Seconds time);

// The run time of a job that is only there to be seen starting.
inline constexpr Seconds kShortRun = 5 * kMinute;

}  // namespace sverify::preemption
