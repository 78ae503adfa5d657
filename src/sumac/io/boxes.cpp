// Boxes from options and from --rects files.
#include <cmath>

#include "sumac/io/box_columns.hpp"
#include "sumac/io/naming.hpp"
#include "sumac/io/number_table.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/reader.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

/// Nothing unless there are four or six whole numbers, with no negative corner and no empty side.
std::optional<Box> box_of(const std::vector<f64>& numbers) {
  if (numbers.size() != 4 && numbers.size() != 6) return std::nullopt;
  const std::size_t axes = numbers.size() / 2;
  Triple corner{};
  Triple size{1, 1, 1};
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const f64 number = numbers[i];
    if (number != std::trunc(number) || number < (i < axes ? 0 : 1) || number >= 0x1p53) return std::nullopt;
    (i < axes ? corner : size)[i % axes] = static_cast<i64>(number);
  }
  return Box{corner, {size[0], size[1], size[2]}, axes == 3};
}

constexpr std::string_view kBoxRule =
    "x,y,w,h or x,y,z,w,h,d: whole numbers, with the corner from 0 and the size from 1";

}  // namespace

Box parse_box(std::string_view text, std::string_view option) {
  std::vector<f64> numbers;
  for (const std::string_view item : split(text, ',')) numbers.push_back(parse_number(trim(item)).value_or(NAN));
  if (const std::optional<Box> box = box_of(numbers)) return *box;
  throw UsageError("{} takes {}; not {}", option, kBoxRule, excerpt(text));
}

std::vector<Box> read_boxes(const Source& source) {
  return naming(source.name, [&] {
    constexpr i64 kNumbersInBox = 4;
    // What a grid is warned of is harmless here: an empty row is no box, and a fraction is refused below.
    const NumberTable table = parse_number_table(source.text(), [](const std::string&) {}, kNumbersInBox);
    if (table.rows() == 0 && table.title_lines > 1) throw Error("it has no rows of numbers. A box is {}", kBoxRule);
    const std::vector<i64> columns = box_columns(table);
    std::vector<Box> boxes(table.rows());
    std::vector<f64> numbers(columns.size());
    for (i64 row = 0; row < table.rows(); ++row) {
      for (std::size_t i = 0; i < columns.size(); ++i) numbers[i] = table.values[row * table.columns + columns[i]];
      const std::optional<Box> box = box_of(numbers);
      if (!box)
        throw Error("line {} has {}, but a box is {}", table.lines[row], excerpt(join_numbers(numbers, ",")), kBoxRule);
      boxes[row] = *box;
    }
    return boxes;
  });
}

}  // namespace sumac::io
