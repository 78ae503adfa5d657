#pragma once

#include <optional>

#include "sumac/core/samples.hpp"

namespace sumac {

/// An OpenEXR window; both corners are inside it.
struct PixelWindow {
  i64 min_x = 0;
  i64 min_y = 0;
  i64 max_x = 0;
  i64 max_y = 0;

  bool operator==(const PixelWindow&) const = default;
};

/// Where an image's pixels lie. It never affects their values, and a result of the same size inherits it.
struct Geometry {
  std::optional<PixelWindow> data_window;
  std::optional<PixelWindow> display_window;

  bool operator==(const Geometry&) const = default;
};

}  // namespace sumac
