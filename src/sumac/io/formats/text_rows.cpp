// Text: grids in CSV, TSV and TXT, and lists in those and in JSON Lines.
#include <algorithm>
#include <cmath>

#include "sumac/io/codec.hpp"
#include "sumac/io/number_table.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

/// Data frames save an empty corner above a column of row numbers.
bool has_row_labels(const NumberTable& table) {
  const bool under_header = std::ssize(table.header) == table.columns && table.header.front().empty();
  const i64 first = under_header ? 0 : 1;
  if (table.columns < 2 || table.rows() < first + 2 || !(under_header || std::isnan(table.values.front())))
    return false;
  const f64 start = table.values[first * table.columns];
  for (i64 row = first; row < table.rows(); ++row) {
    if (table.values[row * table.columns] != start + static_cast<f64>(row - first)) return false;
  }
  return start == 0 || start == 1;
}

Decoder open_grid(const Source& source, const ReadOptions& options) {
  const auto table = std::make_shared<NumberTable>(parse_number_table(source.text(), options.warn));
  if (table->rows() == 0)
    throw Error("it is neither an image of a known format nor a grid: no line holds only numbers");
  if (table->title_lines > 0)
    options.warn(fmt::format("the text above line {} is taken as a title, and left out", table->lines.front()));
  if (has_row_labels(*table))
    options.warn("the first column looks like row numbers, but is read as data. --crop leaves it out");
  Decoder decoder;
  decoder.info = checked_info({table->columns, table->rows()}, 1, DType::F64, numbered_channel_names);
  decoder.decode = [table](const ChannelList&) {
    return std::vector{Buffer({table, table->values.data()}, table->values.size() * sizeof(f64))};
  };
  return decoder;
}

template <char kSeparator>
void write_grid(Output& output, const Image& image, Compression /*compression*/) {
  const SamplePrinter print = sample_printer(image.info.dtype);
  const i64 width = image.info.shape.width;
  const auto encode = [&](Band run, std::string& text) {
    text.resize(run.count * (kLongestNumber + 1));
    char* end = text.data();
    for (i64 i = run.first, x = i % width; i < run.end(); ++i) {
      end = print(end, image.planes[0].data(), i);
      x = x + 1 == width ? 0 : x + 1;
      *end++ = x == 0 ? '\n' : kSeparator;
    }
    text.resize(end - text.data());
  };
  encode_in_order(image.info.shape.pixels(), items_in_band(kLongestNumber), encode,
                  [&](std::string_view text) { output.write(text); });
}

/// How a row is spelt: the text before each of its numbers, and after the last.
struct RowPattern {
  std::vector<std::string> before;
  std::string after;
  /// JSON has no NaN and no infinity.
  bool finite_only = false;
};

void write_text_rows(Output& output, const List& list, const RowPattern& pattern) {
  std::vector<SamplePrinter> printers;
  std::size_t longest_row = pattern.after.size();
  for (std::size_t c = 0; c < list.columns.size(); ++c) {
    printers.push_back(sample_printer(list.columns[c].dtype));
    longest_row += pattern.before[c].size() + kLongestNumber;
  }
  const auto encode = [&](Band rows, std::string& text) {
    text.resize(rows.count * longest_row);
    char* end = text.data();
    for (i64 row = rows.first; row < rows.end(); ++row) {
      for (std::size_t c = 0; c < printers.size(); ++c) {
        char* number = std::ranges::copy(pattern.before[c], end).out;
        end = printers[c](number, list.columns[c].values.data(), row);
        if (pattern.finite_only && end[-1] > '9') end = std::copy_n("null", 4, number);
      }
      end = std::ranges::copy(pattern.after, end).out;
    }
    text.resize(end - text.data());
  };
  encode_in_order(list.rows, items_in_band(longest_row), encode, [&](std::string_view text) { output.write(text); });
}

class SeparatedWriter : public ListWriter {
 public:
  SeparatedWriter(Output& output, const ListOptions& options, char separator)
      : ListWriter(options.file_column), output_(output), header_(options.header), separator_(1, separator) {}

 private:
  /// Quoted where it must be, or where it could start a comment.
  std::string cell(std::string_view name) const {
    std::string text = with_formula_guard(name);
    if (!text.starts_with('#') && text.find_first_of(separator_ + ",;\t\"\r\n") == std::string::npos) return text;
    std::string quoted = "\"";
    for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
    return quoted + '"';
  }

  void write_rows(const List& list, std::string_view file, bool first) override {
    if (first && header_) {
      std::vector<std::string> names(has_file_column() ? 1 : 0, "file");
      for (const Column& column : list.columns) names.push_back(cell(column.name));
      output_.write(join(names, separator_) + '\n');
    }
    RowPattern pattern{std::vector(list.columns.size(), separator_), "\n"};
    pattern.before.at(0) = has_file_column() ? cell(file) + separator_ : "";
    write_text_rows(output_, list, pattern);
  }

  Output& output_;
  bool header_;
  std::string separator_;
};

class JsonLinesWriter : public ListWriter {
 public:
  JsonLinesWriter(Output& output, const ListOptions& options) : ListWriter(options.file_column), output_(output) {}

 private:
  void write_rows(const List& list, std::string_view file, bool /*first*/) override {
    RowPattern pattern{{}, "}\n", true};
    const std::string opening = has_file_column() ? fmt::format("{{\"file\":{},", json_text(file)) : "{";
    for (const Column& column : list.columns) {
      pattern.before.push_back(fmt::format("{}{}:", pattern.before.empty() ? opening : ",", json_text(column.name)));
    }
    write_text_rows(output_, list, pattern);
  }

  Output& output_;
};

template <char kSeparator>
std::unique_ptr<ListWriter> open_separated(Output& output, const ListOptions& options) {
  return std::make_unique<SeparatedWriter>(output, options, kSeparator);
}

}  // namespace

const ImageCodec kCsvGrid = {.open = open_grid, .write = write_grid<','>, .channel_counts = {1}};
const ImageCodec kTsvGrid = {.open = open_grid, .write = write_grid<'\t'>, .channel_counts = {1}};
const ImageCodec kTxtGrid = {.open = open_grid, .write = write_grid<' '>, .channel_counts = {1}};

const ListCodec kCsvList = {open_separated<','>};
const ListCodec kTsvList = {open_separated<'\t'>};
const ListCodec kTxtList = {open_separated<' '>};
const ListCodec kJsonLines = {[](Output& output, const ListOptions& options) -> std::unique_ptr<ListWriter> {
  return std::make_unique<JsonLinesWriter>(output, options);
}};

}  // namespace sumac::io
