#include "formats/spelling.h"

#include <algorithm>

#include "formats/strings.h"

namespace sverify {
namespace {

// Letters added, dropped, changed or swapped with their neighbour.
std::size_t slips(const std::string& a, const std::string& b) {
  std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                             cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::string nearest_spelling(std::string_view word, const std::vector<std::string>& known) {
  const std::string typed = lower(word);
  std::size_t too_many = std::clamp<std::size_t>(typed.size() / 3, 1, 3) + 1;
  std::string nearest;
  for (const std::string& candidate : known) {
    if (typed.size() >= candidate.size() + too_many) continue;
    const std::size_t count = slips(typed, lower(candidate));
    if (count < too_many) {
      too_many = count;
      nearest = candidate;
    }
  }
  return nearest;
}

}  // namespace sverify
