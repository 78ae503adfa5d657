// The one ImageWriter. It cuts bands of any size into the pieces that a format encodes.
#pragma once

#include <memory>

#include "sumac/io/encoder.hpp"

namespace sumac::io {

std::unique_ptr<ImageWriter> open_piece_writer(std::unique_ptr<Encoder> encoder, const ImageInfo& info,
                                               const Pieces& pieces, u64 max_memory);
WriterNeeds piece_writer_needs(const ImageInfo& info, const Pieces& pieces, u64 max_memory);

}  // namespace sumac::io
