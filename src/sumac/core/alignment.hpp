// How one image lies on the grid of another.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "sumac/core/image.hpp"

namespace sumac {

/// Each member is along the grid's axes.
struct Alignment {
  /// The image's own axis that runs there, and whether backwards.
  Triple axes{0, 1, 2};
  std::array<bool, 3> flipped{};
  /// The box that it fills.
  Triple corner{};
  Shape shape;
  /// Whether both are volumes that say where their slices lie. If not, z is left as it is.
  bool has_depth = false;
  /// Whether it is placed by its data window, beyond which OpenEXR is 0.
  bool by_window = false;

  bool is_turned() const { return axes != Triple{0, 1, 2} || flipped != std::array<bool, 3>{}; }
};

/// Throws Error, which names both, unless whole-pixel shifts, flips and swaps of axes are enough.
Alignment align(const ImageInfo& image, const ImageInfo& grid);

/// A sentence that names both, if both say where they lie and differ anywhere by over a hundredth of a pixel.
std::optional<std::string> misplacement(const ImageInfo& first, const ImageInfo& second);
/// What --extent can do about that.
std::string remedy_for_misplacement(const ImageInfo& first, const ImageInfo& second);

}  // namespace sumac
