// Lists of points, such as mask and split write.
#pragma once

#include <array>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "sumac/io/source.hpp"

namespace sumac::view {

/// The nearest pixel's x, y and z. Without a column for it, z is NaN.
using Point = std::array<f64, 3>;

class PointList {
 public:
  PointList() = default;
  /// Throws Error unless it is a table in text with columns for x and y.
  explicit PointList(const io::Source& source);

  const std::string& name() const { return name_; }
  bool names_files() const { return names_files_; }
  /// In a batch's list, the rows whose `file` is this one; otherwise all.
  std::span<const Point> for_file(const std::string& path) const;

 private:
  std::string name_;
  bool names_files_ = false;
  std::map<std::string, std::vector<Point>> by_file_;
};

}  // namespace sumac::view
