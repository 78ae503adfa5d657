#include "sumac/io/box_columns.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <numeric>
#include <optional>

#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

/// For x, y, z, w, h and d. The first that a header has counts: beside a box, as in the rows of stats and ImageJ, x and
/// y are a centroid, and width, height and depth may be the image's.
constexpr std::array<std::string_view, 6> kSpellings = {
    "boxx bboxx rectx roix bx left x0 xmin minx xstart startx x x1 col column",
    "boxy bboxy recty roiy by top y0 ymin miny ystart starty y y1 row",
    "boxz bboxz rectz roiz bz front z0 zmin minz zstart startz z z1 slice",
    "boxw boxwidth bboxw bboxwidth rectw rectwidth roiw roiwidth w width dx nx sizex xsize cols columns",
    "boxh boxheight bboxh bboxheight recth rectheight roih roiheight h height dy ny sizey ysize rows",
    "boxd boxdepth bboxd bboxdepth rectd rectdepth roid roidepth d depth dz nz sizez zsize slices"};

/// "Box_X (px)" is "boxx".
std::string plain(std::string_view name) {
  std::string letters = lower_case(name);
  std::erase_if(letters, [](u8 letter) { return letter < 0x80 && std::isalnum(letter) == 0; });
  for (const std::string_view unit : {"px", "pixels", "pixel", "voxels"}) {
    if (letters.ends_with(unit)) letters.resize(letters.size() - unit.size());
  }
  return letters;
}

std::optional<i64> find_column(const std::vector<std::string>& names, std::string_view spellings) {
  for (const std::string_view spelling : words(spellings)) {
    if (const auto found = std::ranges::find(names, spelling); found != names.end()) return found - names.begin();
  }
  return std::nullopt;
}

/// None unless it names them all.
std::vector<i64> named_columns(std::span<const std::string> header) {
  std::vector<std::string> names(header.size());
  std::ranges::transform(header, names.begin(), plain);
  for (const std::vector<std::size_t>& parts : {std::vector<std::size_t>{0, 1, 2, 3, 4, 5}, {0, 1, 3, 4}}) {
    std::vector<i64> columns;
    for (const std::size_t part : parts) {
      if (const std::optional<i64> column = find_column(names, kSpellings.at(part))) columns.push_back(*column);
    }
    if (columns.size() == parts.size()) return columns;
  }
  return {};
}

}  // namespace

std::vector<i64> box_columns(const TableOutline& table) {
  const std::span<const std::string> header = table.header;
  // A spreadsheet pads a title with empty cells.
  const bool has_header = table.columns > 0 && std::ssize(header) >= table.columns &&
                          std::ranges::count(header, "") + 1 < std::ssize(header);
  std::vector<i64> columns;
  if (has_header || std::ssize(table.comment) == table.columns)
    columns = named_columns(has_header ? header.first(table.columns) : table.comment);
  if (!columns.empty()) return columns;
  if (has_header)
    throw Error("its header ({}) does not give a corner and a size. Name those columns x,y,w,h", some_of(header));
  columns.resize(table.columns);
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

}  // namespace sumac::io
