#include "sumac/io/format.hpp"

#include <algorithm>
#include <array>

#include "sumac/io/decoder.hpp"
#include "sumac/io/encoder.hpp"
#include "sumac/io/foreign.hpp"
#include "sumac/io/formats/nifti/pair.hpp"
#include "sumac/io/formats/zarr/zarr.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {

std::span<const Format> all_formats() {
  // Signatures are tried in this order. TGA's is only a plausible header, so it comes last, even after those
  // of the formats that are not read.
  static const std::vector<Format> formats = {
      {"PNG", {"png"}, &kPngReader, &kPngWriter},
      {"JPEG", {"jpg", "jpeg"}, &kJpegReader, &kJpegWriter},
      {"TIFF", {"tif", "tiff", "btf"}, &kTiffReader, &kTiffWriter},
      {"OME-TIFF", {"ome.tif", "ome.tiff", "ome.btf"}, nullptr, &kOmeWriter},
      {"ImageJ TIFF", {"imagej"}, nullptr, &kImagejWriter},
      {"OpenEXR", {"exr"}, &kExrReader, &kExrWriter},
      {"NPY", {"npy"}, &kNpyReader, &kNpyWriter, &kNpyList},
      {"NRRD", {"nrrd"}, &kNrrdReader, &kNrrdWriter},
      {"detached NRRD", {"nhdr"}, &kNrrdReader},
      {"PGM", {"pgm"}, &kPnmReader, &kPgmWriter},
      {"PPM", {"ppm"}, &kPnmReader, &kPpmWriter},
      {"PNM", {"pnm"}, &kPnmReader, &kPnmWriter},
      {"PBM", {"pbm"}, &kPnmReader},
      {"PFM", {"pfm"}, &kPfmReader, &kPfmWriter},
      {"PCD", {"pcd"}, &kPcdReader, &kPcdWriter},
      {"PLY", {"ply"}, nullptr, &kPlyWriter},
      {"FITS", {"fits", "fit", "fts"}, &kFitsReader, &kFitsWriter},
      {"gzipped FITS", {"fits.gz", "fit.gz", "fts.gz"}, &kFitsReader, &kFitsGzipWriter},
      {"tile-compressed FITS", {"fits.fz", "fit.fz", "fz"}, &kFitsReader, &kFitsTileWriter},
      {"NIfTI", {"nii"}, &kNiftiReader, &kNiftiWriter},
      {"gzipped NIfTI", {"nii.gz"}, &kNiftiReader, &kNiftiGzipWriter},
      {"a pair of NIfTI", {"hdr.gz"}, &kNiftiReader},
      {"Zarr", {"zarr", "ome.zarr"}, &kZarrReader, &kZarrWriter},
      {"Zarr 2", {"zarr2"}, nullptr, &kZarr2Writer},
      {"zipped Zarr", {"zarr.zip"}, &kZarrReader},
      {"NPZ", {"npz"}, &kNpzReader, &kNpzWriter},
      {"HDF5", {"h5", "hdf5", "hdf", "he5", "nxs"}, &kHdf5Reader, &kHdf5Writer},
      {"BMP", {"bmp"}, &kBmpReader},
      {"Radiance HDR", {"hdr"}, &kHdrReader},
      {"TGA", {"tga"}, &kTgaReader},
      {"CSV", {"csv"}, &kGridReader, &kCsvWriter, &kCsvList},
      {"TSV", {"tsv"}, &kGridReader, &kTsvWriter, &kTsvList},
      {"TXT", {"txt"}, &kGridReader, &kTxtWriter, &kTxtList},
      {"JSON Lines", {"jsonl", "ndjson"}, nullptr, nullptr, &kJsonLines},
  };
  return formats;
}

bool Format::is_point_cloud() const { return writer != nullptr && writer->is_point_cloud; }
bool Format::holds_volumes() const { return writer != nullptr && writer->holds_volumes; }
bool Format::is_store() const { return writer == &kZarrWriter || writer == &kZarr2Writer; }
bool Format::makes_streams() const { return writer != nullptr && (reader == &kPngReader || reader == &kPnmReader); }

