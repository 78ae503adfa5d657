#include "sumac/io/writer.hpp"

#include <algorithm>
#include <stdexcept>

#include "sumac/io/codec.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

std::vector<std::string> names_of(const List& list) {
  std::vector<std::string> names(list.columns.size());
  std::ranges::transform(list.columns, names.begin(), &Column::name);
  return names;
}

}  // namespace

void write_image(Output& output, const Format& format, const Image& image, Compression compression) {
  if (stored_type(format, image.info, {}) != image.info.dtype) {
    throw std::logic_error(fmt::format("{} was handed {}", format.title, name_of(image.info.dtype)));
  }
  format.images->write(output, image, compression);
}

void ListWriter::require_same_columns(const List& list, std::string_view file) const {
  const std::vector<std::string> names = names_of(list);
  if (column_names_ && names != *column_names_) {
    throw Error("{}: its columns ({}) differ from those already written ({}). Write one list for each input", file,
                some_of(names), some_of(*column_names_));
  }
}

void ListWriter::append(const List& list, std::string_view file) {
  require_same_columns(list, file);
  write_rows(list, file, !column_names_);
  column_names_ = names_of(list);
}

std::unique_ptr<ListWriter> open_list(Output& output, const Format& format, const ListOptions& options) {
  if (!format.writes_lists()) throw UsageError("{} cannot hold a list. Use csv, tsv, txt, jsonl or npy", format.title);
  return format.lists->open(output, options);
}

}  // namespace sumac::io
