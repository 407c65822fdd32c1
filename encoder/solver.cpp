#include "encoder/solver.h"

#include <z3.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "model/stop.h"

namespace sverify {
namespace {

// A wish is not worth the effort of an answer.
constexpr unsigned kWishesPerQuery = 20;

void throw_error(Z3_context context, Z3_error_code code) {
  throw std::runtime_error(std::string("Z3: ") + Z3_get_error_msg(context, code));
}

Z3_context new_context() {
  Z3_config config = Z3_mk_config();
  // Without reference counts, terms live until the context goes.
  Z3_context context = Z3_mk_context(config);
  Z3_del_config(config);
  Z3_set_error_handler(context, throw_error);
  Z3_set_ast_print_mode(context, Z3_PRINT_SMTLIB2_COMPLIANT);
  return context;
}

// Names may hold users' text, which must not reach SMT-LIB as syntax.
std::string symbol_text(const std::string& name, int serial) {
  std::string text = "v" + std::to_string(serial) + ".";
  for (const char letter : name) {
    const bool plain = (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9');
    text += plain || letter == '.' ? letter : '_';
  }
  return text;
}

}  // namespace

struct Solver::State {
  SolverOptions options;
  // Both cost more than most queries, so each is made when it is first needed.
  std::atomic<Z3_context> context = nullptr;
  Z3_solver solver = nullptr;
  Z3_model model = nullptr;
  std::vector<Z3_ast> required;
  std::vector<Z3_ast> wishes;
  int serial = 0;
  bool gave_up = false;
  // Z3 is not left whole by an interrupt, so one reaches only a check, and nothing is freed after.
  std::mutex mutex;
  bool checking = false;
  std::atomic<bool> interrupted = false;

  void set_checking(bool value) {
    const std::lock_guard lock(mutex);
    checking = value;
  }

  Z3_ast ast(const Term& term) const { return static_cast<Z3_ast>(term.ast(context)); }

  Term variable(const std::string& name, bool is_bool) {
    open();
    Z3_symbol symbol = Z3_mk_string_symbol(context, symbol_text(name, serial++).c_str());
    Z3_sort sort = is_bool ? Z3_mk_bool_sort(context) : Z3_mk_int_sort(context);
    return {context.load(), Z3_mk_const(context, symbol, sort), is_bool};
  }

  void limit_effort(unsigned effort) const {
    Z3_params params = Z3_mk_params(context);
    Z3_params_inc_ref(context, params);
    Z3_params_set_uint(context, params, Z3_mk_string_symbol(context, "rlimit"), effort);
    Z3_solver_set_params(context, solver, params);
    Z3_params_dec_ref(context, params);
  }

  void open() {
    if (solver != nullptr) return;
    if (context == nullptr) context = new_context();
    solver = Z3_mk_simple_solver(context);
    Z3_solver_inc_ref(context, solver);
    Z3_params params = Z3_mk_params(context);
    Z3_params_inc_ref(context, params);
    Z3_params_set_uint(context, params, Z3_mk_string_symbol(context, "rlimit"), options.effort);
    Z3_params_set_bool(context, params, Z3_mk_string_symbol(context, "ctrl_c"), false);
    Z3_params_set_uint(context, params, Z3_mk_string_symbol(context, "arith.solver"), 2);
    Z3_solver_set_params(context, solver, params);
    Z3_params_dec_ref(context, params);
  }

  void close() {
    if (interrupted) return;
    if (model != nullptr) Z3_model_dec_ref(context, std::exchange(model, nullptr));
    if (solver != nullptr) Z3_solver_dec_ref(context, std::exchange(solver, nullptr));
    required.clear();
    wishes.clear();
  }

  void emit(const std::string& name, const std::vector<Z3_ast>& assumed, Z3_lbool answer) const {
    std::vector<Z3_ast> all = required;
    all.insert(all.end(), assumed.begin(), assumed.end());
    const char* status = answer == Z3_L_TRUE ? "sat" : answer == Z3_L_FALSE ? "unsat" : "unknown";
    options.emit(name, Z3_benchmark_to_smtlib_string(context, "sverify", "QF_LIA", status, "",
                                                     static_cast<unsigned>(all.size()), all.data(),
                                                     Z3_mk_true(context)));
  }

  Answer check(const std::string& name, const std::vector<Z3_ast>& assumed) {
    stop_point();
    if (options.stopped && options.stopped()) return Answer::Undecided;
    open();
    set_checking(true);
    const Z3_lbool answer = Z3_solver_check_assumptions(
        context, solver, static_cast<unsigned>(assumed.size()), assumed.data());
    set_checking(false);
    if (interrupted) throw Stopped{};
    stop_point();
    if (options.emit) emit(name, assumed, answer);
    if (answer == Z3_L_FALSE) return Answer::Impossible;
    if (answer == Z3_L_UNDEF) return Answer::Undecided;
    if (model != nullptr) Z3_model_dec_ref(context, model);
    model = Z3_solver_get_model(context, solver);
    Z3_model_inc_ref(context, model);
    return Answer::Possible;
  }