namespace {

bool is_written(const Format& format) { return format.writes_images() || format.writes_lists(); }
bool has_signature(const Format& format) { return format.reads_images() && format.reader->recognises != nullptr; }

const Format* find_format(std::string_view extension) {
  const std::string wanted = lower_case(extension.substr(extension.starts_with('.') ? 1 : 0));
  for (const Format& format : all_formats()) {
    if (std::ranges::count(format.extensions, wanted) > 0) return &format;
  }
  return nullptr;
}

const Format* find_compound_format(const std::filesystem::path& path) {
  return path.stem().has_extension() ? find_format(path.stem().extension().native() + path.extension().native())
                                     : nullptr;
}

/// The format whose reader the name suggests.
const Format* format_of_input(const std::filesystem::path& path) {
  const Format* compound = find_compound_format(path);
  return compound != nullptr && compound->reads_images() ? compound : find_format(path.extension().native());
}

template <class Predicate>
std::string formats_that(const Predicate& predicate) {
  std::vector<std::string> names;
  for (const Format& format : all_formats()) {
    if (predicate(format)) names.emplace_back(format.extensions.front());
  }
  return join(names, ", ");
}

bool takes(const WriteCodec& codec, DType type) {
  return codec.types.empty() || std::ranges::count(codec.types, type) > 0;
}

template <class T, class ToText>
std::string alternatives(const std::vector<T>& items, ToText to_text) {
  std::string text;
  for (const T& item : items)
    text.append(text.empty() ? "" : &item == &items.back() ? " or " : ", ").append(to_text(item));
  return text;
}

void require_shape(const Format& format, const ImageInfo& result) {
  const WriteCodec& codec = *format.writer;
  const std::vector<std::size_t>& counts = codec.channel_counts;
  std::string objection;
  if (result.shape.is_volume() && !codec.holds_volumes) {
    objection =
        fmt::format("a volume ({}). Write tif, nrrd or npy, or take a slice with --crop", to_string(result.shape));
  } else if (std::max(result.shape.width, result.shape.height) > codec.longest_side) {
    objection =
        fmt::format("{} pixels, only {} a side. Write nrrd or npy", to_string(result.shape), codec.longest_side);
  } else if (!counts.empty() && std::ranges::count(counts, result.channels.size()) == 0) {
    objection = fmt::format("{} channel{}, only {}. Write tif, exr, nrrd or npy, or choose channels",
                            result.channels.size(), result.channels.size() == 1 ? "" : "s",
                            alternatives(counts, [](std::size_t count) { return std::to_string(count); }));
  } else if (codec.objection != nullptr) {
    objection = codec.objection(result);
  }
  if (!objection.empty()) throw UsageError("{} cannot hold {}", format.title, objection);
}

DType table_type(const Format& format, DType type) {
  if (size_of(type) < 4) {
    throw UsageError("a table's sums are never clipped to fit, so it cannot be {}. Use --dtype u32, i32 or f32",
                     name_of(type));
  }
  if (takes(*format.writer, type) || format.writer->splits_tables) return type;
  throw UsageError("{} cannot hold a table of {}. Write tif, exr, nrrd or npy", format.title, name_of(type));
}

}  // namespace

const Format& format_named(std::string_view name) {
  const Format* format = find_format(name);
  if (format != nullptr && is_written(*format)) return *format;
  throw UsageError("{} is not a format that can be written. Use one of {}", excerpt(name), formats_that(is_written));
}

const Format& format_of_output(const std::filesystem::path& path) {
  const Format* format = find_compound_format(path);
  if (format == nullptr) format = find_format(path.extension().native());
  if (format != nullptr && is_written(*format)) return *format;
  throw UsageError(
      "{}: {}. Give --format, or end the name in one of {}", path.native(),
      format != nullptr ? fmt::format("{} is read but not written", format->title) : "the extension names no format",
      formats_that([](const Format& one) {
        // These two are only names for --format.
        return is_written(one) && one.writer != &kImagejWriter && one.writer != &kZarr2Writer;
      }));
}

bool is_batch_input(const std::filesystem::path& path) {
  const Format* format = format_of_input(path);
  return format != nullptr && has_signature(*format) && !path.filename().native().starts_with('.');
}

