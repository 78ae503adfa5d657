// Writes NIfTI-1, or NIfTI-2 where an axis is too long for it.
#include <algorithm>

#include "sumac/io/array_encoder.hpp"
#include "sumac/io/axes.hpp"
#include "sumac/io/formats/nifti/place.hpp"
#include "sumac/io/notes.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

bool has_colour_voxels(const ImageInfo& info) {
  return info.dtype == DType::U8 &&
         (info.channels == picture_channel_names(3) || info.channels == picture_channel_names(4));
}

/// `extension` is its code and its content.
std::string framed_extension(std::string extension) {
  extension.resize(round_up(std::ssize(extension) + 4, 16) - 4);
  return little_endian(extension.size() + 4) + extension;
}

std::string extensions_for(ImageInfo info) {
  std::string extensions;
  for (const auto& [format, name, value, undone_by] : info.meaning.attributes) {
    if (format == nifti::kFormat && name == nifti::kExtension) extensions += framed_extension(value);
  }
  Notes notes = Notes::describing(info);
  info.frames = 0;
  if (!Notes::describing(info).are_idle())
    extensions += framed_extension(little_endian(nifti::kCommentCode) + notes.text("="));
  return little_endian(extensions.empty() ? 0 : 1) + extensions;
}

std::string nifti_header_for(ImageInfo info) {
  const bool is_colour = has_colour_voxels(info);
  std::vector<i64> lengths = lengths_along(is_colour ? "xyzt---" : "xyztc--", info);
  nifti::Header header(std::ranges::max(lengths) > INT16_MAX ? 2 : 1);
  const bool has_z = info.shape.is_volume() || info.geometry.spacing.size() > 2;
  std::vector<f64> dim = {lengths[4] > 1 ? 5.0 : info.frames > 0 ? 4.0 : has_z ? 3.0 : 2.0};
  dim.insert(dim.end(), lengths.begin(), lengths.end());
  header.set(nifti::kDim, dim);

  const i64 in_voxel = is_colour ? std::ssize(info.channels) : 1;
  for (const auto& [code, dtype, channels] : nifti::kSampleCodes) {
    if (dtype == (info.dtype == DType::Bool ? DType::U8 : info.dtype) && channels == in_voxel)
      header.set(nifti::kDatatype, code);
  }
  header.set(nifti::kBitpix, static_cast<f64>(8 * size_of(info.dtype) * in_voxel));
  const Scale scale = is_colour ? Scale{} : take_shared_scale(info);
  header.set(nifti::kScale, std::array{scale.factor, scale.offset});
  for (const auto& [field, undone_by] : nifti::kCarriedFields)
    header.set(field, numbers_in(find_attribute(info.meaning.attributes, nifti::kFormat, field.name).value_or(""),
                                 field.name));
  nifti::take_place(info, header);

  const std::string extensions = extensions_for(info);
  header.set(nifti::kVoxOffset, static_cast<f64>(header.bytes().size() + extensions.size()));
  return header.bytes() + extensions;
}

template <bool kIsGzipped>
ArrayStorage nifti_storage(const ImageInfo& info, Compression compression) {
  return {.is_interleaved = has_colour_voxels(info), .gzip = kIsGzipped ? std::optional(compression) : std::nullopt};
}

template <bool kIsGzipped>
WriteCodec nifti_codec() {
  WriteCodec codec{.pieces =
                       [](const ImageInfo& info, Compression compression) {
                         return array_pieces(info, nifti_storage<kIsGzipped>(info, compression));
                       },
                   .open =
                       [](Output& output, const ImageInfo& info, Compression compression) {
                         return open_array(output, info, nifti_storage<kIsGzipped>(info, compression),
                                           nifti_header_for(info));
                       },
                   .holds_volumes = true};
  for (const nifti::SampleCode& sample : nifti::kSampleCodes) {
    if (sample.channels == 1) codec.types.push_back(sample.dtype);
  }
  return codec;
}

}  // namespace

const WriteCodec kNiftiWriter = nifti_codec<false>();
const WriteCodec kNiftiGzipWriter = nifti_codec<true>();

}  // namespace sumac::io
