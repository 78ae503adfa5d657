// What the metadata of Zarr 2 or 3 says of an array, and how its chunks are found.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "sumac/io/chunk_codecs.hpp"
#include "sumac/io/chunked_array.hpp"
#include "sumac/io/formats/zarr/read_store.hpp"

namespace sumac::io::zarr {

/// A file that holds many chunks, and an index of them.
struct Shards {
  /// How many chunks lie along each of the array's axes.
  std::vector<i64> chunks;
  /// The axes in the index's order.
  std::vector<std::size_t> order;
  bool is_index_first = false;
  bool is_index_big_endian = false;
  ChunkCodecs index_codecs = {};
};

struct StoredArray {
  /// Without its letters, or a way to read.
  ChunkedArray grid;
  ChunkCodecs codecs = {};
  std::optional<Shards> shards = {};
  /// The little-endian bytes of the samples in a chunk that is absent.
  u64 fill = 0;
  /// A key is the start, and then the numbers with the separator between them.
  std::string key_start = {};
  std::string separator = ".";
};

/// Throws Error if it uses what sumac does not know, and nlohmann's exceptions if it is malformed.
StoredArray parse_array(const nlohmann::json& metadata);

/// For the array in that folder of the store.
ChunkedArray with_stored_chunks(std::shared_ptr<const Store> store, const std::string& folder,
                                const StoredArray& array);

}  // namespace sumac::io::zarr
