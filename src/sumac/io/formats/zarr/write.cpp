// Writes the chunks of an OME-Zarr image, block by block.
#include <algorithm>
#include <atomic>
#include <random>

#include "sumac/core/error.hpp"
#include "sumac/io/chunk_codecs.hpp"
#include "sumac/io/encoder.hpp"
#include "sumac/io/formats/zarr/write_metadata.hpp"
#include "sumac/io/store_draft.hpp"
#include "sumac/io/zarr_output.hpp"

namespace sumac::io {
namespace {

/// The chunks of an image, and the blocks that they make along its layers. Each time point starts a block.
class ChunkGrid {
 public:
  ChunkGrid(const ImageInfo& info, const std::optional<Shape>& wanted) : shape_(info.shape) {
    constexpr f64 kLargestChunk = 0x1p30;
    const Shape usual = info.depth_of_frame() > 1 ? Shape{256, 256, 16} : Shape{512, 512};
    const auto [width, height, depth] = wanted.value_or(usual);
    chunk_ = {std::min(width, shape_.width), std::min(height, shape_.height), std::min(depth, info.depth_of_frame())};
    chunk_bytes_ = chunk_.pixels() * size_of(info.dtype);
    if (static_cast<f64>(chunk_bytes_) > kLargestChunk)
      throw UsageError("chunks of {} would be over 1 GB; give smaller --chunks", to_string(chunk_));
    in_frame_ = shape_.layers() / std::max<i64>(info.frames, 1);
  }

  const Shape& chunk() const { return chunk_; }
  u64 chunk_bytes() const { return chunk_bytes_; }
  i64 thickness() const { return chunk_[shape_.layer_axis()]; }
  i64 blocks_in_frame() const { return divide_up(in_frame_, thickness()); }
  i64 blocks() const { return shape_.layers() / in_frame_ * blocks_in_frame(); }
  i64 block_at(i64 layer) const { return layer / in_frame_ * blocks_in_frame() + layer % in_frame_ / thickness(); }
  Band layers_of(i64 block) const {
    const i64 within = block % blocks_in_frame() * thickness();
    return {block / blocks_in_frame() * in_frame_ + within, std::min(thickness(), in_frame_ - within)};
  }
  i64 across() const { return divide_up(shape_.width, chunk_.width); }
  /// Within a block.
  i64 down() const { return shape_.is_volume() ? divide_up(shape_.height, chunk_.height) : 1; }

  /// A worker has a chunk as it is and as compressed, and Blosc's own room.
  u64 worker_bytes() const { return 2 * chunk_bytes_ + (u64{2} << 20U); }
  i64 workers(u64 max_memory) const {
    return static_cast<i64>(std::clamp<u64>(max_memory / worker_bytes(), 1, thread_count()));
  }

 private:
  Shape shape_;
  Shape chunk_;
  u64 chunk_bytes_ = 0;
  i64 in_frame_ = 1;
};

class ZarrWriter : public ZarrOutput {
 public:
  ZarrWriter(const std::filesystem::path& path, bool is_version_2, const ImageInfo& info, const ZarrOptions& options,
             u64 max_memory)
      : info_(info),
        grid_(info, options.chunks),
        letters_(zarr::axes_for(info)),
        metadata_(zarr::metadata_for(info, grid_.chunk(), options.compression, is_version_2)),
        key_start_(is_version_2 ? "0" : "0/c"),
        compression_(options.compression),
        workers_(grid_.workers(max_memory)),
        layer_bytes_(info.shape.layer_pixels() * size_of(info.dtype)) {
    const Shard shard = options.shard.value_or(Shard{});
    if (shard.index >= grid_.blocks()) return;
    require_room_for_store(path);
    std::string identity = options.identity.empty() ? std::to_string(std::random_device{}()) : options.identity;
    for (const auto& [key, text] : metadata_) identity += text;
    draft_.emplace(path, identity, options.resumes());
    const std::set<i64> done = options.resumes() ? draft_->done_blocks() : std::set<i64>();
    // Only now, since the store may have appeared with the marks that were looked for.
    if (options.skips_existing && is_store(path)) {
      draft_->withdraw();
      draft_.reset();
      return;
    }
    for (i64 block = shard.index; block < grid_.blocks(); block += shard.count) {
      if (!done.contains(block)) pending_.insert(block);
    }
  }

  std::vector<Band> wanted() const override {
    std::vector<Band> bands;
    for (const i64 block : pending_) {
      const Band layers = grid_.layers_of(block);
      if (bands.empty() || bands.back().end() != layers.first) bands.push_back({layers.first, 0});
      bands.back().count += layers.count;
    }
    return bands;
  }

  void write(Band layers, std::span<const Buffer> planes) override {
    std::vector<Block> whole;
    std::optional<i64> begun;
    for (i64 number = grid_.block_at(layers.first); number <= grid_.block_at(layers.end() - 1); ++number) {
      if (!pending_.contains(number)) continue;
      const Band own = grid_.layers_of(number);
      if (own.end() > layers.end()) {
        begun = number;
      } else if (own.first >= layers.first) {
        whole.push_back({number, planes, own.first - layers.first});
      } else {
        hold(own, layers, planes);
        whole.push_back({number, held_, 0});
      }
    }
    encode(whole);
    if (begun) hold(grid_.layers_of(*begun), layers, planes);
  }

