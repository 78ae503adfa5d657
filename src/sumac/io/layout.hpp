// From the order of samples in a file to one plane for each channel.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "sumac/io/bytes.hpp"
#include "sumac/io/parallel.hpp"
#include "sumac/io/reader.hpp"

namespace sumac::io {

using ChannelList = std::vector<std::size_t>;
/// For each channel of a file, where the samples of a box go; null if it is not wanted.
using Planes = std::span<std::byte* const>;

/// Where the samples of an uncompressed array lie.
struct Layout {
  struct Field {
    /// From the start of a pixel.
    i64 offset;
    DType dtype;
  };

  DType dtype = DType::U8;
  bool big_endian = false;
  /// Of the first sample, in bytes.
  i64 offset = 0;
  /// Bytes to the next sample along x, y and z. They may be negative.
  Triple steps{};
  i64 channel_step = 0;
  /// Where pixels are records, their channels in rising order. They take the place of `dtype` and `channel_step`.
  std::vector<Field> fields = {};
  /// Bytes to the next time point.
  i64 frame_step = 0;

  /// Whole pixels in raster order.
  static Layout interleaved(const Shape& shape, std::size_t channels, DType dtype);
  /// Reverses an axis of the given length.
  void flip(int axis, i64 length);
  /// One time point alone.
  Layout at_frame(i64 frame) const;

  i64 offset_of(const Triple& pixel) const;
  Field field(std::size_t channel) const;
};

/// Throws Error unless the file has `needed` bytes.
void require_bytes(std::size_t present, f64 needed);
/// One past the last byte of the array. A float, since a damaged header may put it anywhere.
f64 end_of(const Layout& layout, const Shape& shape, std::size_t channels);

/// Copies the bytes at an offset of an array.
using Fetch = std::function<void(i64 offset, std::span<std::byte> into)>;

/// Fills planes with a box of an array in memory.
void gather(const std::byte* array, const Layout& layout, const Box& box, Planes planes);
/// The same from many threads, which fetch little more than the box.
void gather(const Fetch& fetch, const Layout& layout, const Box& box, Planes planes);
/// The same from one thread. If the array holds whole pixels in raster order, each fetch is beyond the last.
void gather_in_order(const Fetch& fetch, const Layout& layout, const Box& box, Planes planes);

/// The most that each thread fetches at once.
inline constexpr u64 kGatherBytes = 1 << 20;

}  // namespace sumac::io
