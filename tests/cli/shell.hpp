// Runs the real program, as a user would, in a scratch folder.
#pragma once

#include <string>
#include <vector>

#include "sumac/core/image.hpp"
#include "support/catch.hpp"
#include "support/environment.hpp"

namespace sumac::test {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
/// Sanitizers reserve terabytes of address space, and hold on to freed memory.
inline constexpr bool kSanitized = true;
#else
inline constexpr bool kSanitized = false;
#endif

/// "cpu", and "cuda" if `sumac devices` lists one; or the one that SUMAC_TEST_BACKEND names.
const std::vector<std::string>& devices();

/// Where this program and sumac are.
std::filesystem::path programs_folder();

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

/// An image file's header, and its samples channel by channel.
struct Samples {
  ImageInfo info;
  std::vector<std::vector<f64>> channels;

  std::vector<f64> pixel(std::size_t index) const;
  std::vector<f64> last_pixel() const { return pixel(channels.front().size() - 1); }
};

/// In its scripts, `sumac` runs on the device under test and `prepare` is sumac on the CPU. `await_output PID` returns
/// once that process has begun its file, or has ended.
class Shell {
 public:
  explicit Shell(std::string device = "cpu") : device_(std::move(device)) {}

  /// By bash, with pipefail and an empty stdin.
  Outcome run(const std::string& script) const;
  /// Its stdout. The test fails unless every command succeeds.
  std::string ok(const std::string& script) const;
  /// The same, with the rows of CSV joined as in "1 2; 3 4".
  std::string rows(const std::string& script) const;
  /// The rows of the image that a sumac command gives.
  std::string grid(const std::string& command) const { return rows(command + " --format csv"); }
  /// Checks that it exits with `status` and one message that holds each of `parts`, and changes no file.
  void refuses(const std::string& script, int status, const std::vector<std::string>& parts) const;

  void write(const std::string& name, const std::string& bytes) const;
  /// `values` is as in "1 2; 3 4". The extension gives the format.
  void write_grid(const std::string& name, const std::string& values, DType type = DType::F64) const;
  void write_image(const std::string& name, const Image& image) const;
  std::string read(const std::string& name) const;
  Samples read_image(const std::string& name) const;
  /// The files below a folder, hidden ones too, sorted and joined by spaces.
  std::string list(const std::string& folder = ".") const;

 private:
  std::string device_;
  ScratchFolder folder_;
};

/// The numbers in the rows of CSV that follow its header.
std::vector<f64> numbers_below_header(const std::string& csv);
/// The largest difference between two arrays, over the largest magnitude; infinite if their NaNs or sizes differ.
f64 relative_distance(const std::vector<f64>& first, const std::vector<f64>& second);

}  // namespace sumac::test
