#include "sumac/io/chunked_array.hpp"

#include <algorithm>
#include <atomic>
#include <set>

#include "sumac/io/axes.hpp"
#include "sumac/io/sample_loops.hpp"

namespace sumac::io {
namespace {

/// Something for each of x, y, z, the channels and time.
using Five = std::array<i64, 5>;
constexpr std::string_view kRoles = "xyzct";
constexpr std::size_t kChannelRole = 3;
constexpr std::size_t kTimeRole = 4;

Five by_role(const ChunkedArray& array, std::span<const i64> by_axis, i64 otherwise) {
  Five values{};
  for (std::size_t role = 0; role < values.size(); ++role) {
    const std::size_t axis = array.letters.find(kRoles[role]);
    values[role] = axis == std::string::npos ? otherwise : by_axis[axis];
  }
  return values;
}

/// The chunks along one axis that a box touches.
Band touched(const Box& box, const Five& chunk, int axis) {
  return Band::between(box.corner[axis] / chunk[axis], divide_up(box.corner[axis] + box.shape[axis], chunk[axis]));
}

class ChunkReader {
 public:
  ChunkReader(std::shared_ptr<const ChunkedArray> array, i64 frame, i64 workers)
      : array_(std::move(array)), chunk_(by_role(*array_, array_->chunk, 1)), frame_(frame), workers_(workers) {}

  void operator()(const Box& box, Planes planes) const {
    std::vector<i64> groups;
    for (i64 c = 0; c < std::ssize(planes); ++c) {
      const i64 group = c / chunk_[kChannelRole];
      if (planes[c] != nullptr && (groups.empty() || groups.back() != group)) groups.push_back(group);
    }
    const std::array grid = {touched(box, chunk_, 0), touched(box, chunk_, 1), touched(box, chunk_, 2)};
    const i64 count = grid[0].count * grid[1].count * grid[2].count * std::ssize(groups);
    std::atomic<i64> next = 0;
    for_each_band(std::min(workers_, count), 1, [&](Band /*worker*/) {
      const Buffer samples = Buffer::allocate(array_->chunk_bytes());
      for (i64 item = next++; item < count; item = next++) {
        Five place{};
        i64 rest = item;
        for (std::size_t axis = 0; axis < grid.size(); rest /= grid[axis++].count)
          place[axis] = grid[axis].first + rest % grid[axis].count;
        place[kChannelRole] = groups[rest];
        place[kTimeRole] = frame_ / chunk_[kTimeRole];
        copy_part(samples, read(place, samples), place, box, planes);
      }
    });
  }

 private:
  /// Gives the bytes from one sample to the next.
  Five read(const Five& place, const Buffer& samples) const {
    const ChunkedArray& array = *array_;
    std::vector<i64> along_axes(array.lengths.size());
    std::vector<i64> steps(along_axes.size());
    auto step = static_cast<i64>(size_of(array.dtype));
    for (std::size_t i = steps.size(); i-- > 0;) {
      const std::size_t axis = array.order.empty() ? i : array.order[i];
      if (const std::size_t role = kRoles.find(array.letters[axis]); role != std::string_view::npos)
        along_axes[axis] = place[role];
      steps[axis] = step;
      const i64 left = array.lengths[axis] - along_axes[axis] * array.chunk[axis];
      step *= array.is_clipped ? std::min(array.chunk[axis], left) : array.chunk[axis];
    }
    array.read(along_axes, samples.slice(0, step));
    return by_role(array, steps, 0);
  }

  void copy_part(const Buffer& samples, const Five& steps, const Five& place, const Box& box, Planes planes) const {
    const auto size = static_cast<i64>(size_of(array_->dtype));
    const auto within = [&](std::size_t role, i64 first, i64 count) {
      return Band::between(std::max(first, place[role] * chunk_[role]),
                           std::min(first + count, (place[role] + 1) * chunk_[role]));
    };
    const Band xs = within(0, box.corner[0], box.shape.width);
    const Band ys = within(1, box.corner[1], box.shape.height);
    const Band zs = within(2, box.corner[2], box.shape.depth);
    const Band channels = within(kChannelRole, 0, std::ssize(planes));
    for (i64 c = channels.first; c < channels.end(); ++c) {
      for (i64 z = zs.first; planes[c] != nullptr && z < zs.end(); ++z) {
        const Five first = {xs.first, ys.first, z, c, frame_};
        const std::byte* from = samples.data();
        for (std::size_t role = 0; role < first.size(); ++role) from += first[role] % chunk_[role] * steps[role];
        const i64 row = (z - box.corner[2]) * box.shape.height + ys.first - box.corner[1];
        std::byte* to = planes[c] + (row * box.shape.width + xs.first - box.corner[0]) * size;
        for (i64 y = 0; y < ys.count; ++y) {
          std::byte* const run = to + y * box.shape.width * size;
          copy_samples(from + y * steps[1], steps[0], run, size, xs.count, size);
          if (array_->big_endian) swap_bytes(run, xs.count, size);
        }
      }
    }
  }

  std::shared_ptr<const ChunkedArray> array_;
  Five chunk_;
  i64 frame_;
  i64 workers_;
};

Decoding decode_chunks(const std::shared_ptr<const ChunkedArray>& array, const Request& request) {
  const Five chunk = by_role(*array, array->chunk, 1);
  const Box& box = request.box;
  const int axis = box.shape.layer_axis();
  std::set<i64> groups;
  for (const std::size_t channel : request.channels) groups.insert(static_cast<i64>(channel) / chunk[kChannelRole]);
  const i64 in_slab =
      std::ssize(groups) * touched(box, chunk, 0).count * (axis == 2 ? touched(box, chunk, 1).count : 1);

  // As stored, as decompressed, and as unshuffled.
  const u64 worker_bytes = 3 * array->chunk_bytes();
  const auto affordable = static_cast<i64>(spare_memory(request.max_memory) / worker_bytes);
  const i64 workers =
      std::clamp<i64>(affordable, 1, std::min<i64>(thread_count(), in_slab * touched(box, chunk, axis).count));
  // If a whole slab of chunks is too large, thinner bands decode each of them more than once.
  const u64 slab_bytes = std::min(chunk[axis], box.shape.layers()) * box.shape.layer_pixels() *
                         request.channels.size() * size_of(array->dtype);
  const bool takes_slabs = slab_bytes <= request.max_memory / 4;
  return {.grain = takes_slabs ? chunk[axis] : 1,
          .layers_at_once = takes_slabs && in_slab >= workers ? 1 : divide_up(workers, in_slab) * chunk[axis],
          .working_bytes = array->kept_bytes + workers * worker_bytes,
          .read = ChunkReader(array, request.frame, workers)};
}

}  // namespace

u64 ChunkedArray::chunk_bytes() const {
  constexpr f64 kLargestChunk = 0x1p32;
  auto bytes = static_cast<f64>(size_of(dtype));
  for (const i64 length : chunk) bytes *= static_cast<f64>(std::max<i64>(length, 0));
  if (chunk.size() == lengths.size() && bytes > 0 && bytes < kLargestChunk) return static_cast<u64>(bytes);
  throw Error("the header is damaged: it claims chunks of {} for an array of {}", lengths_text(chunk),
              lengths_text(lengths));
}

void set_chunked_array(Decoder& decoder, ChunkedArray array) {
  array.chunk_bytes();
  decoder.seeks_slices = by_role(array, array.chunk, 1)[2] == 1;
  decoder.start = std::bind_front(decode_chunks, std::make_shared<const ChunkedArray>(std::move(array)));
}

}  // namespace sumac::io
