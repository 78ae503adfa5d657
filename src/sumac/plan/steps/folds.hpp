// The steps that fold pixels. The order in which one adds floats must follow from the image's shape, the pixel's
// coordinates, and the fold's own core: never from the band, the threads, the programs or the other cores.
#pragma once

#include "sumac/plan/feed.hpp"
#include "sumac/plan/steps/parts.hpp"

namespace sumac {

/// `load` gives the operands of each fold in turn, for each pixel of `shape`; `store` takes the folds' results.
struct FoldStep {
  explicit FoldStep(StepParts parts);

  Shape shape;
  Program load;
  std::vector<Fold> folds;
  Program store;
  /// For each fold.
  std::vector<std::vector<FeedChoice>> feeds;

 protected:
  /// For a load that reaches `margin` beyond the band, and a store on the band.
  Flow flow_with(const Margin& margin) const;
  /// Of the load, and of the folds at `each` nanoseconds a result.
  f64 cost_of_folds(f64 each) const;
  std::string describe_as(const std::string& title) const;
};

/// Within each slice, the sum of all samples at or before x and y. The folds are sums of one type. In a 2D image it
/// carries the columns' totals from band to band.
struct TableStep : FoldStep {
  PointChannels points;
  /// Whether it sums along z too. Only a back end that asks for it meets this, and then there is one fold.
  bool through_slices = false;

  Flow flow() const;
  f64 cost() const;
  std::string describe() const;
};

/// The fold of the box around each pixel, clipped to the image, in a time that does not grow with the radius. Floats
/// must never be subtracted; u32 sums may be. Each radius is less than the length of its axis.
struct WindowStep : FoldStep {
  Triple radius{};
  /// The store, simplified for the pixels whose boxes are whole.
  Program interior_store;

  i64 margin() const { return radius.at(shape.layer_axis()); }
  Flow flow() const;
  f64 cost() const;
  std::string describe() const;
};

/// The running fold along each line, carried from band to band if the lines cross layers. A fold's plain result may be
/// written over the plane that it alone loads.
struct ScanStep : FoldStep {
  ScanOrder order;

  Flow flow() const;
  f64 cost() const;
  std::string describe() const;
};

/// The fold of each whole line. `store` runs over reduced_shape(): after the last band if the lines cross layers.
struct ReduceStep : FoldStep {
  Axis axis = Axis::Flat;

  Flow flow() const;
  f64 cost() const;
  std::string describe() const;
};

TableStep make_step(const method::Table& table, StepParts parts);
WindowStep make_step(const method::Window& window, StepParts parts);
ScanStep make_step(const method::Scan& scan, StepParts parts);
ReduceStep make_step(const method::Reduce& reduction, StepParts parts);

}  // namespace sumac
