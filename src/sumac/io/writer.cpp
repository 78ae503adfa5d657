#include "sumac/io/writer.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "sumac/io/codec.hpp"
#include "sumac/io/naming.hpp"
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

}  // namespace

void write_image(Output& output, const Format& format, const Image& image, Compression compression) {
  if (stored_type(format, image.info, {}) != image.info.dtype) {
    throw std::logic_error(fmt::format("{} was handed {}", format.title, name_of(image.info.dtype)));
  }
  format.images->write(output, image, compression);
}

void ListWriter::require_fit(const List& list, std::string_view file) const {
  const std::vector<std::string> names = names_of(list);
  if (column_names_ && names != *column_names_) {
    throw Error("{}: its columns ({}) differ from those already written ({}). Write one list for each input", file,
                some_of(names), some_of(*column_names_));
  }
  if (column_names_) naming(std::string(file), [&] { require_fitting_types(list); });
}

void ListWriter::append(const List& list, std::string_view file) {
  if (!column_names_) require_distinct_columns(list, file_column_);
  require_fit(list, file);
  write_rows(list, file, !column_names_);
  column_names_ = names_of(list);
}

std::unique_ptr<ListWriter> open_list(Output& output, const Format& format, const ListOptions& options) {
  if (!format.writes_lists()) throw UsageError("{} cannot hold a list. Use csv, tsv, txt, jsonl or npy", format.title);
  return format.lists->open(output, options);
}

}  // namespace sumac::io
