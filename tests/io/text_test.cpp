// Numbers, grids, boxes and lists as text.
#include <algorithm>
#include <cmath>
#include <limits>

#include "io/helpers.hpp"
#include "sumac/core/natural_order.hpp"
#include "sumac/io/number_text.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

using namespace std::string_literals;

List list_of(const Numbers& x, const Numbers& values, DType type = DType::F32, const std::string& name = "value") {
  const Shape shape{std::ssize(x)};
  return {shape.width,
          {{"x", DType::I64, image_of(shape, DType::I64, {x}).planes[0]},
           {name, type, image_of(shape, type, {values}).planes[0]}}};
}

std::string written(std::string_view format, const io::ListOptions& options,
                    const std::vector<std::pair<std::string, List>>& lists) {
  return piped([&](io::Output& output) {
    const auto writer = io::open_list(output, io::format_named(format), options);
    for (const auto& [file, list] : lists) writer->append(list, file);
    writer->finish();
  });
}

}  // namespace

TEST_CASE("numbers print as briefly as reads back, and whole ones as integers") {
  CHECK(io::number_text(1e15) == "1000000000000000");
  CHECK(io::number_text(-0.1) == "-0.1");
  CHECK(io::number_text(-f64{NAN}) == "nan");
  CHECK(io::number_text(-f64{INFINITY}) == "-inf");
  const u64 largest = std::numeric_limits<u64>::max();
  CHECK(io::sample_text(&largest, DType::U64, 0) == "18446744073709551615");
  for (const DType type : kAllDTypes) {
    const Image image = random_image({2000}, 1, type);
    const Image back = Image::allocate(image.info);
    for (i64 i = 0; i < 2000; ++i)
      REQUIRE(io::parse_sample(io::sample_text(image.planes[0].data(), type, i), type, back.planes[0].data(), i));
    CHECK(same_samples(image, back));
  }
}

TEST_CASE("a grid reads the same however it was saved") {
  const std::string text =
      GENERATE("1,2.5,-3\n4,5,6e2\n", "1,2.5,-3\n4,5,6e2",
               "\xEF\xBB\xBF"
               "1,2.5,-3\r\n4,5,600\r\n",
               "1,2.5,-3\r4,5,600\r", "1;2,5;-3\n4;5;6E+02\n", "1\t2.5\t-3\n4\t5\t600\n", "1\t2,5\t-3\n4\t5\t600\n",
               "   1   2.5  -3 \n   4   5  +600\n", "1 2,5 -3\n4 5 600\n", "1, 2.5, -3\n4, 5, 600\n",
               "\"1\",\"2.5\",\"-3\"\n\"4\",\"5\",\"600\"\n", "1,\"2,5\",-3\n4,5,600\n", "1|2.5|-3\n4|5|600\n",
               "1,2.5,-3,\n4,5,600,\n", "Scan 7 of the wafer,,\n,,\nleft,middle,right\n1,2.5,-3\n4,5,600\n",
               "sep=;\n1;2.5;-3\n4;5;600\n", "P1 probe\n1,2.5,-3\n4,5,600\n",
               "\n# note\n1,2.5,-3\n\n,,\n# 1,2,3\n4,5,600\n\n,,\n");
  INFO(text);
  const Image grid = decoded(text);
  CHECK(grid.info.dtype == DType::F64);
  CHECK(grid_text(grid) == "1 2.5 -3; 4 5 600");
}

TEST_CASE("empty cells are missing values") {
  CHECK(grid_text(decoded(",2,\n#N/A,NaN,-Inf\n")) == "nan 2 nan; nan nan -inf");
  CHECK(grid_text(decoded("\t2\t3\n4\t\t6\n")) == "nan 2 3; 4 nan 6");
  CHECK(grid_text(decoded("a,b\n1,\n2,\n")) == "1 nan; 2 nan");
  CHECK(grid_text(decoded("nan nan\n1 2\n")) == "nan nan; 1 2");
  CHECK(grid_text(decoded("1,5\n2,5\n")) == "1 5; 2 5");
}

