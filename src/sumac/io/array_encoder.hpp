// The formats that are a header and then one channel after another, perhaps all within gzip.
#pragma once

#include "sumac/io/encoder.hpp"

namespace sumac::io {

struct ArrayStorage {
  Packing packing = {};
  /// Whole pixels, and not one channel after another.
  bool is_interleaved = false;
  std::optional<Compression> gzip = {};
  /// Zeros fill the file to a multiple of this.
  u64 block_bytes = 1;
};

Pieces array_pieces(const ImageInfo& info, const ArrayStorage& storage);
/// The channels after the first wait in $TMPDIR.
std::unique_ptr<Encoder> open_array(Output& output, const ImageInfo& info, const ArrayStorage& storage,
                                    std::string_view header);

}  // namespace sumac::io
