#include "sumac/view/points.hpp"

#include <algorithm>
#include <cmath>

#include "sumac/io/naming.hpp"
#include "sumac/io/number_table.hpp"
#include "sumac/io/text.hpp"

namespace sumac::view {
namespace {

constexpr i64 kLeastColumns = 2;

/// The same for each way to spell a path. Cells lose the quotes at their ends, and keep the others doubled.
std::string key_of(std::string path) {
  std::erase(path, '"');
  std::error_code unreachable;
  return std::filesystem::absolute(path, unreachable).lexically_normal();
}

/// Those of x, y and perhaps z. Without a header, a third column may as well be a value, so it is not taken for z.
std::vector<i64> coordinate_columns(const io::NumberTable& table) {
  const i64 count = table.rows() > 0 ? table.columns : std::ssize(table.header);
  if (table.header.empty() && count >= kLeastColumns) return {0, 1};
  std::vector<i64> columns;
  for (const std::string_view axis : {"x", "y", "z"}) {
    const i64 column = std::ranges::find(table.header, axis, io::lower_case) - table.header.begin();
    if (column >= std::min(count, std::ssize(table.header))) break;
    columns.push_back(column);
  }
  if (std::ssize(columns) < kLeastColumns) throw Error("it has no columns x and y. Name them in its first line");
  return columns;
}

}  // namespace

PointList::PointList(const io::Source& source) : name_(source.name) {
  io::naming(name_, [&] {
    if (source.text().starts_with('{') || source.text().find('\0') != std::string_view::npos)
      throw Error("points are read from text with columns. Write the list as CSV, TSV or TXT");
    // What a grid is warned of is harmless here.
    const io::NumberTable table = io::parse_number_table(source.text(), [](const std::string&) {}, kLeastColumns);
    if (table.rows() == 0 && table.title_lines > 1) throw Error("it has no rows with numbers for x and y");
    const std::vector<i64> columns = coordinate_columns(table);
    names_files_ = !table.header.empty() && table.header.front() == "file";
    std::vector<Point>* points = &by_file_[""];
    for (i64 row = 0; row < table.rows(); ++row) {
      if (names_files_ && (row == 0 || table.labels[row] != table.labels[row - 1])) {
        points = &by_file_[key_of(std::string(io::without_formula_guard(table.labels[row])))];
      }
      Point& point = points->emplace_back(Point{NAN, NAN, NAN});
      for (std::size_t axis = 0; axis < columns.size(); ++axis) {
        point[axis] = std::nearbyint(table.values[row * table.columns + columns[axis]]);
        if (std::isnan(point[axis])) throw Error("line {} has no number for {}", table.lines[row], "xyz"[axis]);
      }
    }
  });
}

std::span<const Point> PointList::for_file(const std::string& path) const {
  const auto found = by_file_.find(names_files_ ? key_of(path) : "");
  return found == by_file_.end() ? std::span<const Point>() : found->second;
}

}  // namespace sumac::view
