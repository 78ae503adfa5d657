// Which layers each member of a pass works on, round by round.
#pragma once

#include <vector>

#include "sumac/engine/passes.hpp"

namespace sumac {

/// One member's part in one round.
struct Turn {
  /// What it makes or takes now. It may be nothing.
  Band work;
  /// What its planes must hold afterwards: that, and the earlier layers that are still needed.
  Band held;
  /// No later round needs any of those.
  bool spent = false;
};

/// Each round takes every member a band further, and those that others read as far ahead as their margins ask.
class Rounds {
 public:
  /// If `wanted` is given, the layers outside it are passed over, but for their margins. That takes local steps.
  Rounds(const Pass& pass, const std::vector<Band>* wanted);

  bool is_over() const { return reached_ >= pass_.layers; }
  /// From 0 to 1.
  f64 progress() const { return static_cast<f64>(reached_) / static_cast<f64>(pass_.layers); }
  /// A turn for each member.
  std::vector<Turn> next();

 private:
  /// What the readers of a member's planes ask of it.
  struct Demand;

  void skip_to(i64 layer);
  i64 next_target();
  Turn turn_of(std::size_t index, i64 target, const Demand& demand);

  const Pass& pass_;
  const std::vector<Band>* wanted_;
  std::size_t next_wanted_ = 0;
  /// These count layers from where the pass starts.
  i64 reached_ = 0;
  std::vector<i64> done_;
};

}  // namespace sumac
