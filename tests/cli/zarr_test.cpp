// Zarr stores: as other programs write them, and shared among shards.
#include <fmt/core.h>

#include "cli/shell.hpp"

namespace sumac::test {
namespace {

std::string i16_bytes(const std::vector<i16>& samples) {
  return {reinterpret_cast<const char*>(samples.data()), 2 * samples.size()};
}

/// 1 2 3; 4 5 6; 7 8 9, without the chunk of 3 and 6.
void write_small_store(const Shell& sh) {
  sh.ok("mkdir -p a.zarr/0 a.zarr/1");
  sh.write("a.zarr/.zarray", R"({"zarr_format": 2, "shape": [3, 3], "chunks": [2, 2], "dtype": "<i2", "order": "F",
      "dimension_separator": "/", "fill_value": -1, "compressor": null, "filters": null})");
  sh.write("a.zarr/0/0", i16_bytes({1, 4, 2, 5}));
  sh.write("a.zarr/1/0", i16_bytes({7, 0, 8, 0}));
  sh.write("a.zarr/1/1", i16_bytes({9, 0, 0, 0}));
}

TEST_CASE("an absent chunk holds the fill value, and any other fault is an error") {
  const Shell sh;
  write_small_store(sh);
  CHECK(sh.grid("sumac convert a.zarr") == "1 2 -1; 4 5 -1; 7 8 9");
  for (const auto& [make, cause] : {std::pair{": >", "empty"},
                                    {"echo 1 >", "2 bytes"},
                                    {"seq 9999 >", "far more"},
                                    {"ln -s nowhere", "No such file"}}) {
    sh.ok(fmt::format("rm -f a.zarr/0/1; {} a.zarr/0/1", make));
    sh.refuses("sumac convert a.zarr -o out.npy", 1, {"a.zarr", "0/1", cause});
    CHECK(sh.grid("sumac convert a.zarr --crop 0,0,2,3") == "1 2; 4 5; 7 8");
  }
}

TEST_CASE("metadata that is unknown, absurd or cut is refused by its cause") {
  for (const auto& [edit, cause] : {std::pair{R"(s/"compressor": null/"compressor": {"id": "jpegxl"}/)", "jpegxl"},
                                    {"s/<i2/<c8/", "c8"},
                                    {R"(s/\[2, 2/[900000, 900000/)", "claims chunks"},
                                    {R"(s/\[3, 3/[3, 90000000000/)", "--max-memory"},
                                    {"s/}//", "cut short"},
                                    {"s/shape/size/", "shape"}}) {
    const Shell sh;
    write_small_store(sh);
    sh.ok(fmt::format("sed -i '{}' a.zarr/.zarray", edit));
    sh.refuses("sumac calc 'mean(a)' a.zarr --max-memory 50M", 1, {"a.zarr", cause});
  }
}

TEST_CASE("a shard may have its index first, and transposed chunks") {
  const Shell sh;
  sh.ok("mkdir a.zarr");
  sh.write("a.zarr/zarr.json", R"({"zarr_format": 3, "node_type": "array", "shape": [2, 6], "data_type": "int16",
      "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [2, 6]}}, "fill_value": 7, "attributes": {"x": NaN},
      "chunk_key_encoding": {"name": "default", "configuration": {"separator": "."}},
      "codecs": [{"name": "sharding_indexed", "configuration": {"chunk_shape": [2, 3], "index_location": "start",
        "index_codecs": ["bytes"], "codecs": [{"name": "transpose", "configuration": {"order": [1, 0]}}, "bytes"]}}]})");
  sh.write("a.zarr/c.0.0", i16_bytes({-1, -1, -1, -1, -1, -1, -1, -1, 32, 0, 0, 0, 12, 0, 0, 0, 1, 4, 2, 5, 3, 6}));
  CHECK(sh.grid("sumac convert a.zarr") == "7 7 7 1 2 3; 7 7 7 4 5 6");
  sh.ok("truncate -s 40 a.zarr/c.0.0");
  sh.refuses("sumac convert a.zarr -o out.npy", 1, {"c.0.0", "cut short"});
}

