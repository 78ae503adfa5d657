#include "sumac/io/number_table.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "sumac/io/number_text.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

constexpr auto kNowhere = std::string_view::npos;
/// As a separator, it stands for any run of spaces and tabs.
constexpr char kSpaces = ' ';

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }

struct Line {
  std::string_view text;
  i64 number = 0;
};

/// Steps through lines that end in LF, CRLF or CR.
class Lines {
 public:
  explicit Lines(std::string_view text) : rest_(text) {}

  std::optional<Line> next() {
    if (rest_.empty()) return std::nullopt;
    const auto end = std::ranges::find_if(rest_, [](char letter) { return letter == '\n' || letter == '\r'; });
    const Line line{{rest_.begin(), end}, ++number_};
    rest_.remove_prefix(line.text.size());
    rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, rest_.size()));
    return line;
  }

 private:
  std::string_view rest_;
  i64 number_ = 0;
};

/// A spreadsheet's errors, such as #N/A and #DIV/0!, are cells and not comments.
bool is_comment(std::string_view line) {
  line = trim(line);
  if (!line.starts_with('#')) return false;
  const std::string_view word = line.substr(0, line.find_first_of(",;| \t"));
  return word != "#N/A" && !word.ends_with('!') && !word.ends_with('?');
}

bool means_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 5> kWords = {"", "na", "n/a", "#n/a", "null"};
  return std::ranges::count(kWords, lower_case(cell)) > 0;
}

/// The cells of a line, without their quotes and surrounding blanks.
void split_cells(std::string_view line, char separator, std::vector<std::string_view>& cells) {
  cells.clear();
  if (separator == kSpaces) line = trim(line);
  bool quoted = false;
  for (std::size_t start = 0, i = 0; i <= line.size(); ++i) {
    if (i < line.size() && line[i] == '"') quoted = !quoted;
    if (i < line.size() && (quoted || !(separator == kSpaces ? is_blank(line[i]) : line[i] == separator))) continue;
    std::string_view cell = line.substr(start, i - start);
    if (separator != kSpaces || !cell.empty()) {
      const bool bare = !cell.empty() && is_digit(cell.back()) && cell.front() > '"';
      cells.push_back(bare ? cell : trim(cell, " \t\""));
    }
    start = i + 1;
  }
}

constexpr std::string_view kPunctuation = " \t,;|\"";

bool is_number(std::string_view word) { return parse_number(word).has_value(); }

/// Whether a line holds numbers and nothing else, whatever separates them.
bool is_data(std::string_view line) {
  const std::vector<std::string_view> found = words(line, kPunctuation);
  return !found.empty() &&
         std::ranges::all_of(found, [](std::string_view word) { return is_number(word) || means_missing(word); });
}

bool starts_rows(std::string_view line, i64 least_numbers) {
  return is_data(line) ||
         (least_numbers > 0 && std::ranges::count_if(words(line, kPunctuation), is_number) >= least_numbers);
}

/// A comma separates cells, unless something else does and every comma could be a decimal one.
char find_separator(std::string_view line) {
  std::string outside_quotes;
  bool quoted = false;
  for (const char letter : line) {
    if (letter == '"') quoted = !quoted;
    outside_quotes += quoted || letter == '"' ? 'q' : letter;
  }
  const std::string_view text = outside_quotes;
  for (const char separator : {';', '|'}) {
    if (text.find(separator) != kNowhere) return separator;
  }
  for (std::size_t i = text.find(','); i != kNowhere; i = text.find(',', i + 1)) {
    if (i == 0 || i + 1 == text.size() || !is_digit(text[i - 1]) || !is_digit(text[i + 1])) return ',';
  }
  const std::size_t first_gap = trim(text).find_first_of(" \t");
  if (first_gap == kNowhere) return text.find('\t') != kNowhere && std::ranges::count(text, ',') <= 1 ? '\t' : ',';
  return trim(text).find('\t') != kNowhere ? '\t' : kSpaces;
}

/// A label may hold any punctuation, so the header's separator counts wherever it cuts the row into as many cells.
char separator_under(std::string_view header, std::string_view row, i64 least_cells) {
  const char separator = find_separator(header);
  std::vector<std::string_view> names;
  std::vector<std::string_view> cells;
  split_cells(header, separator, names);
  split_cells(row, separator, cells);
  return separator != kSpaces && names.size() == cells.size() && std::ssize(cells) >= least_cells ? separator
                                                                                                  : find_separator(row);
}

