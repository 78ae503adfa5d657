// Writes text: grids in CSV, TSV and TXT, and lists in those and in JSON Lines.
#include <fmt/core.h>

#include <algorithm>

#include "sumac/io/encoder.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

Pieces grid_pieces(const ImageInfo& info, Compression /*compression*/) {
  const i64 pixels = std::min(items_in_band(kLongestNumber), info.shape.pixels());
  return {.pixels = pixels, .piece_bytes = pixels * (kLongestNumber + 1)};
}

template <char kSeparator>
class GridEncoder : public Encoder {
 public:
  GridEncoder(Output& output, const ImageInfo& info, Compression /*compression*/)
      : output_(output), width_(info.shape.width) {}

  void encode(Band piece, const Pixels& pixels, std::string& text, std::string& /*scratch*/) const override {
    const SamplePrinter print = sample_printer(pixels.dtype);
    text.resize(piece.count * (kLongestNumber + 1));
    char* end = text.data();
    for (i64 i = 0, x = piece.first % width_; i < piece.count; ++i) {
      end = print(end, pixels.planes[0], i);
      x = x + 1 == width_ ? 0 : x + 1;
      *end++ = x == 0 ? '\n' : kSeparator;
    }
    text.resize(end - text.data());
  }

  void store(Band /*piece*/, std::string_view text) override { output_.write(text); }

 private:
  Output& output_;
  i64 width_;
};

/// How a row is spelt: the text before each of its numbers, and after the last.
struct RowPattern {
  std::vector<std::string> before;
  std::string after;
  /// JSON has no NaN and no infinity.
  bool finite_only = false;
};

void write_text_rows(Output& output, const List& list, const RowPattern& pattern) {
  if (list.rows == 0) return;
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

const WriteCodec kCsvWriter = {.pieces = grid_pieces, .open = open_encoder<GridEncoder<','>>, .channel_counts = {1}};
const WriteCodec kTsvWriter = {.pieces = grid_pieces, .open = open_encoder<GridEncoder<'\t'>>, .channel_counts = {1}};
const WriteCodec kTxtWriter = {.pieces = grid_pieces, .open = open_encoder<GridEncoder<' '>>, .channel_counts = {1}};

const ListCodec kCsvList = {open_separated<','>};
const ListCodec kTsvList = {open_separated<'\t'>};
const ListCodec kTxtList = {open_separated<' '>};
const ListCodec kJsonLines = {[](Output& output, const ListOptions& options) -> std::unique_ptr<ListWriter> {
  return std::make_unique<JsonLinesWriter>(output, options);
}};

}  // namespace sumac::io