TEST_CASE("an ambiguous grid is refused, with the line and the cause") {
  CHECK_THROWS_WITH(decoded("1,2\n\n3\n"), mentions("sample: line 3 has 1 cells, but line 1 has 2"));
  CHECK_THROWS_WITH(decoded("1,2\n3,4 mm\n"), mentions("line 2, column 2: \"4 mm\" is not a number"));
  CHECK_THROWS_WITH(decoded("1,2O,3\n4,5,6\n"), mentions("line 1, column 2"));
  CHECK_THROWS_WITH(decoded("1,2\n#DIV/0!,4\n"), mentions("line 2, column 1"));
  CHECK_THROWS_WITH(decoded("1,2\n3,\"1,234\"\n"), mentions("line 2: the comma in \"1,234\""));
  CHECK_THROWS_WITH(decoded("1.234;2\n3,5;4\n"), mentions("decimal mark is unclear"));
  CHECK_THROWS_WITH(decoded("a,b\nc,d\n"), mentions("no line holds only numbers"));
  CHECK_THROWS_WITH(io::open_image(io::Source{"a.csv", "a.csv",
                                              source_of("\xFF\xFE"
                                                        "1\0,\0"s)
                                                  .bytes}),
                    mentions("UTF-16"));
}

TEST_CASE("whatever is left out of a grid is reported") {
  CHECK(warnings_of("# note\n1,2\n\n3,4\n\n").empty());
  CHECK_THAT(warnings_of("Title\n1,2\n"), mentions("above line 2"));
  CHECK_THAT(warnings_of("1,2\n,\n3,4\n"), mentions("line 2: empty rows"));
  CHECK_THAT(warnings_of("1\n\n3\n"), mentions("line 2: empty rows"));
  CHECK_THAT(warnings_of("1,2,\n3,4,\n"), mentions("after column 2"));
  CHECK_THAT(warnings_of("1.234;7\n"), mentions("not as thousands"));
  CHECK_THAT(warnings_of(",a,b\n0,5,6\n1,7,8\n"), mentions("row numbers"));
}

TEST_CASE("boxes come from options and from files") {
  const io::Box flat{{1, 2, 0}, {3, 4, 1}, false};
  CHECK(io::parse_box("1, 2,3,4", "--crop") == flat);
  CHECK(io::parse_box("1,2,3,4,5,6", "--crop") == io::Box{{1, 2, 3}, {4, 5, 6}, true});
  for (const char* wrong : {"1,2,3", "1,2,0,4", "-1,2,3,4", "1,2,3.5,4", "1,2,,4", "0,0,1e30,1"})
    CHECK_THROWS_AS(io::parse_box(wrong, "--crop"), UsageError);
  for (const char* text : {"1 2 3 4", "x;y;w;h\r\n1;2;3;4\r\n;;;\r\n", "Boxes\nHeight,Width,id,X,Y\n4,3.0,9,1,2\n",
                           "name,x,y,w,h\nleft eye,1,2,3,4\n", "name,x,y,w,h\nwell A;1|2,1,2,3,4\n",
                           "name\tx\ty\tw\th\na, b\t1\t2\t3\t4\n", "top,left,height,width\n2,1,4,3\n",
                           "X,Y,BX,BY,Width (px),Height (px)\n2.5,4,1,2,3,4\n", "Boxes,,,\n1,2,3,4\n",
                           "# top left height width\n2 1 4 3\n", "# boxes of the day\n1 2 3 4\n"}) {
    CHECK(io::read_boxes(source_of(text)) == std::vector{flat});
  }
  CHECK(io::read_boxes(source_of("x,y,w,h\n")).empty());
  CHECK_THROWS_WITH(io::read_boxes(source_of("1,2,3,4\n\n1,2,,4\n")), mentions("sample: line 3"));
  for (const std::string header :
       {"x0,y0,x1,y1", "bbox-0,bbox-1,bbox-2,bbox-3", "cx,cy,w,h", "px,px,px,px", "left,top,right,bottom"}) {
    CHECK_THROWS_WITH(io::read_boxes(source_of(header + "\n1,2,3,4\n")),
                      mentions("sample: its header (" + header.substr(0, 2)) && mentions("a corner and a size"));
  }
}

