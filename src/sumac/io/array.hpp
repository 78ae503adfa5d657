// Decodings for the formats that are, or become, an uncompressed array.
#pragma once

#include <functional>

#include "sumac/io/decoder.hpp"

namespace sumac::io {

/// An array that lies in a source, which may still be in its pipe. Throws Error if a file is too short for it.
Decoding decode_stored(const Source& source, const Layout& series, const Request& request);
/// An array of which any thread may fetch any part.
Decoding decode_fetched(Fetch fetch, const Layout& series, const Request& request);
/// An array that is decoded whole for the first band, and then held.
Decoding decode_held(std::function<Buffer()> decode, u64 working_bytes, const Layout& series, const Request& request);

/// Has `decoder` read the array that ends a source, and warns if more follows. Of a pipe, only its last band can.
void set_final_array(Decoder& decoder, const Source& source, const Layout& layout, const Warn& warn);

/// Has `decoder` give integers of the other signedness than those stored, half their range away.
void flip_stored_signs(Decoder& decoder);

/// More than 1 where each layer is scattered all over the array, as in Fortran's order.
i64 layers_worth_gathering(const Layout& layout, const Shape& box);

}  // namespace sumac::io
