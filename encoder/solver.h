#pragma once

#include <functional>
#include <memory>
#include <string>

#include "encoder/term.h"

namespace sverify {

// Undecided is never a proof.
enum class Answer { Possible, Impossible, Undecided };

struct SolverOptions {
  // Z3's own count of work for one query, so that answers repeat exactly from run to run.
  unsigned effort = 4'000'000;
  std::function<bool()> stopped;  // asked before each query
  // Receives each query as SMT-LIB, with the answer that Z3 gave as its status.
  std::function<void(const std::string& name, const std::string& text)> emit;
};

// One Z3 context, for one thread.
class Solver {
 public:
  explicit Solver(SolverOptions options = {});
  ~Solver();
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;

  // Each call makes a new variable; the name only helps a reader of the SMT-LIB.
  Term boolean(const std::string& name);
  Term integer(const std::string& name, Count lowest, Count highest);
  // Booleans of which exactly one holds.
  Terms choice(const std::string& name, std::size_t count);
  // A new variable, so that a large term is written once.
  Term define(const std::string& name, const Term& value);

  void require(const Term& term);
  // A wish that makes a trace easier to read. Earlier wishes outweigh later ones.
  void prefer(const Term& term);
  // Forgets all requirements and wishes; the variables of earlier queries must not be used again.
  void reset();

  Answer check(const std::string& name, const Terms& assumptions = {});
  // As `check`, keeping as many wishes as it can.
  Answer solve(const std::string& name, const Terms& assumptions = {});
  // In the last model.
  Count value(const Term& term) const;
  bool holds(const Term& term) const { return value(term) != 0; }

  // Some query was undecided.
  bool gave_up() const;
  // Ends a running query; may be called from another thread.
  void interrupt();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sverify