TEST_CASE("labels of rows and columns are left out of a grid") {
  for (const char* text : {",0,1,2\n0,21.5,22,23\n1,24,25,26\n", "\"\";1;2;3;\r\n1;21,5;22;23;\r\n2;24;25;26;\r\n"}) {
    CHECK(grid_text(decoded(text)) == "21.5 22 23; 24 25 26");
    CHECK_THAT(warnings_of(text), mentions("labels"));
    CHECK(decoded(text, {.raw = true}).info.shape == Shape{4, 3});
  }
  for (const char* text : {"nan,0,1\n0,5,5\n1,5,5\n", ",0,2\n0,5,5\n1,5,5\n", ",0,1\n0,5,5\n2,5,5\n"})
    CHECK(decoded(text).info.shape == Shape{3, 3});
}

TEST_CASE("lists are written as text") {
  const List list = list_of({0, 7}, {0.1, NAN});
  CHECK(written("csv", {}, {{"", list}}) == "x,value\n0,0.1\n7,nan\n");
  CHECK(written("tsv", {.header = false}, {{"", list}}) == "0\t0.1\n7\tnan\n");
  CHECK(written("csv", {}, {{"", list_of({}, {})}}) == "x,value\n");
  CHECK(written("jsonl", {}, {{"", list}}) == "{\"x\":0,\"value\":0.1}\n{\"x\":7,\"value\":null}\n");
  Numbers many(20000);
  for (std::size_t i = 0; i < many.size(); ++i) many[i] = static_cast<f64>(i);
  CHECK((samples_of(decoded(written("csv", {}, {{"", list_of(many, many)}}),
                            {.crop = io::Box{{1, 0, 0}, {1, 20000}}})) == many));
}

TEST_CASE("the lists of a batch are combined, and names stay text") {
  const std::vector<std::pair<std::string, List>> lists = {{"=a,\"b\"", list_of({1}, {2}, DType::U8, "-v")},
                                                           {"\xC3\xA9\xFF", list_of({3}, {-4}, DType::I8, "-v")}};
  CHECK(written("csv", {.file_column = true}, lists) == "file,x,'-v\n\"'=a,\"\"b\"\"\",1,2\n\xC3\xA9\xFF,3,-4\n");
  CHECK(written("jsonl", {.file_column = true}, lists)
            .starts_with("{\"file\":\"=a,\\\"b\\\"\",\"x\":1,\"-v\":2}\n{\"file\":\"\xC3\xA9\xEF\xBF\xBD\","));
  const std::string array = written("npy", {.file_column = true}, lists);
  CHECK_THAT(array,
             mentions("[('file', '<U6'), (\"x\", '<i8'), (\"-v\", '<i2')], 'fortran_order': False, 'shape': (2,)"));
  CHECK(array.ends_with(raw_bytes<u32>({'=', 'a', ',', '"', 'b', '"'}) + raw_bytes<i64>({1}) + raw_bytes<i16>({2}) +
                        raw_bytes<u32>({0xe9, 0xfffd, 0, 0, 0, 0}) + raw_bytes<i64>({3}) + raw_bytes<i16>({-4})));
  CHECK_THROWS_WITH(written("csv", {}, {lists[0], {"b.png", list_of({1}, {2})}}),
                    mentions("b.png: its columns (x, value) differ"));
}

TEST_CASE("names sort as people count") {
  const Names sorted = {"", "a", "a01", "a1", "a1b", "a2", "a10", "a99999999999999999999999", "b"};
  Names names(sorted.rbegin(), sorted.rend());
  std::ranges::sort(names, natural_less);
  CHECK(names == sorted);
}

}  // namespace sumac::test
