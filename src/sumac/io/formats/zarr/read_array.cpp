#include "sumac/io/formats/zarr/read_array.hpp"

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <numeric>

#include "sumac/io/axes.hpp"
#include "sumac/io/formats/npy/npy.hpp"
#include "sumac/io/formats/zarr/ome.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io::zarr {
namespace {

[[noreturn]] void fail_as_unknown(std::string_view what, const std::string& name) {
  throw Error("its {} {} is not read. Save it again with zarr-python's defaults", what, excerpt(name));
}

/// Version 3 names a choice by an object, or by text alone if it has no settings.
std::string chosen_name(const Json& choice) {
  return (choice.is_string() ? choice : choice.at("name")).get<std::string>();
}
Json settings_of(const Json& choice) {
  return choice.is_object() ? choice.value("configuration", Json::object()) : Json::object();
}

std::vector<i64> lengths_in(const Json& list) {
  if (!list.is_array() || !std::ranges::all_of(list, &Json::is_number_integer))
    throw Error("its metadata is damaged: {} is no shape", excerpt(list.dump()));
  return list.get<std::vector<i64>>();
}

void add_byte_codec(std::string name, const Json& settings, ChunkCodecs& codecs) {
  static const std::map<std::string, Compressor> kCompressors = {
      {"gzip", Compressor::Gzip}, {"zlib", Compressor::Zlib}, {"zstd", Compressor::Zstd}, {"blosc", Compressor::Blosc}};
  if (name.starts_with("numcodecs.")) name.erase(0, name.find('.') + 1);
  const bool is_first = codecs.compressor == Compressor::None && !codecs.has_outer_checksum;
  if (kCompressors.contains(name) && codecs.compressor == Compressor::None) {
    codecs.compressor = kCompressors.at(name);
    codecs.has_inner_checksum = std::exchange(codecs.has_outer_checksum, false);
  } else if (name == "crc32c" && !codecs.has_outer_checksum && settings.value("location", "end") == "end") {
    codecs.has_outer_checksum = true;
  } else if (name == "shuffle" && is_first && codecs.shuffled_size == 1) {
    codecs.shuffled_size = std::clamp<i64>(settings.value("elementsize", i64{4}), 1, 1 << 16);
  } else {
    fail_as_unknown("codec", name);
  }
}

/// Floats may be "NaN", "Infinity" or "-Infinity", or their bits in hexadecimal.
u64 fill_of(const Json& value, DType type) {
  u64 bits = 0;
  if (value.is_null()) return bits;
  const std::string text = value.is_string()    ? lower_case(value.get<std::string>())
                           : value.is_boolean() ? (value.get<bool>() ? "1" : "0")
                                                : value.dump();
  const char* const end = text.data() + text.size();
  const bool is_known = text.starts_with("0x") ? std::from_chars(text.data() + 2, end, bits, 16).ptr == end
                                               : parse_sample(text, type, &bits, 0);
  if (!is_known) throw Error("its metadata is damaged: the fill value {} is no {}", excerpt(text), name_of(type));
  return bits;
}

StoredArray parse_version_2(const Json& metadata) {
  StoredArray array{{lengths_in(metadata.at("shape")), lengths_in(metadata.at("chunks"))}};
  ChunkedArray& grid = array.grid;
  const Json& type = metadata.at("dtype");
  const std::string code = type.is_string() ? type.get<std::string>() : type.dump();
  if (!parse_npy_type(code)) fail_as_unknown("type", code);
  grid.dtype = *parse_npy_type(code);
  grid.big_endian = code.starts_with('>');
  const std::string order = metadata.value("order", "C");
  if (order != "C" && order != "F") fail_as_unknown("order", order);
  for (std::size_t axis = grid.lengths.size(); order == "F" && axis-- > 0;) grid.order.push_back(axis);
  Json codecs = metadata.value("filters", Json());
  codecs.push_back(metadata.value("compressor", Json()));
  for (const Json& codec : codecs) {
    if (!codec.is_null()) add_byte_codec(codec.at("id").get<std::string>(), codec, array.codecs);
  }
  if (const Json separator = metadata.value("dimension_separator", Json()); !separator.is_null())
    array.separator = separator.get<std::string>();
  return array;
}

void transpose(const Json& settings, std::vector<std::size_t>& order) {
  const std::vector<i64> given = lengths_in(settings.at("order"));
  if (!std::ranges::is_permutation(given, std::vector<i64>(order.begin(), order.end())))
    throw Error("its metadata is damaged: {} is no order of its axes", lengths_text(given));
  std::ranges::transform(given, order.begin(), [before = order](i64 axis) { return before[axis]; });
}

void read_codecs(const Json& codecs, StoredArray& array);

void read_shards(const Json& settings, StoredArray& array) {
  ChunkedArray& grid = array.grid;
  const std::vector<i64> inner = lengths_in(settings.at("chunk_shape"));
  Shards& shards =
      array.shards.emplace(Shards{grid.chunk, grid.order, settings.value("index_location", "end") == "start"});
  for (std::size_t i = 0; i < grid.order.size(); ++i) {
    const std::size_t axis = grid.order[i];
    if (inner.size() != grid.chunk.size() || inner[i] < 1 || grid.chunk[axis] < 1 || grid.chunk[axis] % inner[i] != 0)
      throw Error("its metadata is damaged: chunks of {} do not fill its shards", lengths_text(inner));
    shards.chunks[axis] /= inner[i];
    grid.chunk[axis] = inner[i];
  }
  for (const Json& codec : settings.at("index_codecs")) {
    if (chosen_name(codec) == "bytes") {
      shards.is_index_big_endian = settings_of(codec).value("endian", "little") == "big";
    } else if (chosen_name(codec) != "crc32c" || std::exchange(shards.index_codecs.has_outer_checksum, true)) {
      fail_as_unknown("index's codec", chosen_name(codec));
    }
  }
  read_codecs(settings.at("codecs"), array);
}

void read_codecs(const Json& codecs, StoredArray& array) {
  bool has_bytes = false;
  for (const Json& codec : codecs) {
    const std::string name = chosen_name(codec);
    if (has_bytes) {
      add_byte_codec(name, settings_of(codec), array.codecs);
    } else if (name == "transpose") {
      transpose(settings_of(codec), array.grid.order);
    } else if (name == "bytes") {
      array.grid.big_endian = settings_of(codec).value("endian", "little") == "big";
      has_bytes = true;
    } else if (name == "sharding_indexed" && !array.shards && &codec == &codecs.back()) {
      return read_shards(settings_of(codec), array);
    } else {
      fail_as_unknown("codec", name);
    }
  }
  if (!has_bytes) throw Error("its metadata is damaged: no codec makes bytes of its samples");
}

StoredArray parse_version_3(const Json& metadata) {
  const Json& cuts = metadata.at("chunk_grid");
  if (chosen_name(cuts) != "regular") fail_as_unknown("chunk grid", chosen_name(cuts));
  for (const Json& transformer : metadata.value("storage_transformers", Json()))
    fail_as_unknown("storage transformer", chosen_name(transformer));
  StoredArray array{{lengths_in(metadata.at("shape")), lengths_in(settings_of(cuts).at("chunk_shape"))}};
  ChunkedArray& grid = array.grid;
  const std::string type = chosen_name(metadata.at("data_type"));
  const auto* const known = std::ranges::find(kAllDTypes, type, type_name);
  if (known == kAllDTypes.end()) fail_as_unknown("type", type);
  grid.dtype = *known;
  if (grid.chunk.size() != grid.lengths.size()) grid.chunk_bytes();
  grid.order.resize(grid.lengths.size());
  std::iota(grid.order.begin(), grid.order.end(), 0);
  read_codecs(metadata.at("codecs"), array);

  const Json& keys = metadata.at("chunk_key_encoding");
  const bool is_default = chosen_name(keys) == "default";
  if (!is_default && chosen_name(keys) != "v2") fail_as_unknown("key encoding", chosen_name(keys));
  array.separator = settings_of(keys).value("separator", is_default ? "/" : ".");
  if (is_default) array.key_start = 'c' + array.separator;
  return array;
}

}  // namespace

StoredArray parse_array(const Json& metadata) {
  const Json& version = metadata.at("zarr_format");
  if (version != 2 && version != 3) fail_as_unknown("version", version.dump());
  StoredArray array = version == 2 ? parse_version_2(metadata) : parse_version_3(metadata);
  if (array.separator != "." && array.separator != "/") fail_as_unknown("separator", array.separator);
  if (array.grid.lengths.empty()) throw Error("it is a single number, and not an image");
  array.fill = fill_of(metadata.value("fill_value", Json()), array.grid.dtype);
  return array;
}

}  // namespace sumac::io::zarr
