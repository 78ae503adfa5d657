#include "sumac/io/array.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>

#include "sumac/io/descriptor.hpp"
#include "sumac/io/records.hpp"
#include "sumac/io/sample_loops.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

void warn_of_surplus(u64 bytes, const Warn& warn) {
  warn(fmt::format("{} bytes follow the image, and are not read", bytes));
}

/// The bytes of a source that is still in its pipe, which should have `size` of them.
class PipedBytes : public Records {
 public:
  PipedBytes(const Source& source, i64 size, Warn warn)
      : Records(1),
        source_(source),
        ahead_(source.text()),
        descriptor_(source.pipe->take()),
        expected_(size),
        warn_(std::move(warn)) {}

  void read(std::byte* into, i64 count) override {
    const std::size_t taken = take(std::span(into, count));
    position_ += taken;
    if (std::cmp_less(taken, count)) require_bytes(position_, static_cast<f64>(expected_));
  }

  /// Reading on to the end also lets the command that writes the pipe finish.
  void finish(i64 left) override {
    skip(left);
    u64 surplus = 0;
    bool is_blank = true;
    std::array<char, 1 << 16> block{};
    while (const std::size_t size = take(std::as_writable_bytes(std::span(block)))) {
      surplus += size;
      is_blank = is_blank && trim({block.data(), size}).empty();
    }
    if (!is_blank) warn_of_surplus(surplus, warn_);
  }

 private:
  std::size_t take(std::span<std::byte> into) {
    const std::size_t copied = ahead_.copy(reinterpret_cast<char*>(into.data()), into.size());
    ahead_.remove_prefix(copied);
    return copied + read_fully(descriptor_, into.subspan(copied));
  }

  Source source_;
  std::string_view ahead_;
  int descriptor_;
  i64 expected_;
  u64 position_ = 0;
  Warn warn_;
};

bool lies_in_planes(const Source& source, const Layout& layout, const Request& request) {
  const Shape& shape = request.box.shape;
  const auto size = static_cast<i64>(size_of(layout.dtype));
  const Layout dense = Layout::interleaved(shape, 1, layout.dtype);
  for (int axis = 0; axis < 3; ++axis) {
    if (shape[axis] > 1 && layout.steps[axis] != dense.steps[axis]) return false;
  }
  const std::byte* first = source.bytes.data() + layout.offset_of(request.box.corner);
  const bool aligned = reinterpret_cast<std::uintptr_t>(first) % size == 0 && layout.channel_step % size == 0;
  return aligned && layout.fields.empty() && (size == 1 || !layout.big_endian);
}

}  // namespace

Decoding decode_stored(const Source& source, const Layout& series, const Request& request) {
  const f64 end = end_of(series.at_frame(request.frames - 1), request.whole, request.whole_channels);
  const Layout layout = series.at_frame(request.frame);
  if (source.pipe) {
    const auto size = static_cast<i64>(end);
    const auto open = [source, size, warn = request.warn] { return std::make_unique<PipedBytes>(source, size, warn); };
    return decode_records({open, size, source.bytes.size(), Reader::Access::Once}, layout, request);
  }
  require_bytes(source.bytes.size(), end);
  Decoding decoding = source.file
                          ? decode_fetched(std::bind_front(&Source::copy, source), layout, request)
                          : decode_held([source] { return source.bytes; }, source.bytes.size(), layout, request);
  decoding.access = Reader::Access::Direct;
  if (lies_in_planes(source, layout, request)) {
    decoding.map = [source, layout](const Box& box, std::size_t channel) {
      return source.view(layout.offset_of(box.corner) + layout.field(channel).offset,
                         box.shape.pixels() * size_of(layout.dtype));
    };
  }
  return decoding;
}

Decoding decode_fetched(Fetch fetch, const Layout& series, const Request& request) {
  const Layout layout = series.at_frame(request.frame);
  const auto size = static_cast<u64>(end_of(layout, request.whole, request.whole_channels));
  return {.access = Reader::Access::Direct,
          .layers_at_once = layers_worth_gathering(layout, request.box.shape),
          .working_bytes = std::min(size, thread_count() * kGatherBytes),
          .read = [fetch = std::move(fetch), layout](const Box& box, Planes planes) {
            gather(fetch, layout, box, planes);
          }};
}

Decoding decode_held(std::function<Buffer()> decode, u64 working_bytes, const Layout& series, const Request& request) {
  const Layout layout = series.at_frame(request.frame);
  const auto array = std::make_shared<Buffer>();
  return {.layers_at_once = layers_worth_gathering(layout, request.box.shape),
          .working_bytes = working_bytes,
          .read = [decode = std::move(decode), array, layout](const Box& box, Planes planes) {
            if (array->size() == 0) *array = decode();
            gather(array->data(), layout, box, planes);
          }};
}

void set_final_array(Decoder& decoder, const Source& source, const Layout& layout, const Warn& warn) {
  decoder.start = std::bind_front(decode_stored, source, layout);
  const f64 end = end_of(layout.at_frame(decoder.frames() - 1), decoder.info.shape, decoder.info.channels.size());
  if (source.pipe || end >= static_cast<f64>(source.bytes.size())) return;
  const std::string_view surplus = source.text().substr(static_cast<std::size_t>(end));
  if (surplus.find_first_not_of(kBlanks) != std::string_view::npos) warn_of_surplus(surplus.size(), warn);
}

void flip_stored_signs(Decoder& decoder) {
  decoder.start = [start = decoder.start, size = size_of(decoder.info.dtype)](const Request& request) {
    Decoding decoding = start(request);
    decoding.map = nullptr;
    decoding.read = [read = decoding.read, size](const Box& box, Planes planes) {
      read(box, planes);
      for (std::byte* plane : planes) {
        if (plane == nullptr) continue;
        for_each_band(box.shape.pixels(), items_in_band(size),
                      [&](Band run) { flip_signs(plane + run.first * size, run.count, size); });
      }
    };
    return decoding;
  };
}

i64 layers_worth_gathering(const Layout& layout, const Shape& box) {
  constexpr i64 kWorthFetching = 4096;
  const i64 step = std::max<i64>(std::abs(layout.steps[box.layer_axis()]), 1);
  for (int axis = 0; axis < box.layer_axis(); ++axis) {
    if (box[axis] > 1 && std::abs(layout.steps[axis]) > step) return divide_up(kWorthFetching, step);
  }
  return 1;
}

}  // namespace sumac::io
