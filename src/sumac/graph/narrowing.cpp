#include "sumac/graph/narrowing.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "sumac/graph/arithmetic.hpp"
#include "sumac/graph/cores.hpp"

namespace sumac {
namespace {

/// A literal keeps more digits than its type has, until it is written.
Value as_written(Value value) {
  const auto number = as_constant(value);
  return number ? constant(value.graph(), *number, value.type()) : value;
}

Value saturate(Value value, DType type) {
  if (type == DType::Bool) return value > 0.5;
  const f64 limit = highest_of(type);
  if (!is_float(type) || highest_of(value.type()) <= limit) return convert(value, type);
  const Value wide = as_float(value);
  const Value inside =
      clamp(wide, constant(value.graph(), -limit, wide.type()), constant(value.graph(), limit, wide.type()));
  return convert(choose(is_finite(wide), inside, wide), type);
}

Value differs(Value before, Value after) {
  if (is_integer(before.type()) && size_of(before.type()) == 8) {
    return not_equal(before, convert(after, before.type()));
  }
  const Value unequal = not_equal(before, after);
  return is_float(after.type()) ? unequal && !is_nan(before) : unequal;
}

void warn_of_changes(const Channels& before, const Channels& after, std::string remedy) {
  if (remedy.empty())
    remedy = fmt::format("use a format that holds {}, or --dtype {}", name_of(before.type()), name_of(after.type()));
  Check check;
  for (std::size_t i = 0; i < before.size(); ++i) {
    const Value change = abs(before.values[i] - after.values[i]);
    check.tallies.push_back(tally(TallyKind::Sum, differs(before.values[i], after.values[i])));
    check.tallies.push_back(tally(TallyKind::Largest, keep_if(change > 0.0, change, 0)));
  }
  check.report = [source = before.source, from = before.type(), to = after.type(), remedy](std::span<const u64> values,
                                                                                           const Warn& warn) {
    u64 changed = 0;
    f64 largest = 0;
    for (std::size_t i = 0; i < values.size(); i += 2) {
      changed += values[i];
      largest = std::max(largest, bits_as<f64>(values[i + 1]));
    }
    if (changed == 0) return;
    warn(fmt::format("{}{}narrowing {} to {} changed {} value{}, by at most {:.6g}; {}", source,
                     source.empty() ? "" : ": ", name_of(from), name_of(to), changed, changed == 1 ? "" : "s", largest,
                     remedy));
  };
  before.values.front().graph().add(std::move(check));
}

Value narrow_table(Value entries, DType type, Narrowing why, const std::string& source) {
  const Value narrowed = convert(entries, type);
  const bool may_round = why == Narrowing::Requested && type == DType::F32;
  forbid(may_round ? is_finite(entries) && !is_finite(narrowed) : differs(entries, narrowed),
         fmt::format("{}: the table does not fit {}; keep it as {}, in a format such as NPY, TIFF or NRRD", source,
                     name_of(type), name_of(entries.type())));
  return narrowed;
}

Value narrow_labels(Value labels, DType type, const std::string& source) {
  const Value narrowed = convert(labels, type);
  forbid(differs(labels, narrowed),
         fmt::format("{}{}the labels do not fit {}, which is the most that this format holds; write tif, nrrd or npy",
                     source, source.empty() ? "" : ": ", name_of(type)));
  return narrowed;
}

/// Puts the nodata value into `image` wherever `original` is NaN.
void store_nodata(const Channels& original, Channels& image) {
  Nodata& nodata = *image.meaning.nodata;
  nodata.state = Nodata::State::Stored;
  Check check;
  for (std::size_t i = 0; i < image.size(); ++i) {
    Value& value = image.values[i];
    const Value is_known = !is_nan(original.values[i]);
    const Value is_taken = equal(value, constant(value.graph(), nodata.number(), value.type()));
    if (!image.is_number()) check.tallies.push_back(tally(TallyKind::Sum, is_known && is_taken));
    value = keep_if(is_known, value, nodata.number());
  }
  check.report = [source = image.source, text = nodata.value](std::span<const u64> counts, const Warn& warn) {
    const u64 count = std::accumulate(counts.begin(), counts.end(), u64{0});
    if (count == 0) return;
    warn(fmt::format(
        "{}{}{} sample{} of {} cannot be told from missing ones, which become {}; give --fill another value", source,
        source.empty() ? "" : ": ", count, count == 1 ? "" : "s", text, text));
  };
  if (!check.tallies.empty()) image.values.front().graph().add(std::move(check));
}

bool may_be_nan(const Channels& image) {
  return is_float(image.type()) && std::ranges::any_of(image.values, [](Value value) { return !value.range().finite; });
}

}  // namespace

Channels narrow(const Channels& image, DType type, Narrowing why, std::string_view remedy) {
  const bool lossless = holds(type, image.type());
  if (!lossless && why == Narrowing::Imposed && image.is_labels())
    return each_channel(image, [&](Value labels) { return narrow_labels(labels, type, image.source); });
  const Channels before = each_channel(image, as_written);
  Channels after = each_channel(before, [&](Value value) {
    if (lossless) return convert(value, type);
    return image.table ? narrow_table(value, type, why, image.source) : saturate(value, type);
  });
  after.table = image.table;
  if (std::optional<Nodata>& nodata = after.meaning.nodata; nodata && nodata->state != Nodata::State::Replaced) {
    if (!nodata->fits(type)) nodata.reset();
  } else if (nodata && is_integer(type) && nodata->fits(type) && may_be_nan(before) && !image.table) {
    store_nodata(before, after);
  }
  if (!lossless) after.meaning.forget_figures();
  // Classes that were floats only so that some could be missing lose nothing in a type that reaches their last colour.
  std::vector<TableColour>& colours = after.meaning.colours;
  if (!is_integer(type) || highest_of(type) + 1 < static_cast<f64>(colours.size())) colours.clear();
  const bool are_classes = !colours.empty() && after.meaning.nodata.has_value();
  if (!lossless && !image.table && why == Narrowing::Imposed && !are_classes)
    warn_of_changes(before, after, std::string(remedy));
  return after;
}

Channels with_nodata_stored(const Channels& image) {
  Channels result = image;
  store_nodata(image, result);
  return result;
}

Channels with_nodata_replaced(const Channels& image) {
  const std::optional<Nodata>& nodata = image.meaning.nodata;
  if (!nodata || nodata->state != Nodata::State::Stored) return image;
  Channels result = each_channel(image, [&](Value value) {
    const Value is_known = not_equal(value, constant(value.graph(), nodata->number(), value.type()));
    return keep_if(is_known, is_float(value.type()) ? value : as_float(value), NAN);
  });
  result.meaning.nodata->state = Nodata::State::Replaced;
  return result;
}

Channels spread(const Channels& image, const Shape& shape) {
  Channels result = image;
  for (Value& value : result.values) value = spread(value, shape);
  if (image.shape() != shape) result.table.reset();
  return result;
}

Channels as_input(const Channels& image) {
  Channels result = image;
  for (Value& value : result.values) {
    Range range = Range::of(value.type());
    range.labels = value.is_labels();
    const bool is_plain = value.range() == range && value.node().reading() == Reading{};
    if (!value.is_number() && !value.node().is_pointwise() && is_plain) continue;
    Node node = node_over(node::Alias{}, value);
    node.range = range;
    value = value.graph().add(node);
  }
  return result;
}

}  // namespace sumac
