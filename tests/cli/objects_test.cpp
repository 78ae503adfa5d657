// Known answers for labels, ranks and stats, through the real program.
#include <fmt/core.h>

#include <cmath>
#include <map>

#include "cli/shell.hpp"
#include "sumac/io/text.hpp"

namespace sumac::test {
namespace {

using Numbers = std::vector<f64>;

/// Checks columns of a command's CSV, each from top to bottom, to six places.
void check_columns(const Shell& sh, const std::string& command, const std::map<std::string, Numbers>& expected) {
  const std::string csv = sh.ok(command);
  INFO(command << '\n' << csv);
  const std::vector<std::string_view> names = io::split(std::string_view(csv).substr(0, csv.find('\n')), ',');
  const Numbers all = numbers_below_header(csv);
  for (const auto& [name, column] : expected) {
    INFO(name);
    const std::size_t place = std::ranges::find(names, name) - names.begin();
    REQUIRE(place < names.size());
    REQUIRE(all.size() == column.size() * names.size());
    for (std::size_t row = 0; row < column.size(); ++row)
      CHECK(std::abs(all[row * names.size() + place] - column[row]) < 1e-6);
  }
}

std::string calc_on(const Shell& sh, const std::string& values, const std::string& arguments, DType type = DType::F64) {
  sh.write_grid("in.npy", values, type);
  return sh.grid("sumac calc " + arguments + " in.npy --no-header");
}

TEST_CASE("objects are numbered in raster order", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  CHECK(calc_on(sh, "0 0 0 1; 1 0 0 0", "'label(a)'") == "0 0 0 1; 2 0 0 0");
  CHECK_THAT(sh.ok("sumac calc 'label(a)' in.npy | sumac info"), mentions("u32"));
  CHECK(calc_on(sh, "1 0 1 0 1; 1 0 0 0 1; 1 1 1 1 1", "'label(a)'") == "1 0 2 0 1; 1 0 0 0 1; 1 1 1 1 1");
  CHECK(calc_on(sh, "1 1 2 2 0 2 nan 2", "'label(a)'") == "1 1 2 2 0 3 0 4");
  CHECK(calc_on(sh, "1 0; 0 1", "'label(a)'") == "1 0; 0 1");
  CHECK(calc_on(sh, "1 0; 0 1", "'label(a, 4)'") == "1 0; 0 2");
  CHECK(calc_on(sh, "5 0 5 0 5", "'label(a)' --periodic x") == "1 0 2 0 1");
  const std::string corners = "1 0 0 0; 0 0 0 0; 0 0 0 1";
  CHECK(calc_on(sh, corners, "'max(label(a))' --periodic xy") == "1");
  CHECK(calc_on(sh, corners, "'max(label(a))' --periodic x") == "2");
  CHECK(calc_on(sh, corners, "'max(label(a))' --periodic xy --connectivity 4") == "2");
  CHECK(calc_on(sh, "0 1 0; 1 0 1; 0 1 0", "'fillholes(a > 0)'") == "0 1 0; 1 1 1; 0 1 0");
  CHECK(calc_on(sh, "1 0 1; 1 0 1; 1 1 1", "'fillholes(a > 0)'") == "1 0 1; 1 0 1; 1 1 1");
  sh.refuses("sumac calc 'label(a, 5)' in.npy", 2, {"connectivity", "4, 8"});
  sh.refuses("sumac calc 'fillholes(a)' in.npy --periodic x", 2, {"--periodic"});
}

TEST_CASE("labels are refused where the output cannot hold them", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  const std::string dots = "sumac calc 'label(x%2 == 0 && y%2 == 0)' --size ";
  sh.ok(dots + "601x601 -o all.tif; " + dots + "601x601 --dtype u16 -o clipped.png; " + dots + "41x41 -o few.png");
  CHECK(sh.read_image("all.tif").last_pixel() == Numbers{90601});
  CHECK(sh.read_image("clipped.png").last_pixel() == Numbers{65535});
  CHECK(sh.read_image("few.png").last_pixel() == Numbers{441});
  sh.refuses(dots + "601x601 -o out.png", 1, {"labels", "u16", "tif"});
  sh.refuses("sumac calc 'k = label(a); x > 1 ? boxmax(shift(k, 1, 0), 1) : 0' all.tif -o out.png", 1,
             {"all.tif", "labels"});
  sh.refuses(dots + "9x9 -o out.jpg", 2, {"labels"});
}

TEST_CASE("known figures of keys, and ranks", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  sh.write_grid("a.npy", "1 2 6 10 nan 20");
  sh.write_grid("b.npy", "0 0 0 7 7 7");
  sh.ok(
      "sumac calc '[keycount(b), keysum(a,b), keymean(a,b), keystd(a,b), keymin(a,b), keymax(a,b), keymedian(a,b)]' "
      "a.npy b.npy -o all.nrrd");
  CHECK(relative_distance(sh.read_image("all.nrrd").pixel(0), {3, 9, 3, 2.160247, 1, 6, 2}) < 1e-7);
  CHECK(sh.read_image("all.nrrd").pixel(4) == Numbers{3, 30, 15, 5, 10, 20, 15});

  CHECK(calc_on(sh, "1 2 nan 4 10", "'[median(a), percentile(a, 25), percentile(a, 90)]'", DType::F32) == "3 1.75 8.2");
  CHECK(calc_on(sh, "1 2 inf", "'[median(a), percentile(a, 50), percentile(a, 100)]'") == "2 2 inf");
  CHECK(calc_on(sh, "-128 127", "'median(a)'", DType::I8) == "-0.5");
  CHECK(calc_on(sh, "0 0 0 1 2 3 4 4", "'otsu(a)'", DType::U8) == "1");
  CHECK(calc_on(sh, "0 0 2e-5 nan 2.1e-5", "'a > otsu(a)'", DType::F32) == "0 0 1 0 1");
  CHECK(calc_on(sh, "0 0 2e-5 nan 2.1e-5", "'otsu(a)'", DType::F32) ==
        calc_on(sh, "0 0 2e-5 inf 2.1e-5", "'otsu(a)'", DType::F32));
  for (const DType type : {DType::U8, DType::F32}) CHECK(calc_on(sh, "7 7 7 7", "'a > otsu(a)'", type) == "0 0 0 0");
  sh.write_grid("line.npy", "1 2 6", DType::F32);
  CHECK(sh.rows("for op in mean std median p25; do sumac scan --last --op $op line.npy --format csv; done") ==
        "3; 2.1602468; 2; 1.5");
  sh.refuses("sumac scan --op median line.npy", 2, {"--last"});
  sh.refuses("sumac scan --last --op p101 line.npy", 2, {"0 to 100"});
  sh.refuses("sumac calc 'percentile(a, -1)' line.npy", 2, {"0 to 100"});
}

TEST_CASE("known rows of stats", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  sh.write_grid("a.npy", "1 2 9; 6 4 nan");
  sh.write_grid("b.npy", "5 5 0; 5 8 8");
  CHECK(
      sh.ok("sumac stats --by b a.npy b.npy")
          .starts_with("key,n,x,y,box_x,box_y,box_w,box_h,valid,sum,mean,std,min,max\n0,1,2,0,2,0,1,1,1,9,9,0,9,9\n"));
  check_columns(sh, "sumac stats --objects b a.npy b.npy --with median,p25",
                {{"key", {5, 8}},
                 {"n", {3, 2}},
                 {"x", {0.333333, 1.5}},
                 {"y", {0.333333, 1}},
                 {"box_x", {0, 1}},
                 {"box_h", {2, 1}},
                 {"valid", {3, 1}},
                 {"sum", {9, 4}},
                 {"std", {2.160247, 0}},
                 {"min", {1, 4}},
                 {"max", {6, 4}},
                 {"median", {2, 4}},
                 {"p25", {1.5, 4}}});
  check_columns(sh, "sumac stats --objects b --having 'n >= 3' a.npy b.npy", {{"key", {5}}});
  check_columns(sh, "sumac stats --by b --with p99.9 --having 'x > 1 && p99_9 < k && box_w < width' -D k=5 a.npy b.npy",
                {{"key", {8}}});
  check_columns(sh, "sumac stats --by b --by row=y a.npy b.npy",
                {{"key", {0, 5, 5, 8}}, {"row", {0, 0, 1, 1}}, {"n", {1, 2, 1, 2}}});
  check_columns(sh, "sumac stats --by 'b==5' --by y --by x a.npy b.npy",
                {{"key", {0, 0, 0, 1, 1, 1}}, {"key3", {2, 1, 2, 0, 1, 0}}});
  CHECK(sh.ok("sumac stats --where 'a > 1' a.npy").starts_with("n,x,y,"));
  check_columns(sh, "sumac stats --where 'a > 1' --with median a.npy", {{"n", {4}}, {"sum", {21}}, {"median", {5}}});
  CHECK(sh.ok("sumac stats --where 'a > 99' a.npy --no-header") == "0,nan,nan,0,0,0,0,0,0,nan,nan,nan,nan\n");

  sh.write_grid("far.npy", "4000000000000 -3 4000000000000", DType::I64);
  check_columns(sh, "sumac stats --by a far.npy", {{"key", {-3, 4e12}}, {"n", {1, 2}}});
  sh.write_grid("two.npy", "1 0 1", DType::U8);
  check_columns(sh, "sumac stats --objects a two.npy", {{"n", {2}}});
  check_columns(sh, "sumac stats --objects 'a > 0' two.npy", {{"n", {1, 1}}});
  check_columns(sh, "sumac stats --objects 'a > 1' --with median,shape two.npy", {{"n", {}}});
  CHECK_THAT(sh.run("sumac calc 'a > 0' two.npy -o mask.png; sumac stats --objects a mask.png").err,
             mentions("mask.png") && mentions("'a > 0'"));
  CHECK(sh.run("sumac stats --objects a two.npy").err.empty());

  sh.write_grid("u.npy", "1 2 6");
  sh.write_grid("v.npy", "2 0 4");
  check_columns(
      sh, "sumac stats --of u=a --of v=b --with cov u.npy v.npy",
      {{"mean_u", {3}}, {"mean_v", {2}}, {"cov_u_u", {4.666667}}, {"cov_u_v", {2.666667}}, {"cov_v_v", {2.666667}}});
  check_columns(sh, "sumac stats --of 'c=[a, b, a > 1 ? 1 : nan]' --with cov u.npy v.npy",
                {{"mean_c.R", {3}}, {"cov_c.R_c.G", {4}}});
}

TEST_CASE("known shapes", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  const auto check = [&](const char* values, const std::string& options,
                         const std::map<std::string, Numbers>& expected) {
    sh.write_grid("in.npy", values);
    check_columns(sh, "sumac stats in.npy " + options, expected);
  };
  const std::string shape = "--objects a --with shape,perimeter,edge";
  check("1 0 3", "--weight a --with shape", {{"x", {1.5}}, {"cov_x_x", {0.75}}, {"n", {3}}, {"mean", {1.333333}}});
  check("1 0 0; 0 1 0; 0 0 1", shape,
        {{"cov_x_y", {0.666667}}, {"major", {4.618802}}, {"minor", {0}}, {"angle", {45}}});
  check("0 0 1; 0 1 0; 1 0 0", shape, {{"angle", {-45}}});
  check("1 1 0 0; 0 0 1 1", shape,
        {{"cov_x_x", {1.25}},
         {"cov_x_y", {0.5}},
         {"cov_y_y", {0.25}},
         {"major", {4.828427}},
         {"minor", {0.828427}},
         {"angle", {22.5}}});
  check("1 1 1", shape, {{"major", {3.265986}}, {"angle", {0}}});
  check("1; 1; 1", shape, {{"major", {3.265986}}, {"angle", {90}}});
  check("0 0 0 0 0 0 0; 0 1 0 2 2 2 0; 0 0 0 2 2 2 0; 0 0 0 2 2 2 0; 0 0 0 0 0 0 0", shape,
        {{"perimeter", {2.681517, 10.265993}}, {"angle", {0, 0}}});
  check("1 0 0; 0 2 0; 0 0 0", shape, {{"edge", {1, 0}}});
  check_columns(sh, "sumac stats --objects 1 --size 5x3x2 --with shape",
                {{"major", {6.324555}}, {"middle", {3.651484}}, {"minor", {2.236068}}});
  const std::string ball =
      sh.ok("sumac stats --objects '(x-22)^2 + (y-22)^2 + (z-22)^2 <= 400' --size 45x45x45 --with perimeter");
  CHECK_THAT(ball, mentions(",surface\n"));
  CHECK(std::abs(numbers_below_header(ball).back() / 5026.5 - 1) < 0.01);
}

TEST_CASE("--physical uses the file's own coordinates", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  const auto write = [&](const std::string& space) {
    sh.write("in.nrrd",
             "NRRD0005\ntype: uint8\ndimension: 2\nsizes: 3 2\nencoding: text\n" + space + "\n\n0 1 1\n0 1 1\n");
  };
  const std::string measure = "sumac stats --objects a --physical --with shape ";
  write("space dimension: 2\nspace directions: (0.5,0) (0,3)\nspace origin: (10,20)");
  check_columns(sh, measure + "in.nrrd",
                {{"n", {4}},
                 {"size", {6}},
                 {"x", {10.75}},
                 {"y", {21.5}},
                 {"box_x", {1}},
                 {"box_w", {2}},
                 {"cov_y_y", {2.25}},
                 {"angle", {90}}});
  check_columns(sh, measure + "in.nrrd --crop 1,1,2,1", {{"x", {10.75}}, {"y", {23}}});
  write("space dimension: 3\nspace directions: (0,0,2) (1,0,0)\nspace origin: (1,2,3)");
  check_columns(sh, measure + "in.nrrd",
                {{"size", {8}}, {"x", {1.5}}, {"y", {2}}, {"z", {6}}, {"major", {4}}, {"minor", {2}}});
  sh.ok("prepare convert in.nrrd -o plain.npy");
  sh.refuses(measure + "plain.npy", 1, {"plain.npy", "--physical"});

  // A ball of radius 20, in voxels that are three times as deep as they are wide.
  sh.ok(
      "printf 'NRRD0005\\ntype: uint8\\ndimension: 3\\nsizes: 45 45 15\\nspacings: 1 1 3\\nencoding: raw\\n\\n' > "
      "deep.nrrd; head -c 30375 /dev/zero >> deep.nrrd");
  const std::string ball =
      sh.ok("sumac stats --objects '(x-22)^2 + (y-22)^2 + (3*z-21)^2 <= 400' deep.nrrd --physical --with perimeter");
  CHECK(std::abs(numbers_below_header(ball).back() / 5026.5 - 1) < 0.02);
}

TEST_CASE("stats computes columns from its others", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  sh.write_grid("a.npy", "4 8 0 3 0 5 5 5", DType::U8);
  CHECK(sh.ok("sumac stats --objects 'a > 0' --emit 'range=max - min' --emit 'part=range / n' --emit one=k --emit "
              "'wide=n > 2' -D k=1 "
              "--having 'part > 1 || wide' a.npy | cut -d, -f1,15-") ==
        "key,range,part,one,wide\n1,4,2,1,0\n3,0,0,1,1\n");
  CHECK(sh.ok("sumac stats --emit 'twice=2 * sum' a.npy | cut -d, -f14") == "twice\n60\n");
  sh.refuses("sumac stats --emit 'n=1' a.npy", 2, {"two columns"});
  sh.refuses("sumac stats --emit 'long=major' a.npy", 2, {"no column 'major'", "--with"});
  CHECK_THAT(sh.ok("sumac stats --objects '(a > 0) * (x > 0)' a.npy 2>&1"), mentions("all is one object"));
}

TEST_CASE("stats refuses what is wrong, and names the cause", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  sh.write_grid("a.npy", "1 2.5 3");
  sh.refuses("sumac stats --by a a.npy", 1, {"a.npy", "fractional"});
  sh.refuses("sumac calc 'keycount(a / 0)' a.npy -o out.npy", 1, {"a.npy", "key"});
  sh.refuses("sumac stats --with p100.1 a.npy", 2, {"0 to 100"});
  sh.refuses("sumac stats --with area a.npy", 2, {"--with", "area"});
  sh.refuses("sumac stats --having 'maen > 1' a.npy", 2, {"no column 'maen'", "'mean'?"});
  sh.refuses("sumac stats --having 'z > 1' a.npy", 2, {"no column 'z'"});
  sh.refuses("sumac stats --having 'n > mean(n)' a.npy", 2, {"one row"});
  sh.refuses("sumac stats --of a --of 'a + 1' a.npy", 2, {"two columns", "NAME="});
  sh.refuses("sumac stats --by '[x, y]' a.npy", 2, {"key", "2 channels"});
  sh.refuses("sumac stats a.npy -o out.png", 2, {"list"});
  check_columns(sh, "sumac stats --by a --where 'x != 1' a.npy", {{"key", {1, 3}}});
}

TEST_CASE("expressions share their names, and an input of the same name comes first") {
  const Shell sh;
  sh.write_grid("1.npy", "1 5 6");
  sh.write_grid("2.npy", "7 0 9");
  check_columns(sh, "sumac stats --objects 'm=a-2; m > 0' --of m --where 'm < 4' 1.npy", {{"sum", {3}}});
  check_columns(sh, "sumac stats --where 'm = a > 1; m' --by 'big=m' 1.npy", {{"big", {1}}});
  CHECK(sh.rows("sumac mask 'm = a * 2; m > 12' --emit v=m 1.npy 2.npy --no-header") == "2.npy 0 0 14; 2.npy 2 0 18");
  CHECK(sh.rows("sumac mask 'b = a * 2; b > 11' --emit v=b 1.npy --no-header") == "2 0 12");
  CHECK(sh.rows("sumac mask 'b = a * 2; b > 11' --emit v=b 1.npy 2.npy --no-header") == "2 0 9");
  CHECK(sh.rows("sumac mask 'm = a * 2; m > 11' --emit v=m -D m=3 1.npy --no-header") == "2 0 3");
  CHECK(sh.grid("sumac calc 'median = a + label; median * otsu' 1.npy label=2.npy -D otsu=2") == "16 10 30");
  sh.refuses("sumac stats --by 'p = q; p' --of 'q = p; q' 1.npy", 2, {"itself"});
}

TEST_CASE("rows of stats come from batches, pipes and run, and go on to query and view") {
  const Shell sh;
  sh.write_grid("1.npy", "0 0 0 0 0; 0 3 4 5 0; 0 0 0 0 0; 9 0 0 0 0", DType::U8);
  sh.write_grid("2.npy", "1 1", DType::F32);
  const std::string rows = sh.ok("sumac stats --objects 'a > 0' 1.npy -o rows.csv; cat rows.csv");
  CHECK(sh.ok("sumac convert 1.npy | sumac stats --objects 'a > 0'") == rows);
  CHECK(sh.ok("sumac run \"convert | stats --objects 'a > 0'\" 1.npy") == rows);
  CHECK(sh.rows("sumac stats --objects 'a > 0' 1.npy 2.npy | cut -d, -f1-3") ==
        "file key n; 1.npy 1 3; 1.npy 2 1; 2.npy 1 2");
  check_columns(sh, "sumac sat 1.npy | sumac query --rects rows.csv", {{"x", {1, 0}}, {"sum", {12, 9}}});
  sh.ok("sumac view 1.npy --points rows.csv -o look.png");
  CHECK(sh.read_image("look.png").pixel(7) == Numbers{255, 0, 0});
}

TEST_CASE("view outlines objects, and gives keys their own colours", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  const Numbers pink{255, 64, 208};
  sh.ok("prepare calc 'x > 9 && x < 50 && y > 9 && y < 50 ? 1 + (x > 29) : 0' --size 60x60 --dtype u8 -o labels.png");
  const auto picture = [&](const std::string& options) {
    sh.ok("sumac view labels.png -o look.png " + options);
    return sh.read_image("look.png");
  };
  const Samples outlined = picture("--labels labels.png");
  for (const i64 x : {9, 10, 11, 28, 29, 30, 49, 50})
    CHECK((outlined.pixel(20 * 60 + x) == pink) == (x == 10 || x == 29 || x == 30 || x == 49));
  const Samples zoomed = picture("--labels - --zoom 4 < labels.png");
  CHECK((zoomed.pixel(81 * 240 + 40) == pink && zoomed.pixel(81 * 240 + 41) != pink));
  const Samples shrunk = picture("--labels labels.png --fit 20");
  CHECK((shrunk.pixel(8 * 20 + 3) == pink && shrunk.pixel(8 * 20 + 5) != pink));

  const Samples coloured = picture("--colors labels");
  CHECK(coloured.pixel(0) == Numbers{0, 0, 0});
  CHECK(relative_distance(coloured.pixel(20 * 60 + 15), coloured.pixel(20 * 60 + 35)) > 0.3);
  CHECK(coloured.pixel(20 * 60 + 15) == coloured.pixel(40 * 60 + 20));
  sh.ok("prepare calc x --size 9x9 -o small.png");
  sh.refuses("sumac view labels.png --labels small.png -o out.png", 1, {"small.png", "9x9"});
}

}  // namespace
}  // namespace sumac::test
