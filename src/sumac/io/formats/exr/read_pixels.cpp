// Decodes the chunks of an OpenEXR part that a box touches.
#include <ImfFrameBuffer.h>
#include <ImfInputPart.h>
#include <ImfMultiPartInputFile.h>
#include <ImfThreading.h>
#include <ImfTiledInputPart.h>

#include <algorithm>
#include <mutex>

#include "sumac/io/formats/exr/chunks.hpp"
#include "sumac/io/formats/exr/exr.hpp"
#include "sumac/io/formats/exr/read.hpp"
#include "sumac/io/formats/exr/residual.hpp"

namespace sumac::io {
namespace {

/// OpenEXR has a pool of its own, which follows --threads.
void start_pool() {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (Imf::globalThreadCount() != thread_count()) Imf::setGlobalThreadCount(thread_count());
}

class PartDecoder {
 public:
  PartDecoder(ExrPart part, const Request& request)
      : part_(std::move(part)),
        whole_(request.whole),
        tiled_(is_tiled(part_.header)),
        chunks_(part_, whole_),
        chunk_(chunks_.shape()),
        stream_(part_.source) {
    const i64 pixel_bytes = chunks_.pixel_bytes();
    // The library has two chunks under way for each thread, and holds each in several stages of decompression.
    constexpr u64 kStages = 4;
    const u64 thread_bytes = 2 * kStages * chunk_.pixels() * pixel_bytes;
    const Box cover = cover_of(request.box);
    const i64 threads =
        std::clamp<i64>(static_cast<i64>(spare_memory(request.max_memory) / thread_bytes), 1, thread_count());
    // The caller of the pool only waits, so small images do without it.
    threads_ = thread_count() > 1 && cover.shape.pixels() > items_in_band(pixel_bytes) ? static_cast<int>(threads) : 0;
    chunk_rows_ = divide_up(std::max(threads_, 1), divide_up(cover.shape.width, chunk_.width));

    const i64 chunks = divide_up(whole_.width, chunk_.width) * divide_up(whole_.height, chunk_.height);
    constexpr i64 kTableBytes = 24;  // For each chunk and each row.
    working_bytes_ =
        part_.source.resident_bytes() + std::max(threads_, 1) * thread_bytes + (chunks + whole_.height) * kTableBytes;
    if (is_direct(request.box)) return;
    // A table's two halves, and their sum.
    const u64 row_bytes =
        cover.shape.width * (part_.has_residuals ? 8 * (request.channels.size() + 1) : 4 * request.channels.size());
    scratch_rows_ = round_up(std::max(chunk_rows_ * chunk_.height, i64{8} * thread_count() * items_in_band(row_bytes)),
                             chunk_.height);
    const auto affordable = static_cast<i64>(spare_memory(request.max_memory) / row_bytes / chunk_.height);
    scratch_rows_ = std::min(scratch_rows_, std::max<i64>(affordable, 1) * chunk_.height);
    working_bytes_ += std::min(scratch_rows_, cover.shape.height) * row_bytes;
  }

  i64 grain() const { return chunk_.height; }
  i64 layers_at_once() const { return chunk_rows_ > 1 ? chunk_rows_ * chunk_.height : 1; }
  u64 working_bytes() const { return working_bytes_; }

  void read(const Box& box, Planes planes) {
    if (is_direct(box)) return decode(box, planes, {});
    const i64 step = std::max(scratch_rows_, chunk_.height);
    const i64 end = box.corner[1] + box.shape.height;
    for (i64 y = box.corner[1]; y < end;) {
      const i64 next = std::min(y - y % chunk_.height + step, end);
      read_through_scratch({{box.corner[0], y, 0}, {box.shape.width, next - y}}, planes,
                           (y - box.corner[1]) * box.shape.width);
      y = next;
    }
  }

 private:
  /// The least box that the library can decode: whole tiles, or whole rows.
  Box cover_of(const Box& box) const {
    const auto along = [&](int axis, i64 unit) {
      return Band::between(box.corner[axis] / unit * unit,
                           std::min(round_up(box.corner[axis] + box.shape[axis], unit), whole_[axis]));
    };
    const Band x = along(0, chunk_.width);
    const Band y = along(1, tiled_ ? chunk_.height : 1);
    return {{x.first, y.first, 0}, {x.count, y.count}};
  }

  bool is_direct(const Box& box) const { return !part_.has_residuals && cover_of(box).shape == box.shape; }
  DType stored_type(std::size_t channel) const { return part_.has_residuals ? DType::F32 : part_.types[channel]; }

