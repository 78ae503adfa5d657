// The list that `query` gives: one row a box, with its sums or the statistics that follow from them.
#pragma once

#include <span>
#include <vector>

#include "sumac/core/list.hpp"
#include "sumac/io/reader.hpp"

namespace sumac::ops {

// Sums from an integer table are of the first kind, and those from a float table of the second.
__extension__ using ExactSum = __int128;
using WideSum = long double;

class BoxRows {
 public:
  /// Names the columns. Throws UsageError if `stats` is set, and the table holds no moments about `origin`.
  BoxRows(const ImageInfo& table, std::span<const io::Box> boxes, bool volume, bool stats, std::vector<f64> origin);

  /// What allocate() takes.
  u64 bytes() const;
  void allocate();
  /// Fills in a row from its box's sum for each channel of the table.
  void set(i64 row, std::span<const ExactSum> sums);
  void set(i64 row, std::span<const WideSum> sums);
  const List& list() const { return list_; }

 private:
  void add_column(std::string name, DType type);
  void add_statistics_columns(const ImageInfo& table);
  template <class Sum>
  void set_statistics(i64 row, std::span<const Sum> sums);
  template <class T>
  T& result(std::size_t channel, i64 row) {
    return list_.columns[first_result_ + channel].values.as<T>()[row];
  }

  std::string source_;
  std::span<const io::Box> boxes_;
  int axes_;
  std::vector<f64> origin_;
  List list_;
  std::size_t first_result_ = 0;
  /// Of the image that the moment table was made from; 0 for plain sums.
  std::size_t moment_channels_ = 0;
};

}  // namespace sumac::ops
