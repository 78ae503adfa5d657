// Figures for each key, as columns. A figure that no plan uses costs nothing, and those that are used share steps.
#pragma once

#include <optional>
#include <vector>

#include "sumac/graph/grouping.hpp"

namespace sumac {

/// For how many of each key's pixels a bool holds, in i64.
Value count_by_key(const Grouping& grouping, Value holds);

/// The samples of one plane. Sums and moments take the finite ones; extremes and percentiles skip only NaN.
class KeySamples {
 public:
  /// `pixels` is the column of each key's number of pixels.
  KeySamples(const Grouping& grouping, Value pixels, Value samples);

  Value valid() const;
  Value not_nan() const;
  /// Of bool and integers, exact in i64 (u64 for u64); one that does not fit fails the run. Otherwise f64.
  Value sum() const;
  /// These three are f64.
  Value mean() const;
  Value deviation() const;
  /// The other's samples must be finite at the same pixels.
  Value covariance(const KeySamples& other) const;
  /// In the samples' own type.
  Value min() const { return extreme(false); }
  Value max() const { return extreme(true); }

 private:
  friend class KeyPlaces;

  Value extreme(bool greatest) const;
  /// The least and greatest finite samples, and what has to be taken from them and divided into them to centre them.
  Value low() const;
  Value high() const;
  Value pivot() const;
  Value unit() const;
  Value word(int index) const;
  /// Sums of whole numbers need no pass before them to find a scale.
  bool is_small_and_whole() const;
  /// The covariance, over both units.
  Value scaled_covariance(const KeySamples& other) const;

  Grouping grouping_;
  Value pixels_;
  Value samples_;
  Value extent_;
};

/// Where each key's pixels are. Axes are numbered from x.
class KeyPlaces {
 public:
  /// covariance() needs `with_spread`. A `weight` plane changes only that and centroid(); 0 stands for what is missing.
  KeyPlaces(const Grouping& grouping, bool with_spread, std::optional<Value> weight = {});

  int axes() const { return axes_; }
  /// These are i64.
  Value pixels() const { return word(0); }
  Value box_first(int axis) const;
  Value box_length(int axis) const;
  Value touches_border() const;
  /// These are f64.
  Value centroid(int axis) const;
  Value covariance(int a, int b) const;

 private:
  Value word(int index) const;
  /// The weighted sum of the product of the offsets along `axes` from the box's corner, in f64.
  Value moment(const std::vector<int>& axes) const;

  Grouping grouping_;
  int axes_;
  Value core_;
  std::optional<Value> weight_;
};

}  // namespace sumac