  /// Fills the planes from pixel `first` on.
  void read_through_scratch(const Box& box, Planes planes, i64 first) {
    const Box cover = cover_of(box);
    std::vector<SplitPlane> scratch(planes.size());
    std::vector<std::byte*> samples(planes.size());
    std::vector<std::byte*> residuals(part_.has_residuals ? planes.size() : 0);
    for (std::size_t c = 0; c < planes.size(); ++c) {
      if (planes[c] == nullptr) continue;
      const std::size_t bytes = cover.shape.pixels() * size_of(stored_type(c));
      samples[c] = (scratch[c].rounded = Buffer::allocate(bytes)).data();
      if (part_.has_residuals) residuals[c] = (scratch[c].residual = Buffer::allocate(bytes)).data();
    }
    decode(cover, samples, residuals);
    const Box within{{box.corner[0] - cover.corner[0], box.corner[1] - cover.corner[1], 0}, box.shape};
    for (std::size_t c = 0; c < planes.size(); ++c) {
      if (planes[c] == nullptr) continue;
      const DType type = part_.types[c];
      const Buffer plane =
          part_.has_residuals ? add_residual(scratch[c], type, cover.shape.pixels()) : scratch[c].rounded;
      gather(plane.data(), Layout::interleaved(cover.shape, 1, type), within,
             std::array{planes[c] + first * size_of(type)});
    }
  }

  void decode(const Box& cover, Planes samples, Planes residuals) {
    ExrChunks::Targets targets;
    for (std::size_t c = 0; c < samples.size(); ++c) {
      if (samples[c] == nullptr) continue;
      targets[part_.names[c]] = samples[c];
      if (part_.has_residuals) targets[residual_name(part_.names[c])] = residuals[c];
    }
    if (chunks_.are_simple()) return chunks_.decode(cover, targets, std::max(threads_, 1));
    chunks_.verify(cover, std::max(threads_, 1));
    decode_with_library(cover, targets);
  }

  /// OpenEXR 3.3 keeps the routine that it chose for the first channels asked of a file, and crashes on fewer.
  void open_for(const ExrChunks::Targets& targets) {
    std::vector<std::string> names;
    for (const auto& target : targets) names.push_back(target.first);
    if (file_ && names == opened_for_) return;
    if (threads_ > 0) start_pool();
    file_.reset();
    stream_.seekg(0);
    file_.emplace(stream_, threads_, false);
    opened_for_ = std::move(names);
  }

  void decode_with_library(const Box& cover, const ExrChunks::Targets& targets) {
    open_for(targets);
    const Imath::V2i least(static_cast<int>(cover.corner[0]), static_cast<int>(cover.corner[1]));
    const Imath::V2i most =
        least + Imath::V2i(static_cast<int>(cover.shape.width - 1), static_cast<int>(cover.shape.height - 1));
    const Imath::V2i origin = part_.header.dataWindow().min;
    const Imath::Box2i window(origin + least, origin + most);
    Imf::FrameBuffer slices;
    for (const auto& [name, plane] : targets)
      slices.insert(name, Imf::Slice::Make(part_.header.channels()[name].type, plane, window));
    if (tiled_) {
      const Imath::V2i tile(static_cast<int>(chunk_.width), static_cast<int>(chunk_.height));
      Imf::TiledInputPart input(*file_, part_.number);
      input.setFrameBuffer(slices);
      input.readTiles(least.x / tile.x, most.x / tile.x, least.y / tile.y, most.y / tile.y);
    } else {
      Imf::InputPart input(*file_, part_.number);
      input.setFrameBuffer(slices);
      input.readPixels(window.min.y, window.max.y);
    }
  }

  ExrPart part_;
  Shape whole_;
  bool tiled_;
  ExrChunks chunks_;
  Shape chunk_;
  int threads_ = 0;
  /// How many rows of chunks give each thread one.
  i64 chunk_rows_ = 1;
  i64 scratch_rows_ = 0;
  u64 working_bytes_ = 0;
  ExrStream stream_;
  std::optional<Imf::MultiPartInputFile> file_;
  std::vector<std::string> opened_for_;
};

}  // namespace

Decoding decode_exr(const ExrPart& part, const Request& request) {
  const auto decoder = std::make_shared<PartDecoder>(part, request);
  return {.grain = decoder->grain(),
          .layers_at_once = decoder->layers_at_once(),
          .working_bytes = decoder->working_bytes(),
          .read = [decoder](const Box& box, Planes planes) { reading_exr([&] { decoder->read(box, planes); }); }};
}

}  // namespace sumac::io
