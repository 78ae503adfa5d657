#include "sumac/io/records.hpp"

#include <algorithm>
#include <optional>

#include "sumac/io/array.hpp"
#include "sumac/io/source_builder.hpp"

namespace sumac::io {
namespace {

/// Gives records' bytes by their offset, and starts over for those that have passed.
class RecordCursor {
 public:
  explicit RecordCursor(RecordSource source) : source_(std::move(source)) {}

  void fetch(i64 offset, std::span<std::byte> into) {
    if (!records_ || offset < end_) start();
    end_ = offset + std::ssize(into);
    const i64 size = records_->size();
    while (offset < end_) {
      const i64 record = offset / size;
      if (record > next_) records_->skip(record - std::exchange(next_, record));
      i64 taken = (end_ - offset) / size * size;
      if (offset % size == 0 && taken > 0) {
        records_->read(into.data(), taken / size);
        next_ += taken / size;
      } else {
        taken = std::min(size - offset % size, end_ - offset);
        std::copy_n(hold(record) + offset % size, taken, into.data());
      }
      offset += taken;
      into = into.subspan(taken);
    }
  }

  void finish() {
    if (records_ && !std::exchange(is_sound_, true)) records_->finish(source_.count - next_);
    records_.reset();
  }

 private:
  void start() {
    records_.reset();
    records_ = source_.open();
    next_ = 0;
  }

  /// A record that is wanted in parts: the next, or the one before.
  const std::byte* hold(i64 record) {
    if (record < next_) return held_.data();
    if (held_.size() == 0) held_ = Buffer::allocate(records_->size());
    records_->read(held_.data(), 1);
    ++next_;
    return held_.data();
  }

  RecordSource source_;
  std::unique_ptr<Records> records_;
  i64 next_ = 0;
  i64 end_ = 0;
  Buffer held_;
  bool is_sound_ = false;
};

bool is_in_raster_order(const Layout& layout, const Request& request) {
  const Layout::Field last = layout.field(request.whole_channels - 1);
  i64 bytes = last.offset + static_cast<i64>(size_of(last.dtype));
  for (int axis = 0; axis < 3; ++axis) {
    if (request.whole[axis] == 1) continue;
    if (layout.steps[axis] < bytes) return false;
    bytes = layout.steps[axis] * request.whole[axis];
  }
  return layout.fields.size() > 1 || request.whole_channels == 1 ||
         std::cmp_equal(layout.channel_step, size_of(last.dtype));
}

Source copy_array(RecordCursor& cursor, i64 size, u64 max_memory) {
  SourceBuilder builder(max_memory);
  for (i64 offset = 0; offset < size;) {
    const std::span<std::byte> room = builder.room();
    const i64 count = std::min(std::ssize(room), size - offset);
    cursor.fetch(offset, room.first(count));
    builder.advance(count);
    offset += count;
  }
  cursor.finish();
  return std::move(builder).finish();
}

}  // namespace

void Records::skip(i64 count) {
  if (count == 0) return;
  const i64 at_once = std::min(count, items_in_band(size_));
  const Buffer scratch = Buffer::allocate(at_once * size_);
  for (; count > 0; count -= at_once) read(scratch.data(), std::min(count, at_once));
}

Decoding decode_records(RecordSource records, const Layout& series, const Request& request) {
  const Layout layout = series.at_frame(request.frame);
  const auto size = static_cast<i64>(end_of(layout, request.whole, request.whole_channels));
  Decoding decoding{.working_bytes = records.working_bytes};
  const Reader::Access access = records.access;
  const auto cursor = std::make_shared<RecordCursor>(std::move(records));
  if (is_in_raster_order(layout, request)) {
    decoding.access = access;
    decoding.working_bytes += std::min<u64>(size, kGatherBytes);
    decoding.read = [cursor, layout](const Box& box, Planes planes) {
      gather_in_order(std::bind_front(&RecordCursor::fetch, cursor.get()), layout, box, planes);
    };
    decoding.finish = [cursor] { cursor->finish(); };
    return decoding;
  }
  decoding.layers_at_once = layers_worth_gathering(layout, request.box.shape);
  decoding.working_bytes +=
      std::min<u64>(size, SourceBuilder::memory_for(request.max_memory) + thread_count() * kGatherBytes);
  decoding.read = [=, copied = std::make_shared<Decoding>()](const Box& box, Planes planes) {
    if (!copied->read) *copied = decode_stored(copy_array(*cursor, size, request.max_memory), layout, request);
    copied->read(box, planes);
  };
  return decoding;
}

}  // namespace sumac::io
