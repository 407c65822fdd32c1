#include "scheduler/bits.h"

#include <algorithm>
#include <bit>

namespace sverify::scheduler {
namespace {

constexpr std::uint64_t kAll = ~std::uint64_t{0};

// The bits of word number `word` that lie in [begin, end).
std::uint64_t mask(int word, int begin, int end) {
  const int low = std::max(begin - word * 64, 0);
  const int high = std::min(end - word * 64, 64);
  return (kAll << low) & (kAll >> (64 - high));
}

}  // namespace

void Bits::assign(int begin, int end, bool value) {
  if (begin >= end) return;
  for (int word = begin / kWord; word * kWord < end; ++word) {
    const std::uint64_t part = mask(word, begin, end);
    words_[word] = value ? words_[word] | part : words_[word] & ~part;
  }
}

bool Bits::any() const { return next(0) < size_; }

int Bits::count() const {
  int total = 0;
  for (const std::uint64_t word : words_) total += std::popcount(word);
  return total;
}

int Bits::count(int begin, int end) const {
  if (begin >= end) return 0;
  const int first = begin / kWord;
  const int last = (end - 1) / kWord;
  int total = std::popcount(words_[first] & mask(first, begin, end));
  for (int word = first + 1; word < last; ++word) total += std::popcount(words_[word]);
  return last > first ? total + std::popcount(words_[last] & mask(last, begin, end)) : total;
}

int Bits::count_common(const Bits& other) const {
  int total = 0;
  for (std::size_t i = 0; i < words_.size(); ++i)
    total += std::popcount(words_[i] & other.words_[i]);
  return total;
}

bool Bits::overlaps(const Bits& other) const {
  for (std::size_t i = 0; i < words_.size(); ++i) {
    if ((words_[i] & other.words_[i]) != 0) return true;
  }
  return false;
}

bool Bits::within(const Bits& other) const {
  for (std::size_t i = 0; i < words_.size(); ++i) {
    if ((words_[i] & ~other.words_[i]) != 0) return false;
  }
  return true;
}

int Bits::next(int from, bool value) const {
  if (from >= size_) return size_;
  const std::uint64_t flip = value ? 0 : kAll;
  std::size_t word = from / kWord;
  std::uint64_t rest = (words_[word] ^ flip) & (kAll << (from % kWord));
  while (rest == 0) {
    if (++word == words_.size()) return size_;
    rest = words_[word] ^ flip;
  }
  return std::min(size_, static_cast<int>(word) * kWord + std::countr_zero(rest));
}

std::vector<int> Bits::list() const {
  std::vector<int> members;
  for (int index = next(0); index < size_; index = next(index + 1)) members.push_back(index);
  return members;
}

Bits& Bits::operator&=(const Bits& other) {
  for (std::size_t i = 0; i < words_.size(); ++i) words_[i] &= other.words_[i];
  return *this;
}

Bits& Bits::operator|=(const Bits& other) {
  for (std::size_t i = 0; i < words_.size(); ++i) words_[i] |= other.words_[i];
  return *this;
}

Bits& Bits::operator-=(const Bits& other) {
  for (std::size_t i = 0; i < words_.size(); ++i) words_[i] &= ~other.words_[i];
  return *this;
}

Bits Bits::of(int size, const std::vector<int>& members) {
  Bits bits(size);
  for (const int member : members) {
    if (member >= 0 && member < size) bits.set(member);
  }
  return bits;
}

}  // namespace sverify::scheduler
