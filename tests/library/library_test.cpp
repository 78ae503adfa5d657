// The library through its public header alone. The program, whose own tests check the values, is the reference.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <future>
#include <numeric>
#include <sumac/sumac.hpp>
#include <thread>

#include "library/callers_memory.hpp"
#include "library/helpers.hpp"
#include "support/environment.hpp"

namespace sumac::test {
namespace {

namespace fs = std::filesystem;

/// A scratch folder as the working directory, with the program at hand.
class Workshop {
 public:
  explicit Workshop(Device device) : device_(device) {
    fs::current_path(folder_.path());
    run("calc 'index * 7919 % 251' --size 37x23 --dtype u8 -o page.png");
    run("calc '1000 + 3 * x + y * y + (x > 20) * 500' --size 37x23 --dtype u16 -o depth.png");
    run("calc '[sin(x), cos(y), x * y / 99]' --size 37x23 -o colour.exr");
    run("calc 'index * 7919 % 101' --size 9x7x5 --dtype i16 -o volume.nrrd");
  }
  ~Workshop() {
    std::error_code ignored;
    fs::current_path(before_, ignored);
  }

  Image open(const std::string& name) const { return evaluate(load(name), device_); }

  void run(const std::string& arguments) const {
    const fs::path program = fs::read_symlink("/proc/self/exe").replace_filename("sumac");
    const std::string line =
        "'" + program.string() + "' " + arguments + " --quiet --device " + (device_.gpu ? "cuda" : "cpu");
    REQUIRE(std::system(line.c_str()) == 0);
  }

  template <class Result>
  void same(const Result& result, const std::string& arguments, const std::string& extension = "nrrd") const {
    INFO(arguments);
    run(arguments + " -o program." + extension);
    save(result, "library." + extension);
    CHECK((read_file("library." + extension) == read_file("program." + extension)));
  }

