#include "sumac/graph/stats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "sumac/graph/arithmetic.hpp"
#include "sumac/graph/cores.hpp"
#include "sumac/graph/eigen.hpp"
#include "sumac/graph/key_figures.hpp"
#include "sumac/graph/labels.hpp"
#include "sumac/graph/outlines.hpp"
#include "sumac/graph/percentiles.hpp"

namespace sumac {
namespace {

constexpr std::string_view kAxes = "xyz";

/// A mask that arithmetic has made numbers, or that was saved as 0 and 255, is one key. That is seldom what is meant.
void note_mask(Value key, const std::string& source) {
  if (!key.is_labels() && key.range().low == 0 && key.range().high == 1) {
    key.graph().add_warning(
        "--objects gives the numbers 0 and 1, so all is one object; "
        "to find each object, make it a test, as in (...) > 0");
    return;
  }
  if (key.type() != DType::U8 && key.type() != DType::U16) return;
  const f64 white = highest_of(key.type());
  const auto report = [source, white](std::span<const u64> counts, const Warn& warn) {
    if (counts[0] == 0 || counts[1] > 0) return;
    warn(
        fmt::format("{}: every object's pixel is {}, so they count as one object; to find each object of a mask, write "
                    "--objects 'a > 0', with your expression for a",
                    source, white));
  };
  const Value is_white = equal(key, white);
  key.graph().add(Check{{tally(TallyKind::Sum, is_white), tally(TallyKind::Sum, truth(key) && !is_white)}, report});
}

/// One value that is measured.
struct Measured {
  /// What follows a figure's name, such as "_R"; and what stands for it in a pair.
  std::string suffix;
  std::string name;
  Value samples;
};

class TableBuilder {
 public:
  TableBuilder(const StatsOptions& options, const Shape& shape)
      : options_(options),
        shape_(shape),
        placement_(options.placement.value_or(Placement{shape.is_volume() ? 3 : 2})),
        values_(list_values()),
        grouping_(add_keys()),
        places_(grouping_, std::ranges::count(options.extras, Extra::Kind::Shape, &Extra::kind) > 0, weight()) {}

  Columns build() && {
    add_places();
    for (const Measured& value : values_) add_figures(value);
    for (const Extra& extra : options_.extras) {
      switch (extra.kind) {
        case Extra::Kind::Percentile: add_percentiles(extra); break;
        case Extra::Kind::Covariance: add_covariances(); break;
        case Extra::Kind::Shape: add_shape(); break;
        case Extra::Kind::Perimeter:
          add(shape_.is_volume() ? "surface" : "perimeter", outline_size(grouping_, placement_));
          break;
        case Extra::Kind::Edge: add("edge", convert(places_.touches_border(), DType::U8)); break;
      }
    }
    for (const auto& [name, formula] : options_.emitted)
      add(name, settled(only_channel(formula(columns_), "--emit", "give each its own --emit")));
    Value keep = options_.keys.empty() ? constant(graph(), 1, DType::Bool) : truth(places_.pixels());
    for (const auto& test : options_.having)
      keep = keep && truth(only_channel(test(columns_), "--having", "join its tests with && or ||"));
    return rows_where(std::move(columns_), grouping_.rows, keep);
  }

 private:
  Graph& graph() const {
    return (options_.keys.empty() ? options_.values.front().image : options_.keys.front().image).values.front().graph();
  }

  void add(const std::string& name, Value column) {
    if (std::ranges::count(columns_.names, name) > 0)
      throw UsageError("the list would have two columns named '{}'; ask for it once, or give another NAME=", name);
    columns_.names.push_back(name);
    columns_.values.push_back(column);
  }

  std::vector<Measured> list_values() const {
    std::vector<Measured> values;
    for (const auto& [given, image] : options_.values) {
      for (std::size_t i = 0; i < image.size(); ++i) {
        const std::string channel = image.names.empty() ? "value" : image.names[i];
        const std::string name = given.empty()       ? channel
                                 : image.size() == 1 ? given
                                                     : fmt::format("{}.{}", given, channel);
        values.push_back({given.empty() && image.size() == 1 ? "" : '_' + name, name, spread(image.values[i], shape_)});
      }
    }
    return values;
  }

  std::optional<Value> weight() const {
    if (!options_.weight) return std::nullopt;
    return spread(only_channel(*options_.weight, "the weight"), shape_);
  }

