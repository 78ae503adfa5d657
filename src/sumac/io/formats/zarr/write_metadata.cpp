#include "sumac/io/formats/zarr/write_metadata.hpp"

#include <nlohmann/json.hpp>

#include "sumac/io/axes.hpp"
#include "sumac/io/chunk_codecs.hpp"
#include "sumac/io/formats/npy/npy.hpp"
#include "sumac/io/formats/zarr/ome.hpp"

namespace sumac::io::zarr {

std::string axes_for(const ImageInfo& info) {
  const bool has_z = info.depth_of_frame() > 1 || info.geometry.spacing.size() > 2;
  return fmt::format("{}{}{}yx", info.frames > 0 ? "t" : "", info.channels.size() > 1 ? "c" : "", has_z ? "z" : "");
}

std::map<std::string, std::string> metadata_for(const ImageInfo& info, const Shape& chunk, Compression compression,
                                                bool is_version_2) {
  const auto text = [](const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n'; };
  const std::string letters = axes_for(info);
  const std::vector<i64> chunk_lengths = lengths_along(letters, {{}, chunk, info.dtype, {"c0"}, {}, {}});
  Json names = Json::array();
  for (const char letter : letters) names.push_back(std::string(1, letter));
  const bool compresses = compression != Compression::None;
  Json blosc = {{"cname", "zstd"}, {"clevel", blosc_level(compression)}, {"blocksize", 0}};
  Json array = {{"zarr_format", is_version_2 ? 2 : 3},
                {"shape", lengths_along(letters, info)},
                {"fill_value", info.dtype == DType::Bool ? Json(false) : Json(0)}};
  const Json attributes = ome_attributes(info, letters, is_version_2);
  if (is_version_2) {
    blosc.update({{"id", "blosc"}, {"shuffle", 1}});
    array.update({{"chunks", chunk_lengths},
                  {"dtype", (size_of(info.dtype) == 1 ? '|' : '<') + npy_type_code(info.dtype)},
                  {"compressor", compresses ? blosc : Json()},
                  {"filters", nullptr},
                  {"order", "C"},
                  {"dimension_separator", "/"}});
    return {{".zgroup", text({{"zarr_format", 2}})},
            {".zattrs", text(attributes)},
            {"0/.zarray", text(array)},
            {"0/.zattrs", text({{"_ARRAY_DIMENSIONS", names}})}};
  }
  blosc.update({{"shuffle", "shuffle"}, {"typesize", size_of(info.dtype)}});
  Json codecs = Json::array({{{"name", "bytes"}, {"configuration", {{"endian", "little"}}}}});
  if (compresses) codecs.push_back({{"name", "blosc"}, {"configuration", blosc}});
  array.update({{"node_type", "array"},
                {"data_type", type_name(info.dtype)},
                {"chunk_grid", {{"name", "regular"}, {"configuration", {{"chunk_shape", chunk_lengths}}}}},
                {"chunk_key_encoding", {{"name", "default"}, {"configuration", {{"separator", "/"}}}}},
                {"codecs", codecs},
                {"dimension_names", names}});
  return {{"zarr.json", text({{"zarr_format", 3}, {"node_type", "group"}, {"attributes", attributes}})},
          {"0/zarr.json", text(array)}};
}

}  // namespace sumac::io::zarr
