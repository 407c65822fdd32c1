#pragma once

#include <vector>

#include "model/units.h"

namespace sverify {

// A Boolean or linear integer term. Constants fold as terms are built, so a rule that a site does
// not use never reaches the solver. A term lives as long as the Solver that made its variables.
class Term {
 public:
  Term() : Term(false) {}
  Term(bool value) : value_(value ? 1 : 0), is_bool_(true) {}
  Term(int value) : value_(value) {}
  Term(Count value) : value_(value) {}
  Term(void* context, void* ast, bool is_bool) : context_(context), ast_(ast), is_bool_(is_bool) {}
  // Pointers and doubles would otherwise convert silently.
  template <class T>
  Term(T*) = delete;
  Term(double) = delete;

  bool is_bool() const { return is_bool_; }
  bool is_constant() const { return ast_ == nullptr; }
  bool is_true() const { return is_constant() && value_ != 0; }
  bool is_false() const { return is_constant() && value_ == 0; }
  Count constant() const { return value_; }
  void* context() const { return context_; }
  // The Z3_ast, made in `context` if the term is a constant.
  void* ast(void* context) const;

 private:
  void* context_ = nullptr;
  void* ast_ = nullptr;
  Count value_ = 0;
  bool is_bool_ = false;
};

using Terms = std::vector<Term>;

Term operator!(const Term& term);
Term operator&&(const Term& first, const Term& second);
Term operator||(const Term& first, const Term& second);
Term implies(const Term& condition, const Term& consequence);
Term ite(const Term& condition, const Term& then, const Term& otherwise);
Term all_of(const Terms& terms);
Term any_of(const Terms& terms);

Term operator+(const Term& first, const Term& second);
Term operator-(const Term& first, const Term& second);
// One side must be a constant: every query stays linear.
Term operator*(const Term& first, const Term& second);
Term sum(const Terms& terms);
Term least(const Term& first, const Term& second);
Term most(const Term& first, const Term& second);

Term operator==(const Term& first, const Term& second);
Term operator!=(const Term& first, const Term& second);
Term operator<=(const Term& first, const Term& second);
Term operator<(const Term& first, const Term& second);
Term operator>=(const Term& first, const Term& second);
Term operator>(const Term& first, const Term& second);
Term is_one_of(const Term& term, const std::vector<Count>& values);

}  // namespace sverify
