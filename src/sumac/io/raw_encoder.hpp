// The formats that are a header and then uncompressed pixels.
#pragma once

#include "sumac/io/encoder.hpp"

namespace sumac::io {

class RawEncoder : public Encoder {
 public:
  RawEncoder(Output& output, std::string_view header, Packing packing = {}) : output_(output), packing_(packing) {
    output.write(header);
  }

  static Pieces pieces(const ImageInfo& info, Packing packing = {}) {
    const std::size_t pixel = info.channels.size() * size_of(packing.type.value_or(info.dtype));
    const i64 pixels = std::min(items_in_band(pixel), info.shape.pixels());
    return {.pixels = pixels,
            .verbatim = info.channels.size() == 1 && packing.keeps(info.dtype),
            .piece_bytes = pixels * pixel};
  }

  void encode(Band /*piece*/, const Pixels& pixels, std::string& bytes, std::string& /*scratch*/) const override {
    interleave(pixels, bytes, packing_);
  }

  void store(Band /*piece*/, std::string_view bytes) override { output_.write(bytes); }

 private:
  Output& output_;
  Packing packing_;
};

}  // namespace sumac::io
