#include "sumac/io/gzip.hpp"

#include "sumac/io/array.hpp"
#include "sumac/io/cursor.hpp"
#include "sumac/io/inflate.hpp"
#include "sumac/io/source_builder.hpp"

namespace sumac::io {
namespace {

class GzipBytes : public Records {
 public:
  GzipBytes(Gzipped gzip, bool is_exact)
      : Records(1),
        gzip_(std::move(gzip)),
        is_exact_(is_exact),
        trail_(gzip_.source),
        rest_{gzip_.before, gzip_.source.text().substr(gzip_.bytes.first, gzip_.bytes.count), gzip_.after},
        inflater_(Wrapper::Gzip, [this] { return next_piece(); }) {}

  Inflater& inflater() { return inflater_; }

  void read(std::byte* into, i64 count) override {
    if (!inflater_.read(std::span(into, count))) fail_to_inflate();
  }

  void finish(i64 left) override {
    skip(left);
    std::array<std::byte, 1 << 14> surplus{};
    while (!is_exact_ && inflater_.read_some(surplus) == surplus.size()) {
    }
    if (!inflater_.finish()) fail_to_inflate();
  }

 private:
  std::string_view next_piece() {
    for (std::string_view& rest : rest_) {
      if (rest.empty()) continue;
      const std::string_view piece = rest.substr(0, items_in_band(1));
      if (&rest == &rest_[1]) trail_.reach(piece);
      rest.remove_prefix(piece.size());
      return piece;
    }
    return {};
  }

  Gzipped gzip_;
  bool is_exact_;
  Trail trail_;
  std::array<std::string_view, 3> rest_;
  Inflater inflater_;
};

/// libdeflate must know the size.
bool inflate_at_once(const Gzipped& gzip, const Buffer& bytes) {
  const std::string_view stored = gzip.source.text().substr(gzip.bytes.first, gzip.bytes.count);
  const std::string wrapped = gzip.before.empty() ? "" : std::string(gzip.before).append(stored) + gzip.after;
  const bool fits = inflate_exactly(wrapped.empty() ? stored : wrapped, Wrapper::Gzip, {bytes.data(), bytes.size()});
  gzip.source.release(stored);
  return fits;
}

u64 bytes_to_inflate_at_once(const Gzipped& gzip, u64 size) {
  return size + gzip.bytes.count * (gzip.before.empty() ? 1 : 2);
}

Decoding decode_gzipped(const Gzipped& gzip, const Layout& layout, const Request& request) {
  const f64 end = end_of(layout.at_frame(request.frames - 1), request.whole, request.whole_channels);
  if (end / kBestDeflateRatio > static_cast<f64>(gzip.bytes.count)) fail_to_inflate();
  const auto size = static_cast<i64>(end);
  const u64 held = bytes_to_inflate_at_once(gzip, size);
  if (held > spare_memory(request.max_memory)) {
    return decode_records({[gzip] { return open_inflating(gzip, false); }, size, Trail::resident_bytes(gzip.source)},
                          layout, request);
  }
  const auto decode = [gzip, size] {
    Buffer bytes = Buffer::allocate(size);
    if (inflate_at_once(gzip, bytes)) return bytes;
    GzipBytes longer(gzip, false);
    longer.read(bytes.data(), size);
    longer.finish(0);
    return bytes;
  };
  return decode_held(decode, held, layout, request);
}

}  // namespace

void fail_to_inflate() {
  throw Error("its gzip data is cut short, damaged, or not of the size that the header gives. Copy or export it again");
}

std::string inflated_start(const Gzipped& gzip, std::size_t count) {
  std::string start(std::min<u64>(count, gzip.bytes.count * kBestDeflateRatio), '\0');
  start.resize(GzipBytes(gzip, false).inflater().read_some({bytes_of(start), start.size()}));
  return start;
}

std::string plain_start(std::string_view bytes, std::size_t count) {
  if (!is_gzip(bytes)) return std::string(bytes.substr(0, count));
  return inflated_start({{{}, {}, Buffer::borrow(bytes.data(), bytes.size())}}, count);
}

std::unique_ptr<Records> open_inflating(const Gzipped& gzip, bool is_exact) {
  return std::make_unique<GzipBytes>(gzip, is_exact);
}

Source inflated(const Gzipped& gzip, u64 max_memory) {
  SourceBuilder builder(max_memory);
  GzipBytes bytes(gzip, true);
  for (std::span<std::byte> room; room.empty();) {
    room = builder.room();
    const std::size_t count = bytes.inflater().read_some(room);
    builder.advance(count);
    room = room.subspan(count);
  }
  if (!bytes.inflater().has_ended()) fail_to_inflate();
  return std::move(builder).finish();
}

void set_gzipped_array(Decoder& decoder, const Gzipped& gzip, const Layout& layout, const ReadOptions& options) {
  if (options.each == Each::Frame && decoder.contents.frames > 1) {
    // Each time point would otherwise inflate all the others.
    decoder.start = std::bind_front(decode_stored, inflated(gzip, options.max_memory), layout);
  } else {
    decoder.start = std::bind_front(decode_gzipped, gzip, layout);
  }
}

}  // namespace sumac::io
