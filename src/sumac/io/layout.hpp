// Between the order of samples in a file and one plane for each channel.
#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "sumac/core/image.hpp"
#include "sumac/io/bytes.hpp"
#include "sumac/io/output.hpp"
#include "sumac/io/parallel.hpp"

namespace sumac::io {

/// The numbers of the channels to decode, without repeats.
using ChannelList = std::vector<std::size_t>;

/// Where the samples of an uncompressed array lie.
struct Layout {
  DType dtype = DType::U8;
  bool big_endian = false;
  /// Of the first sample, in bytes.
  i64 offset = 0;
  /// Bytes to the next sample along x, y and z. They may be negative.
  Triple steps{};
  i64 channel_step = 0;

  /// Whole pixels in raster order.
  static Layout interleaved(const Shape& shape, std::size_t channels, DType dtype);
  /// Reverses an axis of the given length.
  void flip(int axis, i64 length);
  void move_to(const Triple& corner);
};

/// Throws Error unless the file has `needed` bytes.
void require_bytes(std::size_t present, f64 needed);
/// One past the last byte of the array. A float, since a damaged header may put it anywhere.
f64 end_of(const Layout& layout, const Shape& shape, std::size_t channels);

/// New planes, filled run by run from pixels in a file's layout. Threads may fill different runs.
class PlaneFiller {
 public:
  PlaneFiller(const Layout& layout, const Shape& shape, ChannelList channels);

  /// `pixels` is channel 0 of the run's first pixel.
  void fill(Band run, const std::byte* pixels) const;
  const std::vector<Buffer>& planes() const { return planes_; }

 private:
  Layout layout_;
  ChannelList channels_;
  std::vector<Buffer> planes_;
  bool whole_pixels_;
};

/// The planes of an array. Those that `bytes` already holds as planes are not copied.
std::vector<Buffer> gather(const Buffer& bytes, const Layout& layout, const Shape& shape, const ChannelList& channels);

struct Packing {
  bool big_endian = false;
  /// Bool as 0 and 255.
  bool white = false;
};

inline std::size_t pixel_bytes(const ImageInfo& info) { return info.channels.size() * size_of(info.dtype); }

/// Replaces `bytes` with a run of whole pixels.
void interleave(const Image& image, Band run, std::string& bytes, Packing packing = {});
void write_interleaved(Output& output, const Image& image, Packing packing = {});

}  // namespace sumac::io