/// Whether the mark in "1,234" or "12.500" could as well separate thousands.
bool could_be_thousands(std::string_view cell, char mark) {
  cell = trim(cell, "+-");
  const std::size_t at = cell.find(mark);
  return at >= 1 && at <= 3 && cell.size() == at + 4 && cell.front() != '0' &&
         std::ranges::all_of(cell.substr(at + 1), is_digit);
}

/// Parses cells with either decimal mark, and remembers the evidence for what the marks mean.
class CellParser {
 public:
  explicit CellParser(bool takes_labels) : takes_labels_(takes_labels) {}

  f64 parse(std::string_view cell, i64 line, std::size_t column) {
    if (const std::optional<f64> number = parse_number(cell)) {
      if (!point_.is_decimal) point_.note(cell, '.', line);
      return *number;
    }
    if (means_missing(cell)) return NAN;
    std::string respelt(cell);
    std::ranges::replace(respelt, ',', '.');
    const std::optional<f64> number = parse_number(respelt);
    if (!number && takes_labels_) return NAN;
    if (!number) {
      throw Error("line {}, column {}: {} is not a number. Save plain numbers, without units or thousands separators",
                  line, column + 1, excerpt(cell));
    }
    if (!comma_.is_decimal) comma_.note(cell, ',', line);
    return *number;
  }

  /// Semicolons are what spreadsheets write where the comma is the decimal mark.
  void require_one_reading(char separator, const Warn& warn) const {
    if (comma_.line > 0 && point_.line > 0) {
      throw Error(
          "line {} has {} and line {} has {}, so the decimal mark is unclear. Save it without thousands separators",
          comma_.line, excerpt(comma_.cell), point_.line, excerpt(point_.cell));
    }
    if (comma_.line > 0 && !comma_.is_decimal && separator != ';') {
      throw Error(
          "line {}: the comma in {} may mark decimals or thousands. Save it with decimal points, and without "
          "thousands separators",
          comma_.line, excerpt(comma_.cell));
    }
    const Mark& doubtful = comma_.line > 0 ? comma_ : point_;
    if (doubtful.line > 0 && !doubtful.is_decimal && separator == ';') {
      warn(fmt::format("line {}: reading {} as a decimal fraction, not as thousands", doubtful.line,
                       excerpt(doubtful.cell)));
    }
  }

 private:
  struct Mark {
    /// Where it first appears.
    i64 line = 0;
    std::string_view cell;
    bool is_decimal = false;

    void note(std::string_view text, char mark, i64 at) {
      if (text.find(mark) == kNowhere) return;
      if (line == 0) *this = {at, text};
      is_decimal = !could_be_thousands(text, mark);
    }
  };

  bool takes_labels_;
  Mark comma_;
  Mark point_;
};

bool are_empty(std::span<const std::string_view> cells) { return std::ranges::all_of(cells, &std::string_view::empty); }

/// A row of data with a slip in it must not pass for a title.
void require_title(const Line& line, const std::vector<std::string_view>& cells, i64 columns) {
  const auto is_numeric = [](std::string_view cell) { return is_data(cell) && !means_missing(cell); };
  const i64 numbers = std::ranges::count_if(cells, is_numeric);
  const auto slip = std::ranges::find_if(cells, [](std::string_view cell) { return !cell.empty() && !is_data(cell); });
  if (std::ssize(cells) != columns || 2 * numbers < columns || slip == cells.end()) return;
  throw Error("line {}, column {}: {} is not a number. If the line is a title, start it with #", line.number,
              slip - cells.begin() + 1, excerpt(*slip));
}

/// Many instruments end every row with a separator. A column with a name is meant, though.
void drop_empty_columns(TableOutline& table, i64 used, const Warn& warn) {
  const bool is_named = std::ssize(table.header) == table.columns && !table.header.back().empty();
  if (used == table.columns || is_named) return;
  warn(fmt::format("line {}: every row ends in a separator, and the empty cells after column {} are left out",
                   table.first_line, used));
  table.columns = used;
}

void require_utf8(std::string_view text) {
  if (text.find('\0') != kNowhere) throw Error("it is not UTF-8 text, but UTF-16 or binary. Save it as CSV in UTF-8");
}

