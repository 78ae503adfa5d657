// Known answers for filters, distances and watersheds, through the real program.
#include <fmt/core.h>

#include <cmath>

#include "cli/shell.hpp"

namespace sumac::test {
namespace {

struct Answer {
  std::vector<std::string> inputs;
  std::string expression;
  std::string rows;
  DType type = DType::F64;
};

/// To five places.
void check_answers(const Shell& sh, const std::vector<Answer>& answers) {
  for (const auto& [inputs, expression, rows, type] : answers) {
    INFO(expression << " of " << inputs[0]);
    std::string command = fmt::format("sumac calc '{}' -o out.npy", expression);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      sh.write_grid(fmt::format("{}.npy", i), inputs[i], type);
      command += fmt::format(" {}.npy", i);
    }
    sh.ok(command);
    sh.write_grid("expected.npy", rows);
    const Samples got = sh.read_image("out.npy");
    const Samples expected = sh.read_image("expected.npy");
    REQUIRE(got.info.shape == expected.info.shape);
    for (i64 i = 0; i < got.info.shape.pixels(); ++i) {
      const f64 a = got.channels[0][i];
      const f64 b = expected.channels[0][i];
      INFO("pixel " << i << " is " << a);
      CHECK((a == b || std::abs(a - b) < 1e-5 || (std::isnan(a) && std::isnan(b))));
    }
  }
}

TEST_CASE("Gaussians and ranks give the known answers", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  check_answers(
      sh, {{{"3 9 1"}, "gauss(a, 0)", "3 9 1"},
           {{"3 9 1"}, "gauss(a, 0.1)", "3 9 1"},
           {{"3 9 1"}, "gauss(a, 1e-30)", "3 9 1"},
           {{"10 0 0; 4 4 4"}, "gauss(a, 0.5, 0)", "8.80537 1.06507 0.00295; 4 4 4"},
           {{"0 0 0 0 1 0 0 0 0"}, "gauss(a, 0.5)", "0 0 0.000264 0.106451 0.786571 0.106451 0.000264 0 0", DType::U8},
           {{"7 7 nan 7 inf"}, "gauss(a, 1)", "7 7 7 7 7", DType::F32},
           {{"nan nan 4 8 1"}, "boxmedian(a, 1)", "nan 4 8 4 8"},
           {{"5 1 9 3"}, "boxpercentile(a, 0, 1)", "1 1 1 3", DType::U16},
           {{"5 1 9 3"}, "boxpercentile(a, 40, 1)", "1 5 3 3", DType::U16},
           {{"5 1 9 3"}, "boxpercentile(a, 100, 1)", "5 9 9 9", DType::U16},
           {{"5 1 9 3"}, "boxmedian(a, 1)", "5 5 3 9", DType::U16}});
  CHECK(sh.read_image("out.npy").info.dtype == DType::U16);
}

TEST_CASE("distances give the known answers", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  const std::string corner = "0 1 1; 1 1 1";
  check_answers(sh, {{{corner}, "distance(a > 0)", "0 1 2; 1 1.414214 2.236068"},
                     {{corner}, "distance(a > 0, 1.5, 4)", "0 1.5 3; 4 4.272002 5"},
                     {{corner}, "distance(a > 0, xspacing, yspacing)", "0 1 2; 1 1.414214 2.236068"},
                     {{"1 1; 1 1"}, "distance(a > 0)", "inf inf; inf inf"},
                     {{"4 0 0 0 0 9"}, "nearest(a)", "4 4 4 9 9 9"},
                     {{"4 0 0 0 0 9"}, "distance(a == 0) <= 1 ? nearest(a) : 0", "4 4 0 0 9 9"},
                     {{"0 0 4; 9 0 0"}, "nearest(a, 1, 5)", "4 4 4; 9 9 9"}});
}

TEST_CASE("the spacing is each file's own, unless the user has a value of that name", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  const std::string header = "NRRD0004\ntype: uint8\ndimension: 2\nsizes: 3 2\nencoding: text\nspacings: ";
  sh.write("one.nrrd", header + "1.5 4\n\n0 1 1 1 1 1\n");
  sh.write("two.nrrd", header + "6 5\n\n0 1 1 1 1 1\n");
  CHECK(sh.rows("sumac calc 'max(distance(a > 0, xspacing, yspacing, zspacing))' one.nrrd two.nrrd --no-header") ==
        "one.nrrd 5; two.nrrd 13");
  CHECK(sh.rows("sumac calc 'max(a) * xspacing' one.nrrd -D xspacing=7") == "7");
  CHECK(sh.rows("sumac calc 'xspacing = 8; max(a) * xspacing' one.nrrd") == "8");
  CHECK(sh.rows("sumac calc 'sum(a * yspacing)' one.nrrd yspacing=two.nrrd") == "5");
}

TEST_CASE("watersheds give the known answers", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  const std::string heights = "0 5 5 5 5 5 5 3";
  const std::string seeds = "1 0 0 0 0 0 0 2";
  const std::string halves = "1 1 1 1 2 2 2 2";
  const auto down = [](std::string row) {
    std::ranges::replace(row, ' ', ';');
    return row;
  };
  const auto thrice = [](const std::string& row) { return fmt::format("{0}; {0}; {0}", row); };
  check_answers(sh, {{{"0 1 2 3 9 9 0", "1 0 0 0 0 0 2"}, "watershed(a, b)", "1 1 1 1 1 2 2"},
                     {{"0 0 0 0 0", "7 0 0 0 0", "1 1 0 1 1"}, "watershed(a, b, c > 0)", "7 7 0 0 0"},
                     {{"0 0 0", "7 3 0", "1 0 1"}, "watershed(a, b, c)", "7 0 0"},
                     {{heights, seeds}, "watershed(a, b)", halves},
                     {{down(heights), down(seeds)}, "watershed(a, b)", down(halves)},
                     {{thrice(heights), thrice(seeds)}, "watershed(a, b)", thrice(halves)}});
  CHECK(sh.rows("sumac calc 'sum(watershed(a, b) == (x < 4 ? 1 : 2))' 0.npy 1.npy --size 8x3x4") == "96");
}

TEST_CASE("filters and distances refuse what makes no sense", "[device]") {
  const std::string device = GENERATE(from_range(devices()));
  const Shell sh(device);
  sh.write_grid("in.npy", "1 2.5 0");
  const auto refuses = [&](const std::string& arguments, int status, const std::vector<std::string>& parts) {
    sh.refuses(fmt::format("sumac calc {} in.npy -o out.npy", arguments), status, parts);
  };
  refuses("'gauss(a, -1)'", 2, {"sigma", "negative"});
  refuses("'gauss(a, nan)'", 2, {"sigma", "finite"});
  refuses("'gauss(a, x)'", 2, {"sigma", "does not depend on any pixel"});
  refuses("'boxpercentile(a, 101, 1)'", 2, {"0 to 100"});
  refuses("'boxmedian(a, -1)'", 2, {"radius", "negative"});
  refuses("'distance(a, 1, 0)'", 2, {"spacing", "positive"});
  refuses("'nearest(a, -1, 1)'", 2, {"spacing", "positive"});
  refuses("'distance(a, 2)'", 2, {"each axis"});
  refuses("'watershed(a, a)'", 1, {"in.npy", "seed", "whole"});
  for (const char* call : {"gauss(a, 1)", "boxmedian(a, 1)", "distance(a)", "nearest(a)", "watershed(a, x)"})
    refuses(fmt::format("'{}' --periodic x", call), 2, {"--periodic"});
  const char* limit = device == "cpu" ? "--max-memory" : "--max-gpu-memory";
  for (const char* call : {"distance(x)", "nearest(x)", "watershed(x, y)"})
    sh.refuses(fmt::format("sumac calc '{}' --size 9000x9000 {} 100M -o out.npy", call, limit), 1,
               {"needs", "MB", device == "cpu" ? "--max-memory" : "--device cpu"});
}

}  // namespace
}  // namespace sumac::test