  // The last wish that the refutation used; the end if it used none.
  std::vector<Z3_ast>::iterator lightest_in_core(std::vector<Z3_ast>& kept) const {
    Z3_ast_vector core = Z3_solver_get_unsat_core(context, solver);
    Z3_ast_vector_inc_ref(context, core);
    auto lightest = kept.end();
    for (unsigned i = 0; i < Z3_ast_vector_size(context, core); ++i) {
      const auto found = std::find(kept.begin(), kept.end(), Z3_ast_vector_get(context, core, i));
      if (found != kept.end() && (lightest == kept.end() || found > lightest)) lightest = found;
    }
    Z3_ast_vector_dec_ref(context, core);
    return lightest;
  }
};

Solver::Solver(SolverOptions options) : state_(std::make_unique<State>()) {
  state_->options = std::move(options);
}

Solver::~Solver() {
  state_->close();
  if (state_->context != nullptr && !state_->interrupted) Z3_del_context(state_->context);
}

Term Solver::boolean(const std::string& name) { return state_->variable(name, true); }

Term Solver::integer(const std::string& name, Count lowest, Count highest) {
  if (lowest == highest) return lowest;
  const Term variable = state_->variable(name, false);
  require(variable >= lowest && variable <= highest);
  return variable;
}

Terms Solver::choice(const std::string& name, std::size_t count) {
  if (count == 1) return {Term(true)};
  Terms options;
  for (std::size_t i = 0; i < count; ++i) {
    const Term option = boolean(name);
    require(!option || !any_of(options));
    options.push_back(option);
  }
  require(any_of(options));
  return options;
}

Term Solver::define(const std::string& name, const Term& value) {
  if (value.is_constant()) return value;
  const Term variable = state_->variable(name, value.is_bool());
  require(variable == value);
  return variable;
}

void Solver::require(const Term& term) {
  stop_point();
  if (term.is_true()) return;
  state_->open();
  state_->required.push_back(state_->ast(term));
  Z3_solver_assert(state_->context, state_->solver, state_->required.back());
}

void Solver::prefer(const Term& term) {
  if (term.is_constant()) return;
  const Term wish = boolean("wish");
  require(implies(wish, term));
  state_->wishes.push_back(state_->ast(wish));
}

void Solver::reset() { state_->close(); }

Answer Solver::check(const std::string& name, const Terms& assumptions) {
  std::vector<Z3_ast> assumed;
  for (const Term& term : assumptions) {
    if (term.is_false()) return Answer::Impossible;
    if (!term.is_true()) assumed.push_back(state_->ast(term));
  }
  const Answer answer = state_->check(name, assumed);
  state_->gave_up |= answer == Answer::Undecided;
  return answer;
}

Answer Solver::solve(const std::string& name, const Terms& assumptions) {
  const Term goal = all_of(assumptions);
  if (goal.is_false()) return Answer::Impossible;
  std::vector<Z3_ast> kept = state_->wishes;
  const std::vector<Z3_ast> needed =
      goal.is_true() ? std::vector<Z3_ast>() : std::vector{state_->ast(goal)};
  Answer answer = Answer::Undecided;
  state_->open();
  state_->limit_effort(state_->options.effort / kWishesPerQuery);
  bool doubted = false;
  while (!kept.empty() && answer == Answer::Undecided) {
    std::vector<Z3_ast> assumed = needed;
    assumed.insert(assumed.end(), kept.begin(), kept.end());
    answer = state_->check(name, assumed);
    if (answer == Answer::Undecided) {
      // A hard query may have no model at all; if it has, Z3 goes on from there.
      if (!std::exchange(doubted, true) && state_->check(name, needed) == Answer::Impossible) {
        answer = Answer::Impossible;
        break;
      }
      kept.resize(kept.size() / 2);
    }
    if (answer != Answer::Impossible) continue;
    const auto lightest = state_->lightest_in_core(kept);
    if (lightest == kept.end()) break;
    kept.erase(lightest);
    answer = Answer::Undecided;
  }
  state_->limit_effort(state_->options.effort);
  return answer == Answer::Undecided ? check(name, assumptions) : answer;
}

Count Solver::value(const Term& term) const {
  if (term.is_constant()) return term.constant();
  Z3_ast result = nullptr;
  if (state_->model == nullptr ||
      !Z3_model_eval(state_->context, state_->model, state_->ast(term), true, &result))
    throw std::logic_error("no model to read");
  if (term.is_bool()) return Z3_get_bool_value(state_->context, result) == Z3_L_TRUE ? 1 : 0;
  std::int64_t number = 0;
  if (!Z3_get_numeral_int64(state_->context, result, &number))
    throw std::overflow_error("a value of the model overflows");
  return number;
}

bool Solver::gave_up() const { return state_->gave_up; }

void Solver::interrupt() {
  const std::lock_guard lock(state_->mutex);
  if (!state_->checking) return;
  state_->interrupted = true;
  Z3_interrupt(state_->context);
}

}  // namespace sverify