TEST_CASE("a level's path must stay inside the store") {
  const Shell sh;
  write_small_store(sh);
  sh.ok(R"(sumac convert a.zarr -o b.zarr; sed -i 's|"path": "0"|"path": "../a.zarr"|' b.zarr/zarr.json)");
  sh.refuses("sumac info b.zarr", 1, {"b.zarr", "leads out"});
}

TEST_CASE("a store replaces only a store, and only once it is whole") {
  const Shell sh;
  sh.ok("sumac calc x --size 4x4 --chunks 2x2 --format zarr2 -o a.zarr; sumac calc y --size 1x2 -o a.zarr/");
  CHECK(sh.list() == "a.zarr/0/c/0/0 a.zarr/0/zarr.json a.zarr/zarr.json");
  sh.refuses("sumac calc 'watershed(x, x / 2)' --size 4x4 -o a.zarr", 1, {"whole"});
  sh.refuses("sumac convert a.zarr -o a.zarr", 2, {"input too"});
  sh.refuses("sumac convert a.zarr/0 -o a.zarr", 2, {"input too"});
  sh.write("a.zarr/0/notes.txt", "mine");
  sh.refuses("sumac calc x --size 4x4 -o a.zarr", 1, {"notes.txt"});
  CHECK(sh.grid("sumac convert a.zarr") == "0; 1");
  sh.refuses("sumac calc x --size 4x4 --format zarr", 2, {"folder"});
  sh.refuses("sumac calc x --size 4x4 --chunks 2x2 -o b.tif", 2, {"--chunks"});
}

TEST_CASE("shards share one image, which appears with the last and equals one process's") {
  const auto [size, input] = GENERATE(std::pair{"37x61", "in.npy"}, std::pair{"37x61", "in.zarr"},
                                      std::pair{"19x6x41", "in.tif"}, std::pair{"19x6x41", "in.nii.gz"});
  const Shell sh;
  sh.ok(fmt::format("sumac calc '(x * 7 + y * y + z * z * z) % 101' --size {} --dtype u8 -o {}", size, input));
  const std::string job =
      fmt::format("sumac calc 'gauss(boxmedian(a, 1), 1) + boxmax(a, 2) + y + z' {} --chunks 16x4x3", input);
  sh.ok(fmt::format("{0} -o whole.zarr; {0} -o out.zarr --shard 2/3; {0} -o out.zarr --shard 0/3", job));
  // Another command's blocks do not count.
  sh.ok(fmt::format("sumac calc 'a / 3' {} --chunks 16x4x3 -o out.zarr --shard 1/3", input));
  sh.refuses("sumac info out.zarr", 1, {"out.zarr"});
  sh.ok(job + " -o out.zarr --shard 1/3 --threads 1; diff -r whole.zarr out.zarr; test ! -e .out.zarr.unfinished");
  sh.ok(job + " -o out.zarr --shard 1/3 --skip-existing; test ! -e .out.zarr.unfinished");
  sh.ok(fmt::format(
      "rm -r out.zarr; {0} -o out.zarr --shard 1/2; {0} -o out.zarr --skip-existing; diff -r whole.zarr out.zarr",
      job));
  sh.ok("sumac calc x --size 2x2 -o out.zarr");
  sh.ok(fmt::format("for k in 0 1 2 3; do {} -o out.zarr --shard $k/4 & done; wait; diff -r whole.zarr out.zarr", job));
}

TEST_CASE("a shard reads only what its blocks need, and is refused where they need all") {
  const Shell sh;
  sh.ok("sumac calc y --size 4x40 --chunks 4x5 -o in.zarr; : >in.zarr/0/c/4/0");
  const std::string job = "sumac calc 'boxmean(a, 2)' in.zarr --chunks 4x5 -o out.zarr --shard ";
  sh.ok(job + "0/8; " + job + "1/5");
  CHECK(sh.run(job + "3/8").status == 1);
  for (const char* whole : {"sat", "calc 'label(a > 3)'", "calc 'a - mean(a)'"})
    sh.refuses(fmt::format("sumac {} in.zarr -o out.zarr --shard 0/2", whole), 2, {"--shard", "whole image"});
}

}  // namespace
}  // namespace sumac::test
