#include "sumac/backend/cuda/kernel_cache.hpp"

#include <atomic>
#include <fstream>
#include <thread>

#include "support/catch.hpp"
#include "support/environment.hpp"

namespace sumac::test {
namespace {

namespace fs = std::filesystem;

struct Cache {
  ScratchFolder scratch;
  fs::path folder = scratch / "kernels";
  std::atomic<int> made = 0;

  static std::string code_for(const std::string& key) { return std::string(100000, '\0') + key; }

  bool gives_right_code(const std::string& key) {
    return code_for(key) == cuda::cached(folder, key, [&] {
             ++made;
             return code_for(key);
           });
  }
};

}  // namespace

TEST_CASE_METHOD(Cache, "a kernel is compiled once for each key") {
  for (const char* key : {"one", "two", "one", "two"}) CHECK(gives_right_code(key));
  CHECK(made == 2);
}

TEST_CASE_METHOD(Cache, "a cut or altered entry is compiled again") {
  REQUIRE(gives_right_code("key"));
  const fs::path entry = fs::directory_iterator(folder)->path();
  for (const int length : {0, 2, 10, 5000}) {
    fs::resize_file(entry, length);
    CHECK(gives_right_code("key"));
  }
  std::fstream(entry, std::ios::in | std::ios::out).seekp(5000).put('x');
  CHECK(gives_right_code("key"));
  CHECK(made == 6);
}

TEST_CASE_METHOD(Cache, "a cache that cannot be written only costs time") {
  std::ofstream(folder) << "a file is in the way";
  CHECK(gives_right_code("key"));
}

TEST_CASE_METHOD(Cache, "writers that share a cache leave only whole entries") {
  constexpr int kKeys = 50;
  std::atomic<int> right = 0;
  const auto fill = [&] {
    for (int key = 0; key < kKeys; ++key) right += gives_right_code(std::to_string(key)) ? 1 : 0;
  };
  std::thread other(fill);
  fill();
  other.join();
  made = 0;
  fill();
  CHECK(right == 3 * kKeys);
  CHECK(made == 0);
  CHECK(std::distance(fs::directory_iterator(folder), {}) == kKeys);
}

}  // namespace sumac::test