  Keyed keyed_by(const StatsKey& key, std::optional<Value> where) const {
    Value plane = spread(key.of_objects ? only_channel(key.image, "--objects", "take one, as in a[0] or luma(a)")
                                        : only_channel(key.image, "the key", "pick one, as in b[0]"),
                         shape_);
    if (key.of_objects && plane.type() == DType::Bool) plane = label(plane, options_.neighbourhood);
    if (key.of_objects) note_mask(plane, key.image.source);
    return group_by(plane, key.image.source, {where, key.of_objects});
  }

  Grouping add_keys() {
    std::optional<Value> where;
    if (options_.where) where = settled(predicate_of(*options_.where, shape_));
    if (options_.keys.empty()) return group_by(spread(literal(graph(), 0), shape_), "", {where}).grouping;
    std::optional<Grouping> all;
    for (int number = 1; const StatsKey& key : options_.keys) {
      auto [grouping, keys] = keyed_by(key, where);
      if (all) {
        const Crossed crossed = cross(*all, grouping);
        for (Value& earlier : columns_.values) earlier = gather(earlier, crossed.first_rows);
        keys = gather(keys, crossed.second_rows);
        grouping = crossed.grouping;
      }
      all = grouping;
      add(!key.name.empty() ? key.name : number == 1 ? "key" : fmt::format("key{}", number), keys);
      ++number;
    }
    return *all;
  }

  void add_places() {
    add("n", places_.pixels());
    if (options_.placement) add("size", places_.pixels() * placement_.pixel_size());
    for (int i = 0; i < placement_.coordinates; ++i) {
      Value centre = constant(graph(), placement_.origin.at(i), DType::F64);
      for (int axis = 0; axis < places_.axes(); ++axis)
        centre = centre + places_.centroid(axis) * placement_.steps.at(axis).at(i);
      add(std::string(1, kAxes[i]), centre);
    }
    for (int axis = 0; axis < places_.axes(); ++axis) add(fmt::format("box_{}", kAxes[axis]), places_.box_first(axis));
    for (int axis = 0; axis < places_.axes(); ++axis) add(fmt::format("box_{}", "whd"[axis]), places_.box_length(axis));
  }

  KeySamples samples_of(Value plane) const { return {grouping_, places_.pixels(), plane}; }

  void add_figures(const Measured& value) {
    const KeySamples samples = samples_of(value.samples);
    // Only the one row of a whole image can be without pixels.
    const auto shown = [&](Value extreme) {
      return options_.keys.empty() && options_.where ? keep_if(truth(places_.pixels()), as_float(extreme), NAN)
                                                     : extreme;
    };
    add("valid" + value.suffix, samples.valid());
    add("sum" + value.suffix, samples.sum());
    add("mean" + value.suffix, samples.mean());
    add("std" + value.suffix, samples.deviation());
    add("min" + value.suffix, shown(samples.min()));
    add("max" + value.suffix, shown(samples.max()));
  }

  void add_percentiles(const Extra& extra) {
    // All of a value's percentiles come from one ordering of its samples.
    std::vector<f64> percents;
    for (const Extra& other : options_.extras) {
      if (other.kind == Extra::Kind::Percentile) percents.push_back(other.percent);
    }
    const auto place = std::ranges::find(percents, extra.percent) - percents.begin();
    for (const Measured& value : values_) {
      const Value samples = value.samples;
      const Value column =
          options_.keys.empty()
              ? image_percentile(options_.where ? keep_if(grouping_.takes_part, as_float(samples), NAN) : samples,
                                 extra.percent)
              : key_percentiles(grouping_, samples_of(samples).not_nan(), samples, percents).at(place);
      add(extra.word + value.suffix, spread_over_rows(column, grouping_.rows.operand(0)));
    }
  }

  void add_covariances() {
    std::vector<Value> planes;
    planes.reserve(values_.size());
    for (const Measured& value : values_) planes.push_back(settled(value.samples));
    if (planes.empty()) throw UsageError("--with cov needs values; give an input, or --of EXPR");
    const Grouping present = planes.size() == 1 ? grouping_ : grouping_.where(all_channels_finite(planes));
    const Value pixels = present.row == grouping_.row ? places_.pixels() : count_by_key(present, present.takes_part);
    for (std::size_t a = 0; a < planes.size(); ++a) {
      for (std::size_t b = a; b < planes.size(); ++b) {
        add(fmt::format("cov_{}_{}", values_[a].name, values_[b].name),
            KeySamples(present, pixels, planes[a]).covariance({present, pixels, planes[b]}));
      }
    }
  }

