#include "cli/shell.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iterator>
#include <limits>
#include <map>
#include <sstream>

#include "sumac/io/number_text.hpp"
#include "sumac/io/reader.hpp"
#include "sumac/io/writer.hpp"

namespace sumac::test {
namespace {

namespace fs = std::filesystem;

std::map<std::string, fs::file_time_type> files_below(const fs::path& folder) {
  std::map<std::string, fs::file_time_type> files;
  if (!fs::exists(folder)) return files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files[entry.path().lexically_relative(folder)] = entry.last_write_time();
  }
  return files;
}

}  // namespace

const std::vector<std::string>& devices() {
  static const std::vector<std::string> found = []() -> std::vector<std::string> {
    if (!is_backend_wanted("cuda")) return {"cpu"};
    const std::string listing = Shell().ok("sumac devices");
    if (listing.find("\ncuda:0: ") != std::string::npos) {
      return is_backend_wanted("cpu") ? std::vector<std::string>{"cpu", "cuda"} : std::vector<std::string>{"cuda"};
    }
    const std::size_t reason = listing.find('\n') + 1;
    report_missing_gpu(listing.substr(reason, listing.size() - reason - 1));
    return {"cpu"};
  }();
  return found;
}

fs::path programs_folder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

std::vector<f64> Samples::pixel(std::size_t index) const {
  std::vector<f64> values(channels.size());
  std::ranges::transform(channels, values.begin(), [&](const auto& channel) { return channel.at(index); });
  return values;
}

Outcome Shell::run(const std::string& script) const {
  const ScratchFolder notes;
  std::ofstream(notes / "script") << "export PATH=" << programs_folder() << ":$PATH SUMAC_DEVICE=" << device_
                                  << " LC_ALL=C\n"
                                  << "prepare() { SUMAC_DEVICE=cpu sumac \"$@\"; }\n"
                                  << "await_output() { while [[ -e /proc/$1/fd/0 && ! $(ls -l /proc/$1/fd) =~ "
                                     "deleted|/\\.[^/]*\\.tmp ]]; do sleep 0.01; done; }\n"
                                  << "cd " << folder_.path() << '\n'
                                  << script << '\n';
  const std::string command =
      fmt::format("bash -o pipefail '{0}/script' </dev/null >'{0}/out' 2>'{0}/err'", notes.path().string());
  const int status = std::system(command.c_str());
  return {WEXITSTATUS(status), read_file(notes / "out"), read_file(notes / "err")};
}

std::string Shell::ok(const std::string& script) const {
  const Outcome outcome = run("set -e\n" + script);
  INFO(device_ << ": " << script << '\n' << outcome.out << outcome.err);
  REQUIRE(outcome.status == 0);
  return outcome.out;
}

std::string Shell::rows(const std::string& script) const {
  std::string joined;
  for (const char letter : ok(script)) joined += letter == '\n' ? "; " : std::string(1, letter == ',' ? ' ' : letter);
  return joined.substr(0, joined.size() - 2);
}

void Shell::refuses(const std::string& script, int status, const std::vector<std::string>& parts) const {
  const auto before = files_below(folder_.path());
  const Outcome outcome = run(script);
  INFO(device_ << ": " << script << '\n' << outcome.err);
  CHECK(outcome.status == status);
  CHECK(outcome.out.empty());
  CHECK(outcome.err.starts_with("sumac: "));
  CHECK(outcome.err.find("\nsumac: ") == std::string::npos);
  for (const std::string& part : parts) CHECK_THAT(outcome.err, mentions(part));
  const bool files_are_unchanged = files_below(folder_.path()) == before;
  CHECK(files_are_unchanged);
}

void Shell::write(const std::string& name, const std::string& bytes) const {
  fs::create_directories((folder_ / name).parent_path());
  write_file(folder_ / name, bytes);
}

void Shell::write_grid(const std::string& name, const std::string& values, DType type) const {
  std::string spaced = values;
  std::ranges::replace(spaced, ';', ' ');
  std::istringstream stream(spaced);
  const std::vector<std::string> cells(std::istream_iterator<std::string>(stream), {});
  const i64 height = std::ranges::count(values, ';') + 1;
  const Image image = Image::allocate({name, {std::ssize(cells) / height, height}, type, {"Y"}, {}, {}});
  for (i64 i = 0; i < std::ssize(cells); ++i) REQUIRE(io::parse_sample(cells[i], type, image.planes[0].data(), i));
  write_image(name, image);
}

void Shell::write_image(const std::string& name, const Image& image) const {
  fs::create_directories((folder_ / name).parent_path());
  io::Output output(folder_ / name);
  io::write_image(output, io::format_of_output(name), image);
  output.commit();
}

std::string Shell::read(const std::string& name) const { return read_file(folder_ / name); }

Samples Shell::read_image(const std::string& name) const {
  const Image image = io::open_image(folder_ / name).read();
  Samples samples{image.info, {}};
  for (const Buffer& plane : image.planes) {
    std::vector<f64>& channel = samples.channels.emplace_back(image.info.shape.pixels());
    for (i64 i = 0; i < std::ssize(channel); ++i) channel[i] = sample_as_f64(plane.data(), image.info.dtype, i);
  }
  return samples;
}

std::string Shell::list(const std::string& folder) const {
  std::string names;
  for (const auto& [name, time] : files_below(folder_ / folder)) names.append(names.empty() ? "" : " ").append(name);
  return names;
}

std::vector<f64> numbers_below_header(const std::string& csv) {
  std::string body = csv.substr(csv.find('\n') + 1);
  std::ranges::replace(body, ',', ' ');
  std::istringstream cells(body);
  std::vector<f64> numbers;
  for (std::string cell; cells >> cell;) numbers.push_back(std::stod(cell));
  return numbers;
}

f64 relative_distance(const std::vector<f64>& first, const std::vector<f64>& second) {
  constexpr f64 kUnlike = std::numeric_limits<f64>::infinity();
  if (first.size() != second.size()) return kUnlike;
  f64 difference = 0;
  f64 magnitude = std::numeric_limits<f64>::min();
  for (std::size_t i = 0; i < first.size(); ++i) {
    if (first[i] == second[i] && std::isinf(first[i])) continue;
    if (std::isnan(first[i]) && std::isnan(second[i])) continue;
    if (!std::isfinite(first[i]) || !std::isfinite(second[i])) return kUnlike;
    difference = std::max(difference, std::abs(first[i] - second[i]));
    magnitude = std::max(magnitude, std::abs(first[i]));
  }
  return difference / magnitude;
}

}  // namespace sumac::test
