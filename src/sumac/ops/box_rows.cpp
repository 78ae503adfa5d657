#include "sumac/ops/box_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace sumac::ops {
namespace {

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

}  // namespace

BoxRows::BoxRows(const ImageInfo& table, std::span<const io::Box> boxes, bool volume, bool stats,
                 std::vector<f64> origin)
    : source_(table.source),
      boxes_(boxes),
      axes_(volume || std::ranges::any_of(boxes, &io::Box::has_depth) ? 3 : 2),
      origin_(std::move(origin)),
      list_{std::ssize(boxes), {}} {
  for (const std::string_view letters : {"xyz", "whd"}) {
    for (int axis = 0; axis < axes_; ++axis) add_column({letters[axis]}, DType::I64);
  }
  first_result_ = list_.columns.size();
  if (stats) {
    add_statistics_columns(table);
    return;
  }
  const bool named_as_sums = table.table && table.table->kind == TableInfo::Kind::Moments;
  const DType type = is_integer(table.dtype) ? DType::I64 : DType::F64;
  for (const std::string& name : table.channels)
    add_column(named_as_sums ? name : table.channels.size() == 1 ? "sum" : "sum_" + name, type);
}

void BoxRows::add_column(std::string name, DType type) { list_.columns.push_back({std::move(name), type, {}}); }

void BoxRows::add_statistics_columns(const ImageInfo& table) {
  const std::vector<std::string> names = moment_sources(table);
  moment_channels_ = names.size();
  if (!origin_.empty() && origin_.size() != names.size()) {
    throw UsageError("{}: --origin has {} numbers, but the table is of {} channels", source_, origin_.size(),
                     names.size());
  }
  add_column("n", DType::I64);
  for (const std::string& name : names) add_column("mean_" + name, DType::F64);
  for (std::size_t i = 0; i < names.size(); ++i) {
    for (std::size_t j = i; j < names.size(); ++j) add_column(fmt::format("cov_{}_{}", names[i], names[j]), DType::F64);
  }
}

u64 BoxRows::bytes() const { return boxes_.size() * list_.columns.size() * sizeof(f64); }

void BoxRows::allocate() {
  for (Column& column : list_.columns) column.values = Buffer::allocate(boxes_.size() * size_of(column.dtype));
  for (int axis = 0; axis < axes_; ++axis) {
    std::ranges::transform(boxes_, list_.columns[axis].values.as<i64>(),
                           [&](const io::Box& box) { return box.corner[axis]; });
    std::ranges::transform(boxes_, list_.columns[axes_ + axis].values.as<i64>(),
                           [&](const io::Box& box) { return box.shape[axis]; });
  }
}

template <class Sum>
void BoxRows::set_statistics(i64 row, std::span<const Sum> sums) {
  const i64 pixels = result<i64>(0, row) = std::llround(static_cast<WideSum>(sums[0]));
  const WideSum count = pixels > 0 ? static_cast<WideSum>(pixels) : std::numeric_limits<WideSum>::quiet_NaN();
  for (std::size_t i = 1, product = 1 + moment_channels_; i <= moment_channels_; ++i) {
    const WideSum origin = origin_.empty() ? 0 : origin_[i - 1];
    result<f64>(i, row) = static_cast<f64>(origin + static_cast<WideSum>(sums[i]) / count);
    for (std::size_t j = i; j <= moment_channels_; ++j, ++product) {
      Sum scatter = pixels * sums[product] - sums[i] * sums[j];
      if (i == j) scatter = std::max<Sum>(scatter, 0);
      result<f64>(product, row) = static_cast<f64>(static_cast<WideSum>(scatter) / (count * count));
    }
  }
}

void BoxRows::set(i64 row, std::span<const ExactSum> sums) {
  if (moment_channels_ > 0) return set_statistics(row, sums);
  for (std::size_t i = 0; i < sums.size(); ++i) {
    result<i64>(i, row) = static_cast<i64>(sums[i]);
    if (result<i64>(i, row) != sums[i])
      throw Error("{}: a box's sum does not fit in 64 bits; convert the table with --dtype f64", source_);
  }
}

void BoxRows::set(i64 row, std::span<const WideSum> sums) {
  if (moment_channels_ > 0) return set_statistics(row, sums);
  for (std::size_t i = 0; i < sums.size(); ++i) result<f64>(i, row) = static_cast<f64>(sums[i]);
}

}  // namespace sumac::ops
