#pragma once

#include <cstdint>
#include <vector>

namespace sverify::scheduler {

// A set of nodes, or of one node's cores. Both sides of an operation have the same size.
class Bits {
 public:
  Bits() = default;
  explicit Bits(int size) : words_((size + kWord - 1) / kWord), size_(size) {}

  int size() const { return size_; }
  bool test(int index) const { return (words_[index / kWord] >> (index % kWord) & 1) != 0; }
  void set(int index) { words_[index / kWord] |= std::uint64_t{1} << (index % kWord); }
  void reset(int index) { words_[index / kWord] &= ~(std::uint64_t{1} << (index % kWord)); }
  void assign(int begin, int end, bool value);

  bool any() const;
  int count() const;
  int count(int begin, int end) const;
  int count_common(const Bits& other) const;
  bool overlaps(const Bits& other) const;
  bool within(const Bits& other) const;
  // The first index from `from` on with this value, else size().
  int next(int from, bool value = true) const;
  std::vector<int> list() const;

  Bits& operator&=(const Bits& other);
  Bits& operator|=(const Bits& other);
  Bits& operator-=(const Bits& other);
  friend Bits operator&(Bits left, const Bits& right) { return std::move(left &= right); }
  friend Bits operator-(Bits left, const Bits& right) { return std::move(left -= right); }
  bool operator==(const Bits&) const = default;

  static Bits of(int size, const std::vector<int>& members);

 private:
  static constexpr int kWord = 64;
  std::vector<std::uint64_t> words_;
  int size_ = 0;
};

}  // namespace sverify::scheduler
