// Writes lists as NumPy's structured arrays.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>

#include "sumac/io/encoder.hpp"
#include "sumac/io/formats/npy/write.hpp"
#include "sumac/io/sample_loops.hpp"
#include "sumac/io/text.hpp"
#include "sumac/io/widen.hpp"

namespace sumac::io {
namespace {

/// The layout of every row.
struct Fields {
  /// The length of the column `file`, in code points; 0 without one.
  std::size_t file_length = 0;
  std::vector<std::string> names = {};
  std::vector<DType> types = {};

  void take_columns(const List& list) {
    for (const Column& column : list.columns) {
      names.push_back(column.name);
      types.push_back(column.dtype);
    }
  }

  std::string header(i64 rows) const {
    std::vector<std::string> fields;
    if (file_length > 0) fields.push_back(fmt::format("('file', '<U{}')", file_length));
    for (std::size_t c = 0; c < types.size(); ++c)
      fields.push_back(fmt::format("({}, {})", json_text(names[c]), quoted_npy_type(types[c])));
    return npy_header(fmt::format("[{}]", join(fields, ", ")), std::array{rows});
  }
};

/// `values` gives some rows of a column, in its field's type. Threads call it at once.
void write_records(Output& output, const Fields& fields, i64 count, std::u32string file,
                   const std::function<Buffer(std::size_t column, Band rows)>& values) {
  file.resize(fields.file_length);
  const std::size_t name_bytes = file.size() * sizeof(char32_t);
  std::size_t row_bytes = name_bytes;
  for (const DType type : fields.types) row_bytes += size_of(type);
  const auto encode = [&](Band rows, std::string& bytes) {
    bytes.resize(rows.count * row_bytes);
    for (i64 row = 0; name_bytes > 0 && row < rows.count; ++row)
      std::memcpy(&bytes[row * row_bytes], file.data(), name_bytes);
    std::byte* field = bytes_of(bytes) + name_bytes;
    for (std::size_t c = 0; c < fields.types.size(); ++c) {
      const std::size_t size = size_of(fields.types[c]);
      copy_samples(values(c, rows).data(), static_cast<i64>(size), field, static_cast<i64>(row_bytes), rows.count,
                   size);
      field += size;
    }
  };
  encode_in_order(count, items_in_band(row_bytes), encode, [&](std::string_view bytes) { output.write(bytes); });
}

/// The rows of one list go out as they come, and their number is filled in at the end.
class SingleListWriter : public ListWriter {
 public:
  explicit SingleListWriter(Output& output) : ListWriter(false), output_(output) { output.allow_seeking(); }

  void finish() override { output_.replace_header(header_bytes_, fields_.header(rows_)); }

 private:
  void require_fitting_types(const List& list) const override {
    if (!std::ranges::equal(list.columns, fields_.types, {}, &Column::dtype))
      throw std::logic_error("the parts of a list differ in their types");
  }

  void write_rows(const List& list, std::string_view /*file*/, bool first) override {
    if (first) {
      // The header is padded, so its size seldom depends on the count. Where it does, short lists are the cheap ones to
      // move.
      constexpr i64 kLongList = 10'000'000;
      fields_.take_columns(list);
      output_.write(fields_.header(kLongList));
      header_bytes_ = output_.size();
    }
    if (list.rows == 0) return;
    write_records(output_, fields_, list.rows, {}, [&](std::size_t c, Band rows) {
      const std::size_t size = size_of(fields_.types[c]);
      return list.columns[c].values.slice(rows.first * size, rows.count * size);
    });
    rows_ += list.rows;
  }

  Output& output_;
  Fields fields_;
  std::size_t header_bytes_ = 0;
  i64 rows_ = 0;
};

/// The longest file name and the widest types fix the layout of every row, so nothing can be written until the last
/// list is known. Each part waits in a spool: its PartSizes, its file's name, its types, and then its columns.
class BatchListWriter : public ListWriter {
 public:
  explicit BatchListWriter(Output& output) : ListWriter(true), output_(output) {}

  void finish() override {
    output_.write(fields_.header(rows_));
    for (u64 offset = 0; offset < parts_.size();) offset = write_part(offset);
  }

 private:
  struct PartSizes {
    i64 rows;
    std::size_t file_length;
  };

  std::vector<DType> types_with(const List& list) const {
    std::vector<DType> types = fields_.types;
    for (std::size_t c = 0; c < types.size(); ++c) types[c] = common_type(std::array{types[c], list.columns[c].dtype});
    return types;
  }

  void require_fitting_types(const List& list) const override { types_with(list); }

  void write_rows(const List& list, std::string_view file, bool first) override {
    if (first) fields_.take_columns(list);
    fields_.types = types_with(list);
    const std::u32string name = code_points(file);
    fields_.file_length = std::max(fields_.file_length, name.size());
    if (list.rows == 0) return;
    const PartSizes sizes{list.rows, name.size()};
    std::vector<DType> types(list.columns.size());
    std::ranges::transform(list.columns, types.begin(), &Column::dtype);
    parts_.append(&sizes, sizeof sizes);
    parts_.append(name.data(), name.size() * sizeof(char32_t));
    parts_.append(types.data(), types.size() * sizeof(DType));
    for (const Column& column : list.columns) parts_.append(column.values.data(), list.rows * size_of(column.dtype));
    rows_ += list.rows;
  }

  /// Returns the offset of the next part.
  u64 write_part(u64 offset) {
    const auto take = [&](void* bytes, std::size_t size) {
      parts_.read_at(std::exchange(offset, offset + size), bytes, size);
    };
    PartSizes sizes{};
    take(&sizes, sizeof sizes);
    std::u32string name(sizes.file_length, 0);
    take(name.data(), name.size() * sizeof(char32_t));
    std::vector<DType> types(fields_.types.size());
    take(types.data(), types.size() * sizeof(DType));
    std::vector<u64> starts = {offset};
    for (const DType type : types) starts.push_back(starts.back() + sizes.rows * size_of(type));
    write_records(output_, fields_, sizes.rows, name, [&](std::size_t c, Band rows) {
      const Buffer values = Buffer::allocate(rows.count * size_of(types[c]));
      parts_.read_at(starts[c] + rows.first * size_of(types[c]), values.data(), values.size());
      return widen(values, types[c], fields_.types[c], rows.count);
    });
    return starts.back();
  }

  Output& output_;
  Fields fields_{.file_length = 1};
  Spool parts_;
  i64 rows_ = 0;
};

}  // namespace

const ListCodec kNpyList = {[](Output& output, const ListOptions& options) -> std::unique_ptr<ListWriter> {
  if (options.file_column) return std::make_unique<BatchListWriter>(output);
  return std::make_unique<SingleListWriter>(output);
}};

}  // namespace sumac::io
