#include "encoder/term.h"

#include <z3.h>

#include <stdexcept>

namespace sverify {
namespace {

using Nary = Z3_ast (*)(Z3_context, unsigned, const Z3_ast*);
using Binary = Z3_ast (*)(Z3_context, Z3_ast, Z3_ast);

Z3_context context_of(const Term& first, const Term& second) {
  return static_cast<Z3_context>(first.is_constant() ? second.context() : first.context());
}

Z3_ast ast_of(const Term& term, Z3_context context) {
  return static_cast<Z3_ast>(term.ast(context));
}

// One of the first two terms is not a constant.
Term apply(Nary make, const Terms& terms, bool is_bool) {
  if (terms.size() == 1) return terms.front();
  Z3_context context = context_of(terms[0], terms[1]);
  std::vector<Z3_ast> asts;
  asts.reserve(terms.size());
  for (const Term& term : terms) asts.push_back(ast_of(term, context));
  return {context, make(context, static_cast<unsigned>(asts.size()), asts.data()), is_bool};
}

Term compare(Binary make, const Term& first, const Term& second) {
  Z3_context context = context_of(first, second);
  Z3_ast left = ast_of(first, context);
  return {context, make(context, left, ast_of(second, context)), true};
}

bool both_constant(const Term& first, const Term& second) {
  return first.is_constant() && second.is_constant();
}

// `decisive` is the constant that settles the connective: false for and, true for or.
Term connect(Nary make, const Terms& terms, bool decisive) {
  Terms open;
  for (const Term& term : terms) {
    if (!term.is_constant()) {
      open.push_back(term);
    } else if (term.is_true() == decisive) {
      return decisive;
    }
  }
  return open.empty() ? Term(!decisive) : apply(make, open, true);
}

}  // namespace

void* Term::ast(void* context) const {
  if (ast_ != nullptr) return ast_;
  auto* z3 = static_cast<Z3_context>(context);
  if (is_bool_) return value_ != 0 ? Z3_mk_true(z3) : Z3_mk_false(z3);
  return Z3_mk_int64(z3, value_, Z3_mk_int_sort(z3));
}

Term operator!(const Term& term) {
  if (term.is_constant()) return term.is_false();
  auto* context = static_cast<Z3_context>(term.context());
  return {context, Z3_mk_not(context, ast_of(term, context)), true};
}

Term all_of(const Terms& terms) { return connect(Z3_mk_and, terms, false); }
Term any_of(const Terms& terms) { return connect(Z3_mk_or, terms, true); }
Term operator&&(const Term& first, const Term& second) { return all_of({first, second}); }
Term operator||(const Term& first, const Term& second) { return any_of({first, second}); }
Term implies(const Term& condition, const Term& consequence) { return !condition || consequence; }

Term ite(const Term& condition, const Term& then, const Term& otherwise) {
  if (condition.is_constant()) return condition.is_true() ? then : otherwise;
  if (both_constant(then, otherwise) && then.constant() == otherwise.constant()) return then;
  if (then.is_bool()) return (condition && then) || (!condition && otherwise);
  auto* context = static_cast<Z3_context>(condition.context());
  Z3_ast first = ast_of(then, context);
  Z3_ast second = ast_of(otherwise, context);
  return {context, Z3_mk_ite(context, ast_of(condition, context), first, second), false};
}

Term sum(const Terms& terms) {
  Terms open;
  Count constant = 0;
  for (const Term& term : terms) {
    if (term.is_constant()) {
      constant += term.constant();
    } else {
      open.push_back(term);
    }
  }
  if (open.empty()) return constant;
  if (constant != 0) open.emplace_back(constant);
  return apply(Z3_mk_add, open, false);
}

Term operator+(const Term& first, const Term& second) { return sum({first, second}); }
Term operator-(const Term& first, const Term& second) { return first + second * -1; }

Term operator*(const Term& first, const Term& second) {
  if (both_constant(first, second)) {
    Count product = 0;
    if (__builtin_mul_overflow(first.constant(), second.constant(), &product))
      throw std::overflow_error("a constant of the encoding overflows");
    return product;
  }
  if (second.is_constant()) return second * first;
  if (!first.is_constant()) throw std::logic_error("a product of two variables is not linear");
  if (first.constant() == 0) return 0;
  return first.constant() == 1 ? second : apply(Z3_mk_mul, {first, second}, false);
}

Term least(const Term& first, const Term& second) { return ite(first <= second, first, second); }
Term most(const Term& first, const Term& second) { return ite(first <= second, second, first); }

Term operator==(const Term& first, const Term& second) {
  if (both_constant(first, second)) return first.constant() == second.constant();
  return compare(Z3_mk_eq, first, second);
}

Term operator<=(const Term& first, const Term& second) {
  if (both_constant(first, second)) return first.constant() <= second.constant();
  return compare(Z3_mk_le, first, second);
}

Term operator!=(const Term& first, const Term& second) { return !(first == second); }
Term operator<(const Term& first, const Term& second) { return !(second <= first); }
Term operator>=(const Term& first, const Term& second) { return second <= first; }
Term operator>(const Term& first, const Term& second) { return !(first <= second); }

Term is_one_of(const Term& term, const std::vector<Count>& values) {
  Terms cases;
  for (const Count value : values) cases.push_back(term == value);
  return any_of(cases);
}

}  // namespace sverify
