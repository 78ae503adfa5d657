// What the pages of a TIFF stand for, according to the program that wrote it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sumac/core/error.hpp"
#include "sumac/core/image.hpp"

namespace sumac::io {

/// How a series of equal pages makes slices and channels. The page of slice z and channel group c is
/// z * slice_step + c * group_step, and a group has as many channels as a page has samples a pixel.
struct PageAxes {
  i64 slices = 1;
  i64 groups = 1;
  i64 slice_step = 1;
  i64 group_step = 1;
  bool slices_are_times = false;
  /// The time points, if it has such an axis apart from the slices. Each is `frame_step` pages after the last.
  i64 frames = 0;
  i64 frame_step = 0;

  /// Of all time points together.
  i64 all_slices() const { return slices * std::max<i64>(frames, 1); }
};

/// What ImageJ, OME or tifffile says of a series.
struct Description {
  PageAxes axes;
  /// One for each channel, or none. That of a channel without a name is empty.
  std::vector<std::string> channel_names = {};
  std::vector<f64> spacing = {};
  /// Of each spacing.
  std::vector<std::string> units = {};
  std::vector<Attribute> attributes = {};
};

/// 1 for empty text. Throws Error if it is no plausible length.
i64 length_or_one(std::string_view text);
f64 step_or_one(std::string_view text);
/// `letters` name the axes that run across pages, fastest first. C is channels, T is time, and one other may be the
/// slices.
PageAxes from_axes(std::string_view letters, const std::vector<i64>& lengths);

/// tifffile notes the array's shape, slowest axis first, and sometimes the axes' letters.
bool is_shaped(std::string_view description);
/// It may come out with more pages than the file has directories.
PageAxes describe_shaped(std::string_view json, i64 pages, f64 page_samples, const Warn& warn);

/// For a writer: how many time points the slices are; or 0.
i64 time_points_of(const ImageInfo& info);

/// For each channel, the name to tell other programs. Empty where it only stands for a position, as R or c0 does.
std::vector<std::string> own_channel_names(const ImageInfo& info);

}  // namespace sumac::io