void read_rows(Lines lines, i64 first_line, char separator, CellParser parser, TableOutline& table, const Warn& warn,
               const std::function<void(const NumberRow&)>& take) {
  std::vector<f64> values;
  std::vector<std::string_view> cells;
  i64 used_columns = 0;
  i64 first_empty_row = 0;
  i64 last_blank = 0;
  while (const std::optional<Line> line = lines.next()) {
    require_utf8(line->text);
    if (line->number < first_line || is_comment(line->text)) continue;
    split_cells(line->text, separator, cells);
    if (are_empty(cells)) {
      // It may be a row of missing values, if it has a row's worth of cells.
      if (last_blank == 0 && std::ssize(cells) == table.columns) last_blank = line->number;
      continue;
    }
    first_empty_row = last_blank;
    values.clear();
    for (std::size_t column = 0; column < cells.size(); ++column) {
      values.push_back(parser.parse(cells[column], line->number, column));
      if (!cells[column].empty()) used_columns = std::max(used_columns, static_cast<i64>(column) + 1);
    }
    if (table.first_line == 0) {
      table.first_line = line->number;
      table.columns = std::ssize(cells);
    }
    if (std::ssize(cells) != table.columns) {
      throw Error("line {} has {} cells, but line {} has {}. Make the rows equally long, and start titles with #",
                  line->number, cells.size(), table.first_line, table.columns);
    }
    take({line->number, cells.front(), values});
  }
  parser.require_one_reading(separator, warn);
  if (table.columns > 1) first_empty_row = last_blank;
  if (first_empty_row > 0)
    warn(fmt::format("line {}: empty rows are left out. Write nan for a row of missing values", first_empty_row));
  drop_empty_columns(table, used_columns, warn);
}

}  // namespace

TableOutline scan_number_table(std::string_view text, const Warn& warn, i64 least_numbers,
                               const std::function<void(const NumberRow&)>& take) {
  constexpr std::size_t kGlance = 1 << 16;
  require_utf8(text.substr(0, kGlance));
  text = without_byte_order_mark(text);
  Lines lines(text);
  std::vector<Line> above;
  std::optional<Line> first_row;
  std::string_view comment;
  while ((first_row = lines.next()) && (is_comment(first_row->text) || !starts_rows(first_row->text, least_numbers))) {
    if (is_comment(first_row->text))
      comment = trim(first_row->text, "# \t");
    else if (!trim(first_row->text).empty())
      above.push_back(*first_row);
  }
  // Without numbers, the last line shows what is wrong, or else is the header of an empty list.
  const std::string_view model = first_row ? first_row->text : above.empty() ? "" : above.back().text;
  const char separator = least_numbers > 0 && !above.empty() ? separator_under(above.back().text, model, least_numbers)
                                                             : find_separator(model);
  std::vector<std::string_view> cells;
  split_cells(model, separator, cells);
  const i64 columns = std::ssize(cells);

  TableOutline table;
  split_cells(comment, find_separator(comment), cells);
  table.comment.assign(cells.begin(), cells.end());
  for (const Line& line : above) {
    split_cells(line.text, separator, cells);
    if (are_empty(cells)) {
      if (std::ssize(cells) == columns && table.title_lines == 0) {
        warn(fmt::format("line {}: an empty row is left out. Write nan for a row of missing values", line.number));
      }
      continue;
    }
    require_title(line, cells, columns);
    table.header.assign(cells.begin(), cells.end());
    ++table.title_lines;
  }
  if (first_row) read_rows(Lines(text), first_row->number, separator, CellParser(least_numbers > 0), table, warn, take);
  return table;
}

NumberTable parse_number_table(std::string_view text, const Warn& warn, i64 least_numbers) {
  NumberTable table;
  i64 cells = 0;
  static_cast<TableOutline&>(table) = scan_number_table(text, warn, least_numbers, [&](const NumberRow& row) {
    table.values.insert(table.values.end(), row.values.begin(), row.values.end());
    table.lines.push_back(row.line);
    if (least_numbers > 0) table.labels.push_back(row.first_cell);
    cells = std::ssize(row.values);
  });
  for (i64 row = 1; row < table.rows() && table.columns < cells; ++row)
    std::copy_n(table.values.begin() + row * cells, table.columns, table.values.begin() + row * table.columns);
  table.values.resize(table.rows() * table.columns);
  return table;
}

}  // namespace sumac::io
