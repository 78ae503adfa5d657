#include "sumac/ops/query.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace sumac::ops {
namespace {

// Sums of an integer table are of the first kind, and those of a float table of the second.
__extension__ using Exact = __int128;
using Wide = long double;

struct Layout {
  /// Of the image that the table was made from.
  Shape shape;
  i64 padding = 0;
  std::vector<f64> origin;
};

bool starts_with_zeros(const Image& table) {
  const Shape& shape = table.info.shape;
  const i64 last_slice = (shape.depth - 1) * shape.width * shape.height;
  const auto is_zero = [&](i64 index) {
    return std::ranges::all_of(table.planes, [&](const Buffer& plane) {
      return sample_as_f64(plane.data(), table.info.dtype, last_slice + index) == 0;
    });
  };
  bool zeros = shape.width > 1 && shape.height > 1;
  for (i64 x = 0; zeros && x < shape.width; ++x) zeros = is_zero(x);
  for (i64 y = 0; zeros && y < shape.height; ++y) zeros = is_zero(y * shape.width);
  return zeros;
}

Layout layout_of(const Image& table, const QueryOptions& options, const Warn& warn) {
  const ImageInfo& info = table.info;
  if (size_of(info.dtype) < sizeof(u32)) {
    throw Error("{}: its samples are {}, so it is not a table; make one with 'sumac sat' or 'sumac moments'",
                info.source, name_of(info.dtype));
  }
  if (!info.table && info.is_noted) {
    warn(fmt::format("{}: it is not marked as a table; if it was cropped or computed from one, the sums may be wrong",
                     info.source));
  }
  const TableInfo facts = info.table.value_or(TableInfo{{}, options.pad, options.origin});
  if (options.pad && !facts.padded)
    throw UsageError("{}: it records that it is not padded; leave out --pad", info.source);
  if (!options.origin.empty() && options.origin != facts.origin)
    throw UsageError("{}: it records another origin; leave out --origin", info.source);
  if (!info.table && facts.padded != starts_with_zeros(table)) {
    if (facts.padded) throw UsageError("{}: its first row and column are not zeros; leave out --pad", info.source);
    warn(fmt::format("{}: its first row and column are zeros; if it was made with --pad, give --pad here too",
                     info.source));
  }
  const i64 padding = facts.padded ? 1 : 0;
  const Shape& stored = info.shape;
  return {{stored.width - padding, stored.height - padding, stored.is_volume() ? stored.depth - padding : 1},
          padding,
          facts.origin};
}

void require_inside(const io::Box& box, const Shape& shape, const std::string& source) {
  const auto text = [&] {
    return box.has_depth ? fmt::format("{},{},{},{},{},{}", box.corner[0], box.corner[1], box.corner[2],
                                       box.shape.width, box.shape.height, box.shape.depth)
                         : fmt::format("{},{},{},{}", box.corner[0], box.corner[1], box.shape.width, box.shape.height);
  };
  if (shape.is_volume() && !box.has_depth)
    throw UsageError("{}: it is the table of a volume, so give the box {} as x,y,z,w,h,d", source, text());
  for (int axis = 0; axis < 3; ++axis) {
    if (box.corner[axis] < 0 || box.shape[axis] > shape[axis] - box.corner[axis])
      throw Error("{}: the box {} leaves the {} image; make it fit inside", source, text(), to_string(shape));
  }
}

template <class Number>
Number entry(const Buffer& plane, DType type, i64 index) {
  if (type == DType::I64) return static_cast<Number>(plane.as<i64>()[index]);
  if (type == DType::U64) return static_cast<Number>(plane.as<u64>()[index]);
  return static_cast<Number>(sample_as_f64(plane.data(), type, index));
}

/// For each channel, from the entries at the box's eight corners.
template <class Number>
std::vector<Number> sums_of(const Image& table, const Layout& layout, const io::Box& box) {
  const Shape& stored = table.info.shape;
  std::vector<Number> sums(table.planes.size());
  for (unsigned corner = 0; corner < 8; ++corner) {
    Triple at{};
    int sign = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const bool before = ((corner >> axis) & 1U) != 0;
      at[axis] = box.corner[axis] + (before ? 0 : box.shape[axis]) - 1;
      if (before) sign = -sign;
    }
    if (std::ranges::min(at) < 0) continue;
    const i64 z = stored.is_volume() ? at[2] + layout.padding : 0;
    const i64 index = (z * stored.height + at[1] + layout.padding) * stored.width + at[0] + layout.padding;
    for (std::size_t i = 0; i < sums.size(); ++i)
      sums[i] += sign * entry<Number>(table.planes[i], table.info.dtype, index);
  }
  return sums;
}

template <class T>
T* add_column(List& list, std::string name, DType type) {
  list.columns.push_back({std::move(name), type, Buffer::allocate(list.rows * sizeof(T))});
  return list.columns.back().values.as<T>();
}