std::size_t extension_length(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  const std::size_t last = name.rfind('.');
  if (last == std::string_view::npos || last == 0) return 0;
  const std::size_t earlier = name.rfind('.', last - 1);
  const Format* compound =
      earlier == std::string_view::npos || earlier == 0 ? nullptr : find_format(name.substr(earlier));
  return name.size() - (compound != nullptr && compound->reads_images() ? earlier : last);
}

bool is_store(const std::filesystem::path& path) {
  std::error_code unreachable;
  return std::filesystem::is_directory(path, unreachable) && std::ranges::any_of(kZarrNodeFiles, [&](const char* name) {
           return std::filesystem::exists(path / name, unreachable);
         });
}

const Format& format_of_source(const Source& source) {
  if (source.is_folder) return *find_format("zarr");
  if (is_nifti_data(source.path)) return *find_format("nii");
  for (const Format& format : all_formats()) {
    if (format.reader == &kTgaReader) refuse_foreign(source);
    if (has_signature(format) && format.reader->recognises(source.text())) return format;
  }
  const Format* named = format_of_input(source.path);
  if (named != nullptr && !named->reads_images()) throw Error("{} is written but not read", named->title);
  if (named != nullptr && has_signature(*named)) {
    throw Error("it does not start as {} files do, so it is damaged or misnamed", named->title);
  }
  if (named != nullptr) return *named;
  const bool is_text = source.text().substr(0, 1024).find('\0') == std::string_view::npos;
  if (is_text) return *find_format("txt");
  throw Error("unknown format. Convert it to one of {}", formats_that(std::mem_fn(&Format::reads_images)));
}

DType stored_type(const Format& format, const ImageInfo& result, const TypeRequest& request) {
  if (!format.writes_images()) {
    throw UsageError("{} cannot hold an image. Use one of {}", format.title,
                     formats_that(std::mem_fn(&Format::writes_images)));
  }
  require_shape(format, result);
  const WriteCodec& codec = *format.writer;
  const DType type = request.dtype.value_or(result.dtype);
  if (result.table) return table_type(format, type);
  const bool keeps_labels = request.labels && !request.dtype;
  if (keeps_labels && codec.is_lossy)
    throw UsageError("{} would change the labels. Write png, tif, nrrd or npy; or for a picture, use view",
                     format.title);
  // PCL reads points of no other type.
  if (codec.is_point_cloud && !request.dtype) return DType::F32;
  // Classes that are floats only because some are missing go back to a type that can have their colours.
  const Meaning& meaning = result.meaning;
  if (codec.holds_colour_table && !meaning.colours.empty() && is_float(type) && meaning.nodata) {
    const DType index = meaning.colours.size() <= 256 ? DType::U8 : DType::U16;
    if (meaning.nodata->fits(index)) return index;
  }
  if (takes(codec, type) || type == DType::Bool) return type;
  if (request.dtype) {
    throw UsageError("{} cannot hold --dtype {}, only {}. Write tif, nrrd or npy", format.title, name_of(type),
                     alternatives(codec.types, name_of));
  }
  // The types are listed from narrow to wide, with the widest float last.
  if (!is_float(codec.types.back()))
    return request.wide_input || keeps_labels ? codec.types.back() : codec.types.front();
  const auto exact = std::ranges::find_if(codec.types, [&](DType wide) { return is_float(wide) && holds(wide, type); });
  return exact != codec.types.end() ? *exact : codec.types.back();
}

std::string alpha_remark(const Format& format, const ImageInfo& result) {
  constexpr std::array kKinds = {"no", "straight", "premultiplied"};
  for (std::size_t c = 0; format.writer->implied_alpha != nullptr && c < result.channels.size(); ++c) {
    const Alpha implied = format.writer->implied_alpha(result, c);
    const Alpha own = result.meaning.of(result.channels[c]).alpha.value_or(implied);
    if (implied == Alpha::None || own == implied) continue;
    return fmt::format(
        "the channel {} is {} alpha, but in {} other programs take it for {} alpha. Its samples are unchanged; TIFF "
        "keeps its meaning",
        excerpt(result.channels[c]), kKinds.at(static_cast<std::size_t>(own)), format.title,
        kKinds.at(static_cast<std::size_t>(implied)));
  }
  return {};
}

}  // namespace sumac::io