  void add_shape() {
    const Placement flat = placement_.flattened();
    std::vector<Value> spread;
    for (int i = 0; i < flat.axes; ++i) {
      for (int j = i; j < flat.axes; ++j) {
        Value entry = constant(graph(), 0, DType::F64);
        for (int a = 0; a < flat.axes; ++a) {
          for (int b = 0; b < flat.axes; ++b) {
            if (const f64 share = flat.steps.at(a).at(i) * flat.steps.at(b).at(j); share != 0)
              entry = entry + places_.covariance(a, b) * share;
          }
        }
        add(fmt::format("cov_{}_{}", kAxes[i], kAxes[j]), spread.emplace_back(entry));
      }
    }
    // Along a half-axis r, a solid ellipse has the variance r^2 / 4, and an ellipsoid r^2 / 5.
    const auto full_axis = [&](Value variance) { return 2.0 * sqrt(max(variance, 0.0) * (flat.axes + 2.0)); };
    if (flat.axes == 3) {
      const Vector3 variances = eigenvalues({spread[0], spread[1], spread[2], spread[3], spread[4], spread[5]});
      for (std::size_t i = 0; i < variances.size(); ++i)
        add(std::array{"major", "middle", "minor"}.at(i), full_axis(variances.at(i)));
      return;
    }
    const Value middle = (spread[0] + spread[2]) * 0.5;
    const Value half_gap = (spread[0] - spread[2]) * 0.5;
    const Value reach = sqrt(half_gap * half_gap + spread[1] * spread[1]);
    add("major", full_axis(middle + reach));
    add("minor", full_axis(middle - reach));
    constexpr f64 kRound = 1e-12;
    const Value angle = calculate(Op::Atan2, spread[1], half_gap) / std::numbers::pi * 90.0;
    add("angle", keep_if(!(reach <= middle * kRound), keep_if(!(angle <= -90 * (1 - kRound)), angle, 90), 0));
  }

  const StatsOptions& options_;
  Shape shape_;
  Placement placement_;
  Columns columns_;
  std::vector<Measured> values_;
  Grouping grouping_;
  KeyPlaces places_;
};

}  // namespace

Extra Extra::named(const std::string& word) {
  if (const std::optional<f64> percent = percentile_named(word)) return {Kind::Percentile, word, *percent};
  if (word == "cov") return {Kind::Covariance, word};
  if (word == "shape") return {Kind::Shape, word};
  if (word == "perimeter" || word == "surface") return {Kind::Perimeter, word};
  if (word == "edge") return {Kind::Edge, word};
  throw UsageError("--with takes median, a percentile such as p90, cov, shape, perimeter and edge, not '{}'", word);
}

Columns stats(const StatsOptions& options, const Shape& shape) {
  if (options.keys.empty() && options.values.empty())
    throw UsageError("stats has nothing to measure; give an input, --of EXPR or --by KEY");
  return TableBuilder(options, shape).build();
}

Value key_figure(KeyFigure figure, Value samples, Value key, const std::string& source) {
  const Grouping grouping = group_by(key, source).grouping;
  const Value pixels = count_by_key(grouping, constant(key.graph(), 1, DType::Bool));
  if (figure == KeyFigure::Count) return keep_if(grouping.takes_part, grouping.at_pixels(pixels), 0);
  const KeySamples own(grouping, pixels, samples);
  const DType type = arithmetic_type({samples});
  const auto column = [&] {
    switch (figure) {
      case KeyFigure::Sum: return own.sum();
      case KeyFigure::Mean: return convert(own.mean(), type);
      case KeyFigure::Deviation: return convert(own.deviation(), type);
      case KeyFigure::Min: return own.min();
      case KeyFigure::Max: return own.max();
      default: return convert(key_percentiles(grouping, own.not_nan(), samples, std::array{50.0}).front(), type);
    }
  };
  const Value plane = grouping.at_pixels(column());
  return key.range().finite ? plane : keep_if(grouping.takes_part, as_float(plane), NAN);
}

}  // namespace sumac
