#include "sumac/io/writer.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "sumac/io/encoder.hpp"
#include "sumac/io/naming.hpp"
#include "sumac/io/piece_writer.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

std::vector<std::string> names_of(const List& list) {
  std::vector<std::string> names(list.columns.size());
  std::ranges::transform(list.columns, names.begin(), &Column::name);
  return names;
}

void require_distinct_columns(const List& list, bool file_column) {
  std::set<std::string_view> seen;
  if (file_column) seen.insert("file");
  for (const Column& column : list.columns) {
    if (!seen.insert(column.name).second)
      throw UsageError("the list would have two columns named {}; give one another name", excerpt(column.name));
  }
}

void write_whole(ImageWriter& writer, const Image& image) {
  writer.write({0, image.info.shape.layers()}, image.planes);
  writer.finish();
}

Pieces frame_pieces(const ImageInfo& info) { return kNrrdWriter.pieces(info, Compression::None); }

}  // namespace

std::unique_ptr<ImageWriter> open_image_writer(Output& output, const Format& format, const ImageInfo& info,
                                               Compression compression, u64 max_memory) {
  if (format.is_store()) throw std::logic_error("a store is not one file");
  const bool is_chosen = format.is_point_cloud() && (info.dtype == DType::F64 || info.dtype == DType::Bool);
  if (stored_type(format, info, {.dtype = is_chosen ? std::optional(info.dtype) : std::nullopt}) != info.dtype) {
    throw std::logic_error(fmt::format("{} was handed {}", format.title, name_of(info.dtype)));
  }
  const WriteCodec& codec = *format.writer;
  return open_piece_writer(codec.open(output, info, compression), info, codec.pieces(info, compression), max_memory);
}

std::unique_ptr<ImageWriter> open_frame_writer(Output& output, const ImageInfo& info, const FrameLabel& label,
                                               u64 max_memory) {
  return open_piece_writer(open_frame_encoder(output, info, label), info, frame_pieces(info), max_memory);
}

WriterNeeds writer_needs(const Format* format, const ImageInfo& info, Compression compression, u64 max_memory) {
  return piece_writer_needs(info, format != nullptr ? format->writer->pieces(info, compression) : frame_pieces(info),
                            max_memory);
}

void write_image(Output& output, const Format& format, const Image& image, Compression compression) {
  write_whole(*open_image_writer(output, format, image.info, compression), image);
}

void write_frame(Output& output, const Image& image, const FrameLabel& label) {
  write_whole(*open_frame_writer(output, image.info, label), image);
}

void ListWriter::require_fit(const List& list, std::string_view file) const {
  if (!column_names_) return;
  if (!std::ranges::equal(list.columns, *column_names_, {}, &Column::name)) {
    throw Error("{}: its columns ({}) differ from those already written ({}). Write one list for each input", file,
                some_of(names_of(list)), some_of(*column_names_));
  }
  naming(std::string(file), [&] { require_fitting_types(list); });
}

void ListWriter::append(const List& list, std::string_view file) {
  const bool first = !column_names_;
  if (first) require_distinct_columns(list, file_column_);
  require_fit(list, file);
  write_rows(list, file, first);
  if (first) column_names_ = names_of(list);
}

std::unique_ptr<ListWriter> open_list(Output& output, const Format& format, const ListOptions& options) {
  if (!format.writes_lists()) throw UsageError("{} cannot hold a list. Use csv, tsv, txt, jsonl or npy", format.title);
  return format.lists->open(output, options);
}

}  // namespace sumac::io
