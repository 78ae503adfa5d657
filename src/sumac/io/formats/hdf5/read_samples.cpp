#include "sumac/io/formats/hdf5/read_samples.hpp"

#include <algorithm>
#include <map>

#include "sumac/io/array.hpp"
#include "sumac/io/chunk_codecs.hpp"
#include "sumac/io/chunked_array.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io::hdf5 {
namespace {

constexpr H5Z_filter_t kLzfFilter = 32000;
constexpr H5Z_filter_t kBloscFilter = 32001;
constexpr H5Z_filter_t kZstdFilter = 32015;

/// Of the filters that `skipped` has no bit for. Nothing if sumac cannot undo them.
std::optional<ChunkCodecs> codecs_for(std::span<const H5Z_filter_t> filters, u32 skipped, DType type) {
  ChunkCodecs codecs;
  for (std::size_t i = 0; i < filters.size(); ++i) {
    if ((skipped >> i & 1U) != 0) continue;
    if (codecs.compressor != Compressor::None) return std::nullopt;
    switch (filters[i]) {
      case H5Z_FILTER_DEFLATE: codecs.compressor = Compressor::Zlib; break;
      case kLzfFilter: codecs.compressor = Compressor::Lzf; break;
      case kBloscFilter: codecs.compressor = Compressor::Blosc; break;
      case kZstdFilter: codecs.compressor = Compressor::Zstd; break;
      default:
        if (filters[i] != H5Z_FILTER_SHUFFLE || i > 0) return std::nullopt;
        codecs.shuffled_size = size_of(type);
    }
  }
  return codecs;
}

/// Throws Error if neither sumac nor the library can undo them.
std::vector<H5Z_filter_t> filters_of(hid_t settings, DType type) {
  // A file need not name its filters.
  static const std::map<H5Z_filter_t, const char*> kFilterNames = {
      {307, "bzip2"}, {32004, "LZ4"}, {32008, "bitshuffle"}, {32013, "ZFP"}, {32026, "Blosc2"}};
  std::vector<H5Z_filter_t> filters(checked(SUMAC_H5(H5Pget_nfilters)(settings)));
  std::string missing;
  for (unsigned i = 0; i < filters.size(); ++i) {
    std::array<char, 64> name{};
    filters[i] =
        checked(SUMAC_H5(H5Pget_filter2)(settings, i, nullptr, nullptr, nullptr, name.size(), name.data(), nullptr));
    if (SUMAC_H5(H5Zfilter_avail)(filters[i]) <= 0)
      missing = fmt::format("{} {}", filters[i],
                            excerpt(kFilterNames.contains(filters[i]) ? kFilterNames.at(filters[i]) : name.data()));
  }
  if (!missing.empty() && !codecs_for(filters, 0, type))
    throw Error("it needs the HDF5 filter {}, which is missing. Set HDF5_PLUGIN_PATH, or repack it with h5repack",
                missing);
  return filters;
}

struct DatasetChunks {
  Source source;
  Dataset dataset;
  std::vector<i64> chunk;
  /// Nothing if the library must decode.
  std::optional<std::vector<H5Z_filter_t>> filters;

  void operator()(std::span<const i64> place, const Buffer& samples) const {
    std::vector<hsize_t> first(place.size());
    for (std::size_t axis = 0; axis < place.size(); ++axis) first[axis] = place[axis] * chunk[axis];
    auto turn = take_turn();
    hsize_t size = 0;
    if (!filters || SUMAC_H5(H5Dget_chunk_storage_size)(dataset.id, first.data(), &size) < 0 || size == 0)
      return read_by_library(first, samples);
    try {
      require_plausible_chunk(size, samples.size());
      const Buffer stored = Buffer::allocate(size);
      u32 skipped = 0;
      checked(SUMAC_H5(H5Dread_chunk)(dataset.id, H5P_DEFAULT, first.data(), &skipped, stored.data()));
      turn.unlock();
      source.release(source.text());
      decode_chunk(*codecs_for(*filters, skipped, *dataset.dtype), {stored.as<char>(), size}, samples);
    } catch (const Error& error) {
      throw Error("the chunk at {}: {}", lengths_text(std::vector<i64>(first.begin(), first.end())), error.what());
    }
  }

