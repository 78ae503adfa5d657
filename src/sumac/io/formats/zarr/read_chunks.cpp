// Finds an array's chunks, in files of their own or in shards.
#include <map>
#include <mutex>

#include "sumac/io/formats/zarr/read_array.hpp"
#include "sumac/io/naming.hpp"
#include "sumac/io/sample_loops.hpp"

namespace sumac::io::zarr {
namespace {

/// An offset and a size, which are all ones for a chunk that is absent.
constexpr u64 kIndexEntryBytes = 2 * sizeof(u64);
constexpr u64 kMostKeptOfIndices = 8 << 20;

class StoredChunks {
 public:
  StoredChunks(std::shared_ptr<const Store> store, std::string folder, StoredArray array)
      : store_(std::move(store)), folder_(std::move(folder)), array_(std::move(array)) {
    if (array_.shards)
      index_bytes_ = kIndexEntryBytes * ChunkedArray{array_.grid.lengths, array_.shards->chunks}.chunk_bytes();
  }

  u64 kept_bytes() const { return array_.shards ? kMostKeptOfIndices + 2 * index_bytes_ : 0; }

  void read(std::span<const i64> place, const Buffer& samples) {
    std::string key = folder_ + array_.key_start;
    for (std::size_t axis = 0; axis < place.size(); ++axis)
      key.append(axis == 0 ? "" : array_.separator)
          .append(std::to_string(place[axis] / (array_.shards ? array_.shards->chunks[axis] : 1)));
    naming("its chunk " + key, [&] {
      const std::optional<Entry> entry = store_->find(key);
      const std::optional<Band> bytes = !entry          ? std::nullopt
                                        : array_.shards ? find_in_shard(key, *entry, place)
                                                        : Band{0, static_cast<i64>(entry->size)};
      if (!bytes) return fill(samples);
      require_plausible_chunk(bytes->count, samples.size());
      const Buffer stored = entry->read(bytes->first, bytes->count);
      decode_chunk(array_.codecs, {stored.as<char>(), stored.size()}, samples);
    });
  }

 private:
  void fill(const Buffer& samples) const {
    const std::size_t size = size_of(array_.grid.dtype);
    std::string sample = little_endian_64(array_.fill);
    if (array_.grid.big_endian) swap_bytes(bytes_of(sample), 1, size);
    copy_samples(bytes_of(sample), 0, samples.data(), static_cast<i64>(size), static_cast<i64>(samples.size() / size),
                 size);
  }

  std::optional<Band> find_in_shard(const std::string& key, const Entry& shard, std::span<const i64> place) {
    const Shards& shards = *array_.shards;
    i64 number = 0;
    for (const std::size_t axis : shards.order)
      number = number * shards.chunks[axis] + place[axis] % shards.chunks[axis];
    const Buffer index = index_of(key, shard);
    const u64 offset = index.as<u64>()[2 * number];
    const u64 size = index.as<u64>()[2 * number + 1];
    if (offset == ~u64{0} && size == ~u64{0}) return std::nullopt;
    if (offset > shard.size || size > shard.size - offset) throw Error("it is cut short, or its index is damaged");
    return Band{static_cast<i64>(offset), static_cast<i64>(size)};
  }

  Buffer index_of(const std::string& key, const Entry& shard) {
    const Shards& shards = *array_.shards;
    const std::scoped_lock lock(mutex_);
    if (const auto kept = indices_.find(key); kept != indices_.end()) return kept->second;
    const u64 size = index_bytes_ + (shards.index_codecs.has_outer_checksum ? sizeof(u32) : 0);
    if (shard.size < size)
      throw Error("it is cut short: it has {} bytes, and its index alone takes {}", shard.size, size);
    const Buffer stored = shard.read(shards.is_index_first ? 0 : shard.size - size, size);
    const Buffer index = Buffer::allocate(index_bytes_);
    decode_chunk(shards.index_codecs, {stored.as<char>(), size}, index);
    if (shards.is_index_big_endian) swap_bytes(index.data(), static_cast<i64>(index_bytes_ / sizeof(u64)), sizeof(u64));
    constexpr u64 kBytesToKeepOne = 256;
    if (indices_.size() * (index_bytes_ + kBytesToKeepOne) > kMostKeptOfIndices) indices_.clear();
    return indices_[key] = index;
  }

  std::shared_ptr<const Store> store_;
  std::string folder_;
  StoredArray array_;
  u64 index_bytes_ = 0;
  std::mutex mutex_;
  std::map<std::string, Buffer> indices_;
};

}  // namespace

ChunkedArray with_stored_chunks(std::shared_ptr<const Store> store, const std::string& folder,
                                const StoredArray& array) {
  const auto chunks = std::make_shared<StoredChunks>(std::move(store), folder, array);
  ChunkedArray grid = array.grid;
  grid.kept_bytes = chunks->kept_bytes();
  grid.read = std::bind_front(&StoredChunks::read, chunks);
  return grid;
}

}  // namespace sumac::io::zarr