  void finish() override {
    if (!pending_.empty()) throw std::logic_error("a store was finished before its last block");
  }

  i64 commit() override {
    if (!draft_) return 0;
    const i64 missing = grid_.blocks() - std::ssize(draft_->done_blocks());
    if (missing == 0) draft_->publish(metadata_);
    return missing;
  }

 private:
  struct Block {
    i64 number;
    std::span<const Buffer> planes;
    /// Of the planes.
    i64 first_layer;
  };

  /// Copies what a band has of a block.
  void hold(Band block, Band layers, std::span<const Buffer> planes) {
    while (held_.size() < planes.size()) held_.push_back(Buffer::allocate(grid_.thickness() * layer_bytes_));
    const Band common = Band::between(std::max(block.first, layers.first), std::min(block.end(), layers.end()));
    for (std::size_t c = 0; c < planes.size(); ++c) {
      std::copy_n(planes[c].data() + (common.first - layers.first) * layer_bytes_, common.count * layer_bytes_,
                  held_[c].data() + (common.first - block.first) * layer_bytes_);
    }
  }

  void encode(const std::vector<Block>& blocks) {
    if (blocks.empty()) return;
    const i64 in_channel = grid_.across() * grid_.down();
    const i64 in_block = in_channel * std::ssize(info_.channels);
    const i64 count = in_block * std::ssize(blocks);
    std::atomic<i64> next = 0;
    for_each_band(std::min(workers_, count), 1, [&](Band /*worker*/) {
      const Buffer samples = Buffer::allocate(grid_.chunk_bytes());
      for (i64 item = next++; item < count; item = next++)
        write_chunk(blocks[item / in_block], item % in_block / in_channel, item % grid_.across(),
                    item % in_channel / grid_.across(), samples);
    });
    for (const Block& block : blocks) {
      draft_->mark_done(block.number);
      pending_.erase(block.number);
    }
  }

  void write_chunk(const Block& block, i64 channel, i64 across, i64 down, const Buffer& samples) const {
    const Shape& shape = info_.shape;
    const Shape& chunk = grid_.chunk();
    const std::size_t size = size_of(info_.dtype);
    const i64 layers = grid_.layers_of(block.number).count;
    const Shape part{std::min(chunk.width, shape.width - across * chunk.width),
                     shape.is_volume() ? std::min(chunk.height, shape.height - down * chunk.height) : layers,
                     shape.is_volume() ? layers : 1};
    if (part != chunk) std::fill_n(samples.data(), samples.size(), std::byte{});
    const std::byte* const first = block.planes[channel].data() + block.first_layer * layer_bytes_ +
                                   (down * chunk.height * shape.width + across * chunk.width) * size;
    for (i64 z = 0; z < part.depth; ++z) {
      for (i64 y = 0; y < part.height; ++y)
        std::copy_n(first + (z * shape.height + y) * shape.width * size, part.width * size,
                    samples.data() + (z * chunk.height + y) * chunk.width * size);
    }

    const i64 in_frame = block.number % grid_.blocks_in_frame();
    const std::array place = {across, shape.is_volume() ? down : in_frame, shape.is_volume() ? in_frame : 0, channel,
                              block.number / grid_.blocks_in_frame()};
    std::string key = key_start_;
    for (const char letter : letters_) key += fmt::format("/{}", place.at(std::string_view("xyzct").find(letter)));
    const Buffer stored = compression_ == Compression::None ? samples : blosc_compressed(samples, size, compression_);
    draft_->write(key, {stored.data(), stored.size()});
  }

  ImageInfo info_;
  ChunkGrid grid_;
  std::string letters_;
  std::map<std::string, std::string> metadata_;
  std::string key_start_;
  Compression compression_;
  i64 workers_;
  u64 layer_bytes_;
  std::optional<StoreDraft> draft_;
  std::set<i64> pending_;
  /// A block that has come in part.
  std::vector<Buffer> held_;
};

}  // namespace

const WriteCodec kZarrWriter = {.pieces = nullptr, .open = nullptr, .holds_volumes = true};
const WriteCodec kZarr2Writer = kZarrWriter;

WriterNeeds zarr_needs(const ImageInfo& info, const ZarrOptions& options, u64 max_memory) {
  const ChunkGrid grid(info, options.chunks);
  return {
      grid.thickness() * info.shape.layer_pixels() * pixel_bytes(info) + grid.workers(max_memory) * grid.worker_bytes(),
      grid.thickness()};
}

std::unique_ptr<ZarrOutput> open_zarr_output(const std::filesystem::path& path, const Format& format,
                                             const ImageInfo& info, const ZarrOptions& options, u64 max_memory) {
  return std::make_unique<ZarrWriter>(path, format.writer == &kZarr2Writer, info, options, max_memory);
}

}  // namespace sumac::io