List box_columns(const std::vector<io::Box>& boxes, bool volume) {
  List list{static_cast<i64>(boxes.size()), {}};
  const int axes = volume || std::ranges::any_of(boxes, &io::Box::has_depth) ? 3 : 2;
  for (int axis = 0; axis < axes; ++axis) {
    std::ranges::transform(boxes, add_column<i64>(list, {"xyz"[axis]}, DType::I64),
                           [&](const io::Box& box) { return box.corner[axis]; });
  }
  for (int axis = 0; axis < axes; ++axis) {
    std::ranges::transform(boxes, add_column<i64>(list, {"whd"[axis]}, DType::I64),
                           [&](const io::Box& box) { return box.shape[axis]; });
  }
  return list;
}

template <class Number, class Stored>
void add_sums(List& list, const Image& table, const Layout& layout, const std::vector<io::Box>& boxes, DType type) {
  const std::vector<std::string>& names = table.info.channels;
  const bool named_as_sums = table.info.table && table.info.table->kind == TableInfo::Kind::Moments;
  std::vector<Stored*> columns;
  columns.reserve(names.size());
  for (const std::string& name : names)
    columns.push_back(add_column<Stored>(list, named_as_sums ? name : names.size() == 1 ? "sum" : "sum_" + name, type));
  for (i64 row = 0; row < list.rows; ++row) {
    const std::vector<Number> sums = sums_of<Number>(table, layout, boxes[row]);
    for (std::size_t i = 0; i < sums.size(); ++i) {
      columns[i][row] = static_cast<Stored>(sums[i]);
      if (type == DType::I64 && static_cast<Number>(columns[i][row]) != sums[i])
        throw Error("{}: a box's sum does not fit in 64 bits; convert the table with --dtype f64", table.info.source);
    }
  }
}

/// The names of the channels that a moment table was made from.
std::vector<std::string> moment_sources(const ImageInfo& info) {
  const auto planes_for = [](std::size_t count) { return 1 + count + count * (count + 1) / 2; };
  std::size_t count = 1;
  while (planes_for(count) < info.channels.size()) ++count;
  if (planes_for(count) != info.channels.size() || (info.table && info.table->kind != TableInfo::Kind::Moments))
    throw UsageError("{}: --stats needs a whole moment table; make one with 'sumac moments'", info.source);

  constexpr std::string_view kPrefix = "sum_";
  std::vector<std::string> names = numbered_channel_names(count);
  for (std::size_t i = 0; i < count; ++i) {
    if (info.channels[1 + i].starts_with(kPrefix)) names[i] = info.channels[1 + i].substr(kPrefix.size());
  }
  return names;
}

template <class Number>
void add_statistics(List& list, const Image& table, const Layout& layout, const std::vector<io::Box>& boxes) {
  const std::vector<std::string> names = moment_sources(table.info);
  const std::size_t channels = names.size();
  if (!layout.origin.empty() && layout.origin.size() != channels) {
    throw UsageError("{}: --origin has {} numbers, but the table is of {} channels", table.info.source,
                     layout.origin.size(), channels);
  }
  i64* counts = add_column<i64>(list, "n", DType::I64);
  std::vector<f64*> columns;
  columns.reserve(table.planes.size());
  for (const std::string& name : names) columns.push_back(add_column<f64>(list, "mean_" + name, DType::F64));
  for (std::size_t i = 0; i < channels; ++i) {
    for (std::size_t j = i; j < channels; ++j)
      columns.push_back(add_column<f64>(list, fmt::format("cov_{}_{}", names[i], names[j]), DType::F64));
  }

  for (i64 row = 0; row < list.rows; ++row) {
    const std::vector<Number> sums = sums_of<Number>(table, layout, boxes[row]);
    counts[row] = std::llround(static_cast<Wide>(sums[0]));
    const Wide count = counts[row] > 0 ? static_cast<Wide>(counts[row]) : std::numeric_limits<Wide>::quiet_NaN();
    for (std::size_t i = 0, k = channels; i < channels; ++i) {
      const Wide origin = layout.origin.empty() ? 0 : layout.origin[i];
      columns[i][row] = static_cast<f64>(origin + static_cast<Wide>(sums[1 + i]) / count);
      for (std::size_t j = i; j < channels; ++j, ++k) {
        Number scatter = counts[row] * sums[1 + k] - sums[1 + i] * sums[1 + j];
        if (i == j) scatter = std::max<Number>(scatter, 0);
        columns[k][row] = static_cast<f64>(static_cast<Wide>(scatter) / (count * count));
      }
    }
  }
}

}  // namespace

List query(const Image& table, const QueryOptions& options, const Warn& warn) {
  const Layout layout = layout_of(table, options, warn);
  for (const io::Box& box : options.boxes) require_inside(box, layout.shape, table.info.source);
  List list = box_columns(options.boxes, layout.shape.is_volume());
  const bool exact = is_integer(table.info.dtype);
  if (options.stats)
    (exact ? add_statistics<Exact> : add_statistics<Wide>)(list, table, layout, options.boxes);
  else if (exact)
    add_sums<Exact, i64>(list, table, layout, options.boxes, DType::I64);
  else
    add_sums<Wide, f64>(list, table, layout, options.boxes, DType::F64);
  return list;
}

}  // namespace sumac::ops
