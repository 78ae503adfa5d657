#include "common_options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "sumac/graph/neighbours.hpp"
#include "sumac/io/number_text.hpp"

namespace sumac::cli {

const OptionGroup kExpressionOptions = {
    "Expressions",
    {{"-D", "NAME=NUMBER", "Define a constant (repeatable)", kRepeatable},
     {"--size", "WxH[xD]", "The extent, where there is no input"},
     {"--connectivity", "N", "The neighbours of around(): 4 or 8; 6, 18 or 26 (default: 8 or 26)", false, "",
      "4|8|6|18|26"},
     {"--periodic", "AXES", "Join opposite edges, such as xz, for around() and shift()"},
     {"--precision", "f64", "Do all arithmetic in f64"}}};

const OptionGroup kResultOptions = {"Result",
                                    {{"--dtype", "TYPE", "Its type: u8 u16 u32 u64 i8 i16 i32 i64 f16 f32 f64 bool"},
                                     {"--names", "LIST", "Its channels' names"}}};

const OptionGroup kInputOptions = {
    "Inputs (the first four apply to a, or to another input as NAME=VALUE)",
    {{"--channels", "LIST", "Read only these channels, by name, layer or number", kRepeatable},
     {"--part", "PART", "Read this EXR part or TIFF series", kRepeatable},
     {"--axes", "AXES", "An array's axes, slowest first: yxc, cyx, zyx or xyz", kRepeatable, "", "yxc|cyx|zyx|xyz"},
     {"--nodata", "V|none", "The stored value that means missing; it becomes NaN", kRepeatable},
     {"--crop", "BOX", "Read only x,y,w,h or x,y,z,w,h,d of every input"},
     {"--stack", "", "Make the unnamed inputs, in natural order, the slices of a"}}};

const OptionGroup kOutputOptions = {
    "Output",
    {kOutputOption,
     {"--format", "FORMAT", "Such as tif, npy, exr, png, csv (default: by extension)"},
     {"--compression", "LEVEL", "none, fast or small (default: fast)", false, "", "none|fast|small"},
     {"--no-header", "", "Leave out a list's row of column names"},
     {"--force", "", "Allow an output to replace an input"}}};

const OptionGroup kBatchOptions = {"Batches",
                                   {{"--files-from", "FILE", "Take the files of a from this list, one a line"},
                                    {"--batch", "", "Treat even one file as a batch"},
                                    {"--recursive", "", "Enter subfolders, and mirror them in the output"},
                                    {"--pair", "stem|order", "How the files of several inputs pair up (default: stem)"},
                                    {"--skip-existing", "", "Pass over items whose output exists"},
                                    {"--shard", "K/N", "Take every Nth item, starting at K (from 0)"},
                                    {"--fail-fast", "", "Stop at the first bad item"}}};

const OptionGroup kDeviceOptions = {
    "Running",
    {{"--device", "DEVICE", "auto, cpu, cuda or cuda:N (default: $SUMAC_DEVICE, or auto)", false, "", "auto|cpu|cuda"},
     {"--threads", "N", "How many CPU threads (default: all)"},
     {"--max-memory", "SIZE", "Such as 512M or 8G (default: what the machine allows)"},
     {"--quiet", "", "Print no warnings, progress or summary"},
     {"--time", "", "Say where the time went, and on which device"},
     {"--explain", "", "Print the plan and run nothing"}}};

namespace {

std::map<std::string, f64> constants_of(const Arguments& arguments) {
  std::map<std::string, f64> constants;
  for (const std::string& definition : arguments.all("-D")) {
    const auto assignment = parse_assignment(definition);
    const auto value = assignment ? io::parse_number(assignment->value) : std::nullopt;
    if (!value) reject("-D", definition, "NAME=NUMBER");
    constants[variable_name(assignment->name)] = *value;
  }
  return constants;
}

Shape parse_size(const std::string& text) {
  constexpr f64 kMostPixels = 0x1p53;
  const std::vector<std::string> parts = split_at('x', text);
  Triple sides = {0, 0, 1};
  f64 pixels = 1;
  for (std::size_t axis = 0; axis < std::min(parts.size(), sides.size()); ++axis) {
    sides[axis] = io::parse_integer(parts[axis]).value_or(0);
    pixels *= static_cast<f64>(sides[axis]);
  }
  if (parts.size() > sides.size() || std::ranges::min(sides) < 1)
    reject("--size", text, "WxH or WxHxD, such as 640x480");
  if (pixels > kMostPixels) reject("--size", text, "at most 2^53 pixels");
  return {sides[0], sides[1], sides[2]};
}

int parse_connectivity(const std::string& text) {
  for (const int connectivity : kConnectivities) {
    if (text == std::to_string(connectivity)) return connectivity;
  }
  reject("--connectivity", text, fmt::format("one of {}", fmt::join(kConnectivities, ", ")));
}

Periodic parse_periodic(const std::string& axes) {
  if (axes.find_first_not_of("xyz,") != std::string::npos) reject("--periodic", axes, "some of the letters x, y and z");
  return {axes.find('x') != std::string::npos, axes.find('y') != std::string::npos,
          axes.find('z') != std::string::npos};
}

DType parse_type(const std::string& name) {
  if (const auto type = parse_dtype(name)) return *type;
  reject("--dtype", name, "one of u8 u16 u32 u64 i8 i16 i32 i64 f16 f32 f64 bool");
}

std::vector<std::string> parse_names(const std::string& list) {
  std::vector<std::string> names = split_at(',', list);
  const std::set<std::string> distinct(names.begin(), names.end());
  if (distinct.size() != names.size() || distinct.contains(""))
    reject("--names", list, "different names, separated by commas");
  return names;
}

}  // namespace

std::vector<const OptionGroup*> with_job_options(std::vector<const OptionGroup*> stage_groups) {
  stage_groups.insert(stage_groups.end(), {&kInputOptions, &kOutputOptions, &kBatchOptions, &kDeviceOptions});
  return stage_groups;
}

ops::Stage new_stage(const Arguments& arguments) {
  ops::Stage stage;
  stage.scope.constants = constants_of(arguments);
  if (const auto size = arguments.text("--size")) stage.scope.size = parse_size(*size);
  if (const auto text = arguments.text("--connectivity")) stage.scope.connectivity = parse_connectivity(*text);
  if (const auto axes = arguments.text("--periodic")) stage.scope.periodic = parse_periodic(*axes);
  if (arguments.choice("--precision", {"f64"})) stage.precision = Precision::F64;
  if (const auto type = arguments.text("--dtype")) stage.dtype = parse_type(*type);
  if (const auto names = arguments.text("--names")) stage.names = parse_names(*names);
  return stage;
}

Expression add_expression(ops::Stage& stage, Arguments& arguments, const std::string& text) {
  return stage.expressions.emplace_back(arguments.read_script(text));
}

Emits::Emits(ops::Stage& stage, Arguments& arguments) {
  for (const std::string& emit : arguments.all("--emit")) {
    const auto assignment = parse_assignment(emit);
    if (!assignment) reject("--emit", emit, "NAME=EXPR");
    expressions_.emplace_back(assignment->name, add_expression(stage, arguments, assignment->value));
  }
}

std::vector<Emit> Emits::evaluate(const ops::StageContext& context) const {
  std::vector<Emit> emits;
  emits.reserve(expressions_.size());
  for (const auto& [name, expression] : expressions_) emits.push_back({name, context.evaluate(expression)});
  return emits;
}

}  // namespace sumac::cli
