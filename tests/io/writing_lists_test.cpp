// A list gives the same bytes however it is cut into parts, in bounded memory.
#include <algorithm>
#include <cstring>
#include <random>

#include "io/writing_helpers.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

List random_list(i64 rows, DType type, const std::string& name = "value") {
  return {rows,
          {{"x", DType::I64, random_image({rows}, 1, DType::I64).planes[0]},
           {name, type, random_image({rows}, 1, type).planes[0]}}};
}

/// Hands over a copy, and spoils it afterwards. An empty one has no memory.
void append_part(io::ListWriter& writer, List list, Band rows, std::string_view file) {
  list.rows = rows.count;
  for (Column& column : list.columns) {
    const std::size_t size = size_of(column.dtype);
    const Buffer all = std::exchange(column.values, rows.count == 0 ? Buffer() : Buffer::allocate(rows.count * size));
    std::copy_n(all.data() + rows.first * size, rows.count * size, column.values.data());
  }
  writer.append(list, file);
  for (const Column& column : list.columns) std::fill_n(column.values.data(), column.values.size(), std::byte{0xa5});
}

}  // namespace

TEST_CASE("parts of a list give the bytes of the whole") {
  const std::string format = GENERATE("csv", "tsv", "txt", "jsonl", "npy");
  const bool batch = GENERATE(false, true);
  CAPTURE(format, batch);
  std::vector<std::pair<std::string, List>> lists = {{"a", random_list(format == "npy" ? 150'000 : 9000, DType::U8)}};
  if (batch) lists.insert(lists.end(), {{"longer", random_list(7, DType::F32)}, {"b", random_list(300, DType::I16)}});
  std::mt19937 random(1);
  const auto in_parts = [&](bool whole) {
    return [&, whole](io::Output& output) {
      const auto writer = io::open_list(output, io::format_named(format), {.file_column = batch});
      for (const auto& [file, list] : lists) {
        if (!whole) append_part(*writer, list, {}, file);
        for (Band rows; rows.end() < list.rows;) {
          const i64 count = whole ? list.rows : static_cast<i64>(random() % (1U << random() % 16));
          rows = {rows.end(), std::min(count, list.rows - rows.end())};
          append_part(*writer, list, rows, file);
        }
      }
      writer->finish();
    };
  };
  const std::string expected = filed(in_parts(true));
  CHECK((filed(in_parts(false)) == expected));
  CHECK((piped(in_parts(false)) == expected));
}

TEST_CASE("an NPY list has its count, at every length of its header") {
  for (std::size_t letters = 1; letters <= 64; ++letters) {
    const std::string name(letters, 'v');
    const List list = random_list(2, DType::U8, name);
    const std::string bytes = filed([&](io::Output& output) {
      const auto writer = io::open_list(output, io::format_named("npy"));
      for (const i64 row : {0, 1}) append_part(*writer, list, {row, 1}, {});
      writer->finish();
    });
    const std::string header =
        "{'descr': [(\"x\", '<i8'), (\"" + name + "\", '|u1')], 'fortran_order': False, 'shape': (2,), }";
    const std::size_t start = round_up(10 + std::ssize(header) + 1, 64);
    const char* x = list.columns[0].values.as<char>();
    const char* value = list.columns[1].values.as<char>();
    CHECK(bytes.substr(10, header.size()) == header);
    CHECK(bytes.substr(start - 1) == '\n' + std::string(x, 8) + value[0] + std::string(x + 8, 8) + value[1]);
  }
}

TEST_CASE("a list's writer does not grow with the rows") {
  const std::string format = GENERATE("csv", "npy");
  const bool batch = GENERATE(false, true);
  const List list = random_list(100, DType::U8);
  io::Output output("/dev/null");
  const auto writer = io::open_list(output, io::format_named(format), {.file_column = batch});
  const i64 before = heap_bytes();
  for (int part = 0; part < 5000; ++part) writer->append(list, "a");
  CHECK(heap_bytes() - before < 100'000);
  writer->finish();
}

}  // namespace sumac::test