  /// It also knows what a chunk holds that was never written.
  void read_by_library(const std::vector<hsize_t>& first, const Buffer& samples) const {
    const std::vector<hsize_t> whole(chunk.begin(), chunk.end());
    const std::vector<hsize_t> corner(chunk.size());
    std::vector<hsize_t> count = whole;
    for (std::size_t axis = 0; axis < count.size(); ++axis)
      count[axis] = std::min<hsize_t>(count[axis], dataset.lengths[axis] - first[axis]);
    const Handle in_file(SUMAC_H5(H5Dget_space)(dataset.id));
    const Handle in_memory(SUMAC_H5(H5Screate_simple)(static_cast<int>(whole.size()), whole.data(), nullptr));
    checked(SUMAC_H5(H5Sselect_hyperslab)(in_file, H5S_SELECT_SET, first.data(), nullptr, count.data(), nullptr));
    checked(SUMAC_H5(H5Sselect_hyperslab)(in_memory, H5S_SELECT_SET, corner.data(), nullptr, count.data(), nullptr));
    const Handle type(SUMAC_H5(H5Tcopy)(Handle(SUMAC_H5(H5Dget_type)(dataset.id))));
    if (!dataset.is_whole) {
      checked(SUMAC_H5(H5Tset_offset)(type, 0));
      checked(SUMAC_H5(H5Tset_precision)(type, 8 * size_of(*dataset.dtype)));
    }
    std::fill_n(samples.data(), samples.size(), std::byte{});
    checked(SUMAC_H5(H5Dread)(dataset.id, type, in_memory, in_file, H5P_DEFAULT, samples.data()));
    source.release(source.text());
  }
};

/// Runs of whole rows, for a dataset that has no chunks of its own.
std::vector<i64> made_up_chunk(const Dataset& dataset) {
  std::vector<i64> chunk = dataset.lengths;
  i64 room = items_in_band(size_of(*dataset.dtype));
  for (std::size_t axis = chunk.size(); axis-- > 0; room /= chunk[axis]) chunk[axis] = std::min(chunk[axis], room);
  return chunk;
}

}  // namespace

void set_dataset(Decoder& decoder, const Source& source, const Dataset& dataset, const std::string& letters,
                 Layout layout) {
  const Handle settings(SUMAC_H5(H5Dget_create_plist)(dataset.id));
  const H5D_layout_t storage = checked(SUMAC_H5(H5Pget_layout)(settings));
  // A link may have led to another file.
  H5O_info_t own{};
  H5O_info_t root{};
  checked(SUMAC_H5(H5Oget_info2)(dataset.id, &own, H5O_INFO_BASIC));
  checked(SUMAC_H5(H5Oget_info2)(dataset.file, &root, H5O_INFO_BASIC));
  H5D_space_status_t status{};
  if (storage == H5D_CONTIGUOUS) checked(SUMAC_H5(H5Dget_space_status)(dataset.id, &status));
  const haddr_t offset = status == H5D_SPACE_STATUS_ALLOCATED ? SUMAC_H5(H5Dget_offset)(dataset.id) : HADDR_UNDEF;
  if (offset < source.bytes.size() && dataset.is_whole && own.fileno == root.fileno &&
      SUMAC_H5(H5Pget_external_count)(settings) == 0) {
    layout.offset = static_cast<i64>(offset);
    layout.big_endian = dataset.big_endian;
    decoder.start = std::bind_front(decode_stored, source, layout);
    return;
  }

  DatasetChunks chunks{source, dataset, made_up_chunk(dataset), std::nullopt};
  if (storage == H5D_CHUNKED) {
    std::vector<hsize_t> chunk(dataset.lengths.size());
    checked(SUMAC_H5(H5Pget_chunk)(settings, static_cast<int>(chunk.size()), chunk.data()));
    chunks.chunk.assign(chunk.begin(), chunk.end());
    unsigned spares_edges = 0;
    checked(SUMAC_H5(H5Pget_chunk_opts)(settings, &spares_edges));
    std::vector<H5Z_filter_t> filters = filters_of(settings, *dataset.dtype);
    if (spares_edges == 0 && dataset.is_whole && codecs_for(filters, 0, *dataset.dtype))
      chunks.filters = std::move(filters);
  }
  set_chunked_array(decoder, {.lengths = dataset.lengths,
                              .chunk = chunks.chunk,
                              .letters = letters,
                              .dtype = *dataset.dtype,
                              .big_endian = dataset.big_endian,
                              .kept_bytes = source.resident_bytes(),
                              .read = chunks});
}

}  // namespace sumac::io::hdf5
