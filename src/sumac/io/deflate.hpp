// One deflate stream from many threads, and whole-buffer inflation.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "sumac/io/parallel.hpp"
#include "sumac/io/writer.hpp"

namespace sumac::io {

enum class Wrapper { Zlib, Gzip };

/// Compresses each band that `produce` makes on its own, and joins them into one stream, which `emit` gets in pieces.
/// Compression::Fast looks only for runs, so it suits data that a predictor has been over.
void deflate_bands(i64 items, i64 band_size, Wrapper wrapper, Compression compression,
                   const std::function<void(Band, std::string&)>& produce,
                   const std::function<void(std::string_view)>& emit);

/// Replaces `compressed` with a zlib stream of `bytes`.
void deflate_block(std::string_view bytes, Compression compression, std::string& compressed);

/// False unless `compressed` is whole, passes its checksum and gives exactly as many bytes as `bytes` has.
bool inflate_exactly(std::string_view compressed, Wrapper wrapper, std::span<std::byte> bytes);

}  // namespace sumac::io