 private:
  Device device_;
  fs::path before_ = fs::current_path();
  ScratchFolder folder_;
};

TEST_CASE("The library's objects and ranks write the program's bytes", "[device]") {
  for (const Device device : devices()) {
    const Workshop shop(device);
    const Image a = shop.open("page.png");
    const Expression objects = label(fillholes(a > otsu(a)), {.connectivity = 4});
    shop.same(objects, "calc 'label(fillholes(a > otsu(a)), 4)' page.png", "png");
    shop.same(keycount(a) + keysum(a, objects) + keymean(a, a) + keystd(a, objects) +
                  keymin(a, objects) * keymax(a, objects) + keymedian(a, objects) - median(a) * percentile(a, 12.5),
              "calc 'k = label(fillholes(a > otsu(a)), 4); keycount(a) + keysum(a, k) + keymean(a, a) + keystd(a, k) + "
              "keymin(a, k) * keymax(a, k) + keymedian(a, k) - median(a) * percentile(a, 12.5)' page.png");
    shop.same(gauss(a, 1.5) + gauss(a, 0.5, 2) * boxmedian(a, 2) - boxpercentile(a, 12.5, {1, 3}),
              "calc 'gauss(a, 1.5) + gauss(a, 0.5, 2) * boxmedian(a, 2) - boxpercentile(a, 12.5, 1, 3)' page.png");
    shop.same(watershed(distance(a > 99, {0.5, 2}), objects, a > 9) + nearest(objects) + watershed(a, objects),
              "calc 'k = label(fillholes(a > otsu(a)), 4); "
              "watershed(distance(a > 99, 0.5, 2), k, a > 9) + nearest(k) + watershed(a, k)' page.png");
    shop.same(percentile(a, 12.5, Axis::Y), "scan --op p12.5 --axis y --last page.png");
    shop.same(scan(a, {.op = Op::Std, .last = true}), "scan --op std --last page.png");
    shop.same(stats(a), "stats page.png", "csv");
    shop.same(
        stats(a, {.objects = a > 99,
                  .by = {{"odd", a % 2}},
                  .of = {{"twice", a * 2}},
                  .where = a < 240,
                  .weight = a,
                  .with = "median,shape",
                  .having = "n > 1",
                  .neighbours = {.connectivity = 4}}),
        "stats --objects 'a > 99' --by 'odd=a % 2' --of 'twice=a * 2' --where 'a < 240' --weight a --with median,shape "
        "--having 'n > 1' --connectivity 4 page.png",
        "csv");
    CHECK_THROWS_WITH(stats(a, {.physical = true}), mentions("physical needs") && !mentions("--"));
  }
}

TEST_CASE("The library's arithmetic and windows write the program's bytes", "[device]") {
  for (const Device device : devices()) {
    const Workshop shop(device);
    const Image a = shop.open("page.png");
    const Image b = shop.open("colour.exr");
    const Image v = shop.open("volume.nrrd");
    CHECK(b.shape() == Shape{37, 23, 1, 3});
    CHECK(b.channel(2).name == "B");
    CHECK(evaluate(load("page.png") + b).device() == device);
    shop.same(evaluate(-(a + b) * 2 - a / 3 + a % 7), "calc '-(a + b) * 2 - a / 3 + a % 7' page.png colour.exr", "exr");
    shop.same(
        (a < 9) + 2 * (a <= 9) + 4 * (a == 50) + 8 * (a != 60) + 16 * (a >= 99 && !(a > 200)) + 32 * (a < 5 || a > 9),
        "calc '(a<9) + 2*(a<=9) + 4*(a==50) + 8*(a!=60) + 16*(a>=99 && !(a>200)) + 32*(a<5 || a>9)' page.png");
    shop.same(evaluate(a / 2), "calc 'a / 2' page.png", "png");
    shop.same(evaluate(shop.open("depth.png") / 2), "calc 'a / 2' depth.png", "png");
    shop.same(convert(a * 300, Type::U16), "calc 'a * 300' page.png --dtype u16");
    shop.same(a - calc("mean(a)", {a}), "calc 'a - mean(a)' page.png");
    shop.same(calc("count(around(a) > b)", {v, 50}, {.connectivity = 6, .periodic = {true, false, true}}),
              "calc 'count(around(a) > 50)' volume.nrrd --connectivity 6 --periodic xz");
    shop.same(calc("[a, b, c, d, e, f, g]", {boxsum(v, 1), boxmean(v, {2, 1}), boxvar(v, {1, 2, 1}), boxstd(v, 2),
                                             boxmin(v, 1), boxmax(v, 2), boxcov(v, v % 5, 1)}),
              "calc '[boxsum(a, 1), boxmean(a, 2, 1), boxvar(a, 1, 2, 1), boxstd(a, 2), boxmin(a, 1), boxmax(a, 2), "
              "boxcov(a, a % 5, 1)]' volume.nrrd");
  }
}

TEST_CASE("The library's tables and lists write the program's bytes", "[device]") {
  for (const Device device : devices()) {
    const Workshop shop(device);
    const Image a = shop.open("page.png");
    const Image b = shop.open("colour.exr");
    const Image v = shop.open("volume.nrrd");
    shop.same(evaluate(sat(v)), "sat volume.nrrd");
    shop.same(sat(a, {.pad = true, .type = Type::U32}), "sat page.png --pad --dtype u32", "tif");
    shop.same(moments(b, {.pad = true, .origin = {1, 2, 3}}), "moments colour.exr --pad --origin 1,2,3", "exr");
    shop.same(moments(b, {.radius = 2}), "moments colour.exr --radius 2");
    shop.same(scan(v, {.op = Op::Max, .axis = Axis::Z, .last = true}), "scan volume.nrrd --op max --axis z --last");
    shop.same(scan(a, {.axis = Axis::Y, .init = 4, .exclusive = true}), "scan page.png --axis y --init 4 --exclusive");
    shop.same(scan(a, {.op = Op::Min, .axis = Axis::Flat, .reverse = true}),
              "scan page.png --op min --axis flat --reverse");
    shop.same(normals(shop.open("depth.png"), {2, {{50, 60, 18, 11}}, 1000, {0, 0, 9}, 0.1, true, false}),
              "normals depth.png --radius 2 --intrinsics 50,60,18,11 --depth-scale 1000 --viewpoint 0,0,9 --edge 0.1 "
              "--curvature");
    shop.same(normals(b, {.points = true}), "normals colour.exr", "ply");

    shop.same(mask(v > 90, {{"value", v}}), "mask 'a > 90' volume.nrrd", "csv");
    shop.same(mask(a > 255, {{"value", a}}), "mask 'a > 255' page.png", "csv");
    const Split lists = split(a % 4, b.shape().width - a, {Op::Max, a > 9, {{"colour", b}}, true});
    shop.same(lists.extremes,
              "split --by a%4 --max 37-a --where 'a>9' --emit colour=b page.png colour.exr --rest rest.csv", "csv");
    save(lists.rest, "library.csv");
    CHECK(read_file("library.csv") == read_file("rest.csv"));
    shop.same(split(a % 4, a).extremes, "split --by a%4 --min a page.png", "npy");
  }
}

TEST_CASE("A caller's memory is read and written at any alignment and size", "[device]") {
  // The last is large enough for the CPU to write around its cache.
  const Shape shape = GENERATE(Shape{1, 1}, Shape{37, 23, 1, 3}, Shape{64, 8, 4}, Shape{2048, 2048});
  const std::size_t skew = GENERATE(0, 1);
  const Floats samples = pattern(shape.width * shape.height * shape.depth * shape.channels);
  for (const Device device : devices()) {
    CallersMemory in(device, samples, skew);
    CallersMemory out(device, Floats(samples.size()), skew);
    const auto check = [&](const auto& work) {
      evaluate_into(work(in.wrapped(shape)), out.wrapped(shape));
      CHECK((out.samples() == samples_of(convert(work(wrap(samples.data(), shape)), Type::F32))));
    };
    check([](const Image& a) { return a; });
    check([](const Image& a) { return a * 2 + 1; });
    check([](const Image& a) { return boxmax(a, 2); });
    check([](const Image& a) { return scan(a, {.op = Op::Max}); });
    check([](const Image& a) { return sat(a); });
    CHECK((in.samples() == samples));
  }
}

TEST_CASE("Wrapped memory is not copied, and results are the library's own", "[device]") {
  for (const Device device : devices()) {
    CallersMemory memory(device, Floats{1, 2, 3, 4});
    const Image image = memory.wrapped({2, 1, 1, 2});
    CHECK(image.channel(1).data.get() == memory.data() + 2);
    const Expression doubled = image * 2;
    const Image snapshot = evaluate(image);
    evaluate_into(calc("[a[1], a[0]]", {image}), image);
    CHECK(memory.samples() == Floats{3, 4, 1, 2});
    CHECK(samples_of(doubled) == Floats{6, 8, 2, 4});
    CHECK(samples_of(snapshot) == Floats{1, 2, 3, 4});

    evaluate_into(calc("[a[0] + 1, a[0] + 1]", {image}), image);
    CHECK(memory.samples() == Floats{4, 5, 4, 5});
    evaluate_into(9, memory.wrapped({4}));
    CHECK(memory.samples() == Floats(4, 9));

    std::vector<std::uint8_t> bytes = {0, 1, 2, 30};
    evaluate_into(memory.wrapped({4}) * wrap(bytes.data(), {4}), wrap(bytes.data(), {4}));
    CHECK(bytes == std::vector<std::uint8_t>{0, 9, 18, 255});
    evaluate_into(wrap(bytes.data(), {4}) + 1, memory.wrapped({4}));
    CHECK(memory.samples() == Floats{1, 10, 19, 256});
  }
}

TEST_CASE("An output may overlap the input of a window", "[device]") {
  const Floats samples = pattern(std::size_t{300} * 201);
  Floats expected = samples_of(boxmax(wrap(samples.data(), {300, 200}), 3));
  expected.insert(expected.begin(), samples.begin(), samples.begin() + 300);
  for (const Device device : devices()) {
    CallersMemory memory(device, samples);
    evaluate_into(boxmax(memory.wrapped({300, 200}), 3), wrap(memory.data() + 300, {300, 200}, device));
    CHECK((memory.samples() == expected));
  }
}

TEST_CASE("Threads share the library's images and expressions", "[device]") {
  const Floats samples = pattern(std::size_t{200} * 100);
  for (const Device device : devices()) {
    const Expression shared = boxmax(evaluate(wrap(samples.data(), {200, 100}), device), 2) + 1;
    std::vector<std::future<Floats>> results(4);
    for (auto& result : results) result = std::async(std::launch::async, [&] { return samples_of(shared); });
    for (auto& result : results) CHECK((result.get() == samples_of(shared)));
  }
}

TEST_CASE("A very long chain of operators needs no deep stack") {
  Expression sum = 0;
  for (int i = 0; i < 50000; ++i) sum = -sum;
  CHECK(samples_of(sum + 2) == Floats{2});
}

TEST_CASE("Loading takes the program's input options") {
  const Workshop shop(Device::cpu());
  shop.same(load("colour.exr", {.channels = "B,R", .crop = Crop{3, 4, 10, 5}}),
            "convert colour.exr --channels B,R --crop 3,4,10,5");
  shop.same(load("volume.nrrd", {.nodata = "7", .crop = Crop{1, 2, 3, 4, 1, 2}}),
            "convert volume.nrrd --nodata 7 --crop 1,2,1,3,4,2");
  CHECK(load("volume.nrrd", {.axes = "cyx"}).shape() == Shape{9, 7, 1, 5});
  CHECK_THROWS_WITH(load("page.png", {.crop = Crop{30, 0, 10, 5}}), mentions("crop leaves") && !mentions("--"));
}

TEST_CASE("A loaded image does not change with its file") {
  const Workshop shop(Device::cpu());
  const Floats samples = pattern(4096);
  save(wrap(samples.data(), {64, 64}), "grid.npy");
  const Image image = load("grid.npy");
  fs::resize_file("grid.npy", 0);
  CHECK(samples_of(image) == samples);
}

TEST_CASE("The library refuses what is wrong, and reports warnings") {
  const Workshop shop(Device::cpu());
  const Image page = load("page.png");
  Floats floats = {1, NAN};
  CHECK_THROWS_WITH(load("absent.png"), mentions("absent.png"));
  CHECK_THROWS_WITH(evaluate(page + load("volume.nrrd")), mentions("page.png is 37x23 but volume.nrrd is 9x7x5"));
  CHECK_THROWS_WITH(mask(page, {{"v", load("volume.nrrd")}}), mentions("the sizes must be equal"));
  CHECK_THROWS_WITH(mask(1), mentions("only numbers"));
  CHECK_THROWS_WITH(mask(page)["value"], mentions("no column 'value'"));
  CHECK_THROWS_WITH(split(page, page, {.op = Op::Sum}), mentions("Op::Min or Op::Max"));
  CHECK_THROWS_WITH(calc("a + b", {page}), mentions("unknown name 'b'"));
  CHECK_THROWS_WITH(calc("a", std::vector<Expression>(24, page)), mentions("at most 23"));
  CHECK_THROWS_WITH(calc("a", {page}, {.connectivity = 5}), mentions("not 5"));
  CHECK_THROWS_WITH(moments(page, {.pad = true, .radius = 1}), mentions("do not go together"));
  CHECK_THROWS_WITH(evaluate(boxmean(page, -1)), mentions("negative"));
  CHECK_THROWS_WITH(evaluate(sat(page, {.type = Type::U8})), mentions("does not fit u8"));
  CHECK_THROWS_AS(evaluate(page, Device::cuda(999)), std::runtime_error);
  CHECK_THROWS_WITH(page.channel(1), mentions("no channel 1"));
  CHECK_THROWS_WITH(page.channel().as<float>(), mentions("another type"));
  CHECK_THROWS_WITH(wrap(floats.data(), {-2, -1}), mentions("cannot wrap -2x-1x1"));
  CHECK_THROWS_WITH(wrap(static_cast<float*>(nullptr), {2}), mentions("null"));
  CHECK_THROWS_WITH(evaluate_into(page, page), mentions("cannot be written"));
  CHECK_THROWS_WITH(evaluate_into(0, wrap(std::as_const(floats).data(), {2})), mentions("cannot be written"));
  CHECK_THROWS_WITH(evaluate_into(page, wrap(floats.data(), {2})), mentions("the result is 37x23"));
  CHECK_THROWS_WITH(save(sat(page), "table.png"), mentions("cannot hold a table"));
  CHECK_THROWS_WITH(save(List{{page.channel(), load("volume.nrrd").channel()}}, "list.csv"), mentions("in length"));
  CHECK(!fs::exists("table.png"));

  std::string warning;
  on_warning([&](const std::string& message) { warning = message; });
  CHECK(samples_of<double>(sat(wrap(floats.data(), {2}))) == std::vector<double>{1, 1});
  on_warning(nullptr);
  CHECK_THAT(warning, mentions("skipped 1 NaN"));
}

TEST_CASE("The manual's example on files runs") {
  const Workshop shop(Device::cpu());
#include "example-2.cpp"  // NOLINT(bugprone-suspicious-include)
  const std::vector<std::uint8_t> pixels = samples_of<std::uint8_t>(page);
  CHECK(total == std::accumulate(pixels.begin(), pixels.end(), 0));
  CHECK(std::ssize(columns) + 1 == std::ranges::count(read_file("peaks.csv"), '\n'));
  shop.run("calc 'a > 0.85 * boxmean(a, 12)' page.png -o program.png");
  CHECK((read_file("clean.png") == read_file("program.png")));
}

TEST_CASE("The manual's example on device pointers runs", "[device]") {
  if (!has_gpu()) return;
  const std::int64_t width = 640;
  const std::int64_t height = 480;
  const Floats samples = pattern(width * height);
  CallersMemory input(Device::cuda(), samples);
  CallersMemory output(Device::cuda(), samples);
  const float* in = input.data();
  float* out = output.data();
#include "example-3.cpp"  // NOLINT(bugprone-suspicious-include)
  const Image on_host = wrap(samples.data(), {width, height});
  CHECK(std::ranges::equal(output.samples(), samples_of(on_host - boxmean(on_host, 5)),
                           [](float a, float b) { return std::abs(a - b) < 1e-3; }));
  CHECK_THROWS_WITH(wrap(samples.data(), {width, height}, gpu), mentions("not in the memory of cuda:0"));

  void* const stream = nullptr;
#include "example-4.cpp"  // NOLINT(bugprone-suspicious-include)
  CHECK((output.samples() == samples_of(boxmax(on_host, 2))));
}

#ifdef SUMAC_HAS_CUDA
TEST_CASE("The library waits for the caller's streams", "[device]") {
  if (!has_gpu()) return;
  CallersMemory late(Device::cuda(), Floats(1000, 5));
  CallersMemory in(Device::cuda(), Floats(1000, 0));
  CallersMemory out(Device::cuda(), Floats(1000, 0));
  const Expression sum = in.wrapped({1000}) + 1;
  const Image output = out.wrapped({1000});
  evaluate_into(sum, output);  // Compiling and loading the kernel would hide a missing wait.

  cudaStream_t stream = nullptr;
  REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
  const cudaHostFn_t linger = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(200)); };
  REQUIRE(cudaLaunchHostFunc(stream, linger, nullptr) == cudaSuccess);
  REQUIRE(cudaMemcpyAsync(in.data(), late.data(), 1000 * sizeof(float), cudaMemcpyDefault, stream) == cudaSuccess);
  evaluate_into(sum, output);
  CHECK(out.samples() == Floats(1000, 6));
  CHECK(cudaStreamDestroy(stream) == cudaSuccess);
}
#endif

}  // namespace
}  // namespace sumac::test
