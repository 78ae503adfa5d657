// Reads NIfTI 1 and 2: one file or a pair, plain or gzipped.
#include <algorithm>
#include <cmath>

#include "sumac/io/array.hpp"
#include "sumac/io/axes.hpp"
#include "sumac/io/formats/nifti/pair.hpp"
#include "sumac/io/formats/nifti/place.hpp"
#include "sumac/io/gzip.hpp"
#include "sumac/io/notes.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

using nifti::Header;

std::filesystem::path without_gz(const std::filesystem::path& path) {
  return lower_case(path.extension().native()) == ".gz" ? path.parent_path() / path.stem() : path;
}

const nifti::SampleCode& sample_code_of(const Header& header) {
  const f64 code = header.number(nifti::kDatatype);
  const auto* const found = std::ranges::find(nifti::kSampleCodes, static_cast<int>(code), &nifti::SampleCode::code);
  if (found == nifti::kSampleCodes.end())
    throw Error("its datatype is {}, and only integers, colours and real floats of up to 64 bits are read", code);
  return *found;
}

/// The file's axes are x, y, z, time, and then the parts of a vector.
Array nifti_array(const Header& header, const ReadOptions& options) {
  const std::vector<f64> dim = header.get(nifti::kDim);
  const nifti::SampleCode& sample = sample_code_of(header);
  std::vector<i64> lengths;
  std::string letters;
  for (std::size_t axis = 0; axis < static_cast<std::size_t>(dim[0]); ++axis) {
    lengths.insert(lengths.begin(), static_cast<i64>(std::clamp(dim[axis + 1], -kBeyondAnyDisk, kBeyondAnyDisk)));
    letters.insert(0, 1, axis < 4 ? "xyzt"[axis] : lengths.front() == 1 ? '-' : 'c');
  }
  if (!options.axes.empty()) require_axes(letters = options.axes, lengths);
  if (sample.channels > 1) {
    lengths.push_back(sample.channels);
    letters += 'c';
  }
  if (!fit_axes(letters, lengths))
    throw Error("it has the axes {}, more than time, depth, height, width and channels", lengths_text(lengths));
  Array array = dense_array(lengths, letters, sample.dtype);
  if (sample.channels > 1) array.info.channels = picture_channel_names(sample.channels);
  array.layout.big_endian = header.is_big_endian();
  return array;
}

/// Keeps the extensions that follow the header, but for the notes.
Notes read_extensions(const Header& header, std::string_view bytes, std::vector<Attribute>& attributes) {
  const auto number_at = header.is_big_endian() ? big_endian_at : little_endian_at;
  Notes notes;
  std::size_t at = header.bytes().size() + 4;
  if (header.is_analyze() || bytes.size() < at || bytes[at - 4] == 0) return notes;
  for (u32 size = 0; (size = number_at(bytes, at, 4)) >= 8 && size <= bytes.size() - at; at += size) {
    const u32 code = number_at(bytes, at + 4, 4);
    const std::string_view content = bytes.substr(at + 8, size - 8);
    if (code == nifti::kCommentCode && content.starts_with("sumac.")) {
      notes = Notes::parse(content.substr(0, content.find('\0')));
    } else {
      attributes.push_back({nifti::kFormat, nifti::kExtension, little_endian(code).append(content), kAnyChange});
    }
  }
  return notes;
}

void read_fields(const Header& header, ImageInfo& info) {
  const std::vector<f64> scale = header.get(nifti::kScale);
  const Scale own{scale[0], std::isfinite(scale[1]) ? scale[1] : 0};
  if (own.factor != 0 && std::isfinite(own.factor) && own != Scale{} && sample_code_of(header).channels == 1) {
    for (const std::string& name : info.channels) info.meaning.channels[name].scale = own;
  }
  for (const auto& [field, undone_by] : nifti::kCarriedFields) {
    const std::vector<f64> values = header.get(field);
    if (!header.is_analyze() && std::ranges::count(values, 0) < std::ssize(values))
      info.meaning.attributes.push_back({nifti::kFormat, field.name, join_numbers(values, " "), undone_by});
  }
}

Source other_file_of(const Source& source) {
  const std::optional<std::filesystem::path> path = other_of_nifti_pair(source.path);
  if (!path) throw Error("it is the header of a pair, and its .img is missing. Keep that beside it");
  return load_source(*path);
}

Decoder open_nifti(const Source& source, const ReadOptions& options) {
  const bool is_data = is_nifti_data(source.path);
  const Source head = is_data ? other_file_of(source) : source;
  const std::string start = plain_start(head.text(), Header::kLongest);
  const std::optional<Header> header = Header::parse(start);
  if (!header) throw Error("the .hdr beside it is not NIfTI or Analyze. Convert it to TIFF with gdal_translate");
  require_bytes(start.size(), static_cast<f64>(header->bytes().size()));
  const bool is_single = header->is_single_file() && !is_data;
  f64 offset = header->number(nifti::kVoxOffset);
  const auto least = static_cast<f64>(is_single ? header->bytes().size() + 4 : 0);
  if (offset == 0) offset = least;
  if (std::isnan(offset) || offset < least || offset > kBeyondAnyDisk)
    throw Error("the header is damaged: its vox_offset is {}", offset);

  Array array = nifti_array(*header, options);
  array.layout.offset = static_cast<i64>(offset);
  Decoder decoder = array.decoder();
  decoder.is_scaled_by_default = true;
  constexpr std::size_t kMostOfExtensions = 16 << 20;
  const std::string extended =
      plain_start(head.text(), is_single ? std::min<u64>(array.layout.offset, kMostOfExtensions) : kMostOfExtensions);
  read_extensions(*header, extended, decoder.info.meaning.attributes).apply_to(decoder.info, decoder.frames());
  read_fields(*header, decoder.info);
  if (options.axes.empty() || options.axes.ends_with("zyx")) nifti::read_place(*header, decoder.info);

  const Source data = is_single || is_data ? source : other_file_of(source);
  if (is_single ? is_gzip(data.text()) : data.path != without_gz(data.path)) {
    set_gzipped_array(decoder, {data}, array.layout, options);
  } else {
    set_final_array(decoder, data, array.layout, options.warn);
  }
  return decoder;
}

}  // namespace

std::optional<std::filesystem::path> other_of_nifti_pair(const std::filesystem::path& path) {
  const std::string extension = without_gz(path).extension();
  const char* const other = extension == ".hdr"   ? ".img"
                            : extension == ".img" ? ".hdr"
                            : extension == ".HDR" ? ".IMG"
                            : extension == ".IMG" ? ".HDR"
                                                  : nullptr;
  if (other == nullptr) return std::nullopt;
  for (const char* suffix : {"", ".gz"}) {
    std::error_code unreachable;
    std::filesystem::path candidate = without_gz(path).replace_extension(other).concat(suffix);
    if (std::filesystem::is_regular_file(candidate, unreachable)) return candidate;
  }
  return std::nullopt;
}

bool is_nifti_data(const std::filesystem::path& path) {
  return lower_case(without_gz(path).extension().native()) == ".img" && other_of_nifti_pair(path);
}

const ReadCodec kNiftiReader = {
    .recognises =
        [](std::string_view bytes) { return Header::parse(plain_start(bytes, Header::kLongest)).has_value(); },
    .open = open_nifti,
    .takes_axes = true,
};

}  // namespace sumac::io
