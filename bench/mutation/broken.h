#pragma once

#include <atomic>
#include <cstdlib>
#include <fstream>
#include <type_traits>

// Stands around each expression of the catalogue, so that one build holds every mutation.
namespace sverify::mutation {

template <class T>
bool may_differ(const T& right, const T& wrong) {
  if constexpr (requires { right.is_constant(); }) {
    return !right.is_constant() || !wrong.is_constant() || right.constant() != wrong.constant();
  } else {
    return !(right == wrong);
  }
}

template <int Number, class T>
T broken(T right, std::type_identity_t<T> wrong) {
  static const char* const chosen = std::getenv("SVERIFY_MUTATION");
  static const bool is_chosen = chosen != nullptr && std::strtol(chosen, nullptr, 10) == Number;
  // A test in which the two values never differ cannot notice, and need not be run again.
  static const char* const log = std::getenv("SVERIFY_MUTATION_LOG");
  static std::atomic<bool> logged = false;
  if (log != nullptr && !logged && may_differ(right, wrong) && !logged.exchange(true))
    std::ofstream(log, std::ios::app) << Number << '\n';
  return is_chosen ? wrong : right;
}

}  // namespace sverify::mutation
