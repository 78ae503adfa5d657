#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "sumac/backend/gpu/kernels/launch.hpp"
#include "sumac/backend/gpu/steps.hpp"
#include "sumac/backend/gpu/tuning.hpp"

namespace sumac::gpu {
namespace {

/// The text of measure.cuh's `Sums`.
class SumsText {
 public:
  SumsText(const MeasureStep& step, Source& source) : source_(source) {
    for (const MeasureStep::Part& part : step.parts) add(part);
  }

  std::string text() const {
    return fmt::format(R"(struct Sums {{
{}  SUMAC_INLINE void start(const Args& args, u32 row) {{
{}  }}
  SUMAC_INLINE void add(const Sample& sample, int step) {{
{}  }}
  template <class Sink>
  SUMAC_INLINE void flush(Sink& sink, const u64 (&start)[3]) const {{
{}  }}
}};
)",
                       members_, start_, add_, flush_);
  }

 private:
  /// The name of a member that holds it.
  std::string centre(const MeasureStep::Centre& columns) {
    const auto [known, is_new] =
        centres_.try_emplace({columns.pivots, columns.scales}, fmt::format("c{}", centres_.size()));
    if (!is_new) return known->second;
    const std::string pivots = source_.plane(columns.pivots);
    members_ += fmt::format("  measure::Centre {}{{}};\n", known->second);
    start_ += fmt::format("    {} = {{read_one<f64>({}, row), read_one<f64>({}, row)}};\n", known->second, pivots,
                          source_.plane(columns.scales));
    return known->second;
  }

  void add(const MeasureStep::Part& part) {
    const Measure& measure = part.measure;
    std::vector<std::string> operands(measure.operands());
    for (std::size_t i = 0; i < operands.size(); ++i) {
      operands[i] = fmt::format("sample.v{}", part.operand + i);
      if (!part.centres.empty()) operands[i] = fmt::format("{}.of({})", centre(part.centres[i]), operands[i]);
    }
    std::string type = "WideSum";
    std::string term = fmt::format("{}", fmt::join(operands, ", "));
    std::string flush = fmt::format("flush(sink, {})", part.word);
    switch (measure.kind) {
      case Measure::Kind::Place:
        type = "Line";
        term = "step";
        flush = fmt::format("flush<{}, {}, 1>(sink, {}, start)", measure.size, measure.full, part.word);
        break;
      case Measure::Kind::Count: type = "Count"; break;
      case Measure::Kind::Extent: type = fmt::format("Extent<{}, {}>", name_of(measure.type), measure.full); break;
      case Measure::Kind::WholeSum: term = fmt::format("measure::whole_product({})", term); break;
      case Measure::Kind::ScaledSum: term = fmt::format("measure::fixed_product({})", term); break;
    }
    members_ += fmt::format("  measure::{} m{};\n", type, part.word);
    add_ += fmt::format("    m{}.add({});\n", part.word, term);
    flush_ += fmt::format("    m{}.{};\n", part.word, flush);
  }

  Source& source_;
  std::map<std::pair<Slot, Slot>, std::string> centres_;
  std::string members_;
  std::string start_;
  std::string add_;
  std::string flush_;
};

Kernels compile(Device& device, const MeasureStep& step) {
  Source source("measure", step.shape);
  std::vector<std::string> members;
  std::string sample;
  for (const int result : step.load.results) {
    members.push_back(members.empty() ? "row" : fmt::format("v{}", members.size()));
    sample += fmt::format("  {} {};\n", name_of(step.load.code[result].type), members.back());
  }
  source.add_text(fmt::format("struct Sample {{\n{}}};\n{}", sample, SumsText(step, source).text()));
  source.add_program("Load", step.load, members);
  source.add_kernel("measure_pixels", kThreads, "MeasureLaunch",
                    fmt::format("measure_columns<Sample, Sums, {}, Load>", measured_in_flight(step.load.code.size())));
  return source.compile(device);
}

}  // namespace

Task prepare_step(Device& device, const MeasureStep& step) {
  return {[&device, &step, kernels = compile(device, step)](Frame& frame) {
    const i64 rows = frame.slots[step.rows].list_rows();
    require_room_for_columns(frame, rows, step.words.size());
    const Buffer& table =
        frame.carried([&] { return device.zeros(step.words.size() * column_pitch(rows) * sizeof(u64)); });
    const Shape& shape = step.shape;
    const Band pixels = shape.pixels_in(frame.band);
    const i64 in_thread = std::clamp(pixels.count / kEnoughMeasureThreads, kFewestMeasuredRows, kMostMeasuredRows);
    const i64 pieces = divide_up(shape.is_volume() ? shape.height : frame.band.count, in_thread);
    const i64 threads = shape.width * pieces * (shape.is_volume() ? frame.band.count : 1);
    kernels.launch("measure_pixels", divide_up(threads, kThreads), kernels.bind(frame, shape),
                   MeasureLaunch{pixels.first / shape.width, pixels.end() / shape.width, in_thread, pieces,
                                 table.as<u64>(), column_pitch(rows)});
    if (frame.band.end() == shape.layers()) fill_columns(frame, step, table, rows);
  }};
}

}  // namespace sumac::gpu
