#include "sumac/io/writer.hpp"

#include <algorithm>
#include <stdexcept>

#include "sumac/io/codec.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {

void write_image(Output& output, const Format& format, const Image& image, Compression compression) {
  if (stored_type(format, image.info, {}) != image.info.dtype) {
    throw std::logic_error(fmt::format("{} was handed {}", format.title, name_of(image.info.dtype)));
  }
  format.images->write(output, image, compression);
}

void ListWriter::append(const List& list, std::string_view file) {
  std::vector<std::string> names(list.columns.size());
  std::ranges::transform(list.columns, names.begin(), &Column::name);
  if (column_names_ && names != *column_names_) {
    throw Error("{}: its columns ({}) differ from those already written ({}). Write one list for each input", file,
                some_of(names), some_of(*column_names_));
  }
  write_rows(list, file, !column_names_);
  column_names_ = std::move(names);
}

std::unique_ptr<ListWriter> open_list(Output& output, const Format& format, const ListOptions& options) {
  if (!format.writes_lists()) throw UsageError("{} cannot hold a list. Use csv, tsv, txt, jsonl or npy", format.title);
  return format.lists->open(output, options);
}

}  // namespace sumac::io
