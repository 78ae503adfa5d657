// The samples of one TIFF page.
#pragma once

#include <array>

#include "sumac/io/formats/tiff/read.hpp"

namespace sumac::io {

/// What the pages of a series have in common.
struct PageKind {
  Shape shape;
  u16 samples = 1;
  u16 bits = 8;
  u16 format = SAMPLEFORMAT_UINT;
  u16 photometric = PHOTOMETRIC_MINISBLACK;
  bool separate_planes = false;
  /// Whether the numbers are read without any palette, inversion or scaling of bits.
  bool as_stored = false;

  static PageKind of(const Tiff& tiff, bool as_stored = false);

  bool is_palette() const { return photometric == PHOTOMETRIC_PALETTE && !as_stored; }
  bool is_ycbcr() const { return photometric == PHOTOMETRIC_YCBCR && samples == 3; }
  bool is_inverted() const {
    return photometric == PHOTOMETRIC_MINISWHITE && format != SAMPLEFORMAT_IEEEFP && !as_stored;
  }
  bool is_packed() const { return bits % 8 != 0; }
  /// Whether the stored samples are the ones to read.
  bool is_plain() const { return !is_palette() && !is_ycbcr() && !is_inverted() && !is_packed(); }
  /// libtiff gives YCbCr as whole pixels, however it is stored.
  bool has_planes_apart() const { return separate_planes && !is_ycbcr(); }
  i64 channels() const { return is_palette() ? 3 : samples; }

  DType dtype() const;

  void require_single_reading() const;

  bool operator==(const PageKind&) const = default;
};

/// How a page is cut into strips or tiles.
struct Blocks {
  Shape shape;
  bool tiled = false;
  bool is_compressed = false;
  /// Whether the bits of each stored byte are in reverse.
  bool is_reversed = false;
  /// Subsampled YCbCr outside JPEG, which only libtiff's picture reader converts.
  bool is_picture = false;
  /// Whether one can be decoded a line at a time.
  bool has_lines = false;
  i64 count = 0;
  /// To decode one, at most.
  u64 bytes = 0;

  static Blocks of(const Tiff& tiff, const PageKind& kind);

  /// Throws Error if they are absurdly larger than the page.
  void require_plausible(const Shape& page) const;

  /// The columns and rows of blocks that a box touches.
  Band across(const Box& box) const { return touched(box, 0); }
  Band down(const Box& box) const { return touched(box, 1); }

 private:
  Band touched(const Box& box, int axis) const {
    return Band::between(box.corner[axis] / shape[axis], divide_up(box.corner[axis] + box.shape[axis], shape[axis]));
  }
};

/// Where the samples of a page go.
struct PageTarget {
  /// Its z is unused.
  Box box;
  /// Which of the planes to decode, where they lie apart.
  i64 plane;
  /// For each channel of that plane or page; null if it is not wanted.
  std::vector<std::byte*> planes;
};

/// The colour map of the page that a handle is on.
std::vector<TableColour> colour_table_of(const Tiff& tiff, const PageKind& kind);

/// Decodes the page that a handle is on. Blocks that the file leaves out are filled with `nodata`.
class PageDecoder {
 public:
  PageDecoder(const Tiff& tiff, bool as_stored, std::string_view nodata);

  /// Decodes one of `shares` shares of the blocks that the box touches.
  void decode_blocks(const PageTarget& target, i64 share, i64 shares);
  /// Goes on from the last line if it can. It takes a handle that is mapped, and always the same plane.
  void decode_lines(const PageTarget& target);
  /// Decodes the lines that are left in a strip, as its damage may show only at its end.
  void finish_strip();

 private:
  i64 samples_in_block() const { return kind_.has_planes_apart() ? 1 : kind_.samples; }
  u32 block_at(i64 x, i64 y, i64 plane) const;
  std::byte* scratch(i64 bytes);

  void decode_block(const PageTarget& target, i64 x, i64 y);
  void read_block(u32 block, std::span<std::byte> bytes, i64 rows) const;
  bool inflate_at_once(u32 block, std::span<std::byte> bytes) const;
  void read_picture(i64 x, i64 y, const Shape& shape, std::byte* pixels) const;
  bool fill_if_absent(u32 block, std::span<std::byte> bytes) const;
  void read_line();
  void release_strip();

  void store(const PageTarget& target, i64 y, Band columns, const std::byte* pixels);
  void store_channel(const std::byte* pixels, i64 channel, Band taken, std::byte* to) const;
  u32 white() const;
  void invert(std::byte* samples, i64 count) const;

  const Tiff& tiff_;
  PageKind kind_;
  Blocks blocks_;
  std::size_t size_;
  i64 row_bytes_ = 0;
  u64 absent_ = 0;
  u16 compression_;
  /// Whether libtiff would inflate whole blocks with libdeflate.
  bool has_libdeflate_ = false;
  std::vector<TableColour> palette_;
  Buffer scratch_;
  std::vector<std::byte*> runs_;

  i64 line_plane_ = 0;
  i64 next_line_ = 0;
  /// Decoded since the strip's pages were last released.
  i64 unreleased_ = 0;
};

}  // namespace sumac::io
