// The samples of one TIFF page.
#pragma once

#include "sumac/io/formats/tiff.hpp"

namespace sumac::io {

/// What the pages of a series have in common.
struct PageKind {
  Shape shape;
  u16 samples = 1;
  u16 bits = 8;
  u16 format = SAMPLEFORMAT_UINT;
  u16 photometric = PHOTOMETRIC_MINISBLACK;
  bool separate_planes = false;

  static PageKind of(const Tiff& tiff);

  bool is_palette() const { return photometric == PHOTOMETRIC_PALETTE; }
  bool is_ycbcr() const { return photometric == PHOTOMETRIC_YCBCR && samples == 3; }
  bool is_inverted() const { return photometric == PHOTOMETRIC_MINISWHITE && format != SAMPLEFORMAT_IEEEFP; }
  bool is_packed() const { return bits % 8 != 0; }
  /// Whether the stored samples are the ones to read.
  bool is_plain() const { return !is_palette() && !is_ycbcr() && !is_inverted() && !is_packed(); }
  i64 channels() const { return is_palette() ? 3 : samples; }

  DType dtype() const;

  void require_single_reading() const;

  bool operator==(const PageKind&) const = default;
};

/// Decodes one of `parts` shares of the current page. `planes` has the page's slice of each of its channels, or null
/// for those not wanted. Blocks that the file leaves out are filled with `nodata`.
void decode_page(const Tiff& tiff, std::vector<std::byte*> planes, std::string_view nodata, i64 part, i64 parts);

}  // namespace sumac::io
