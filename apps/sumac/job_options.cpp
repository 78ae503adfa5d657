#include "job_options.hpp"

namespace sumac::cli {
namespace {

/// An option that may be given once for each input.
constexpr Option for_each_input(std::string_view name, std::string_view value, std::string_view help,
                                std::string_view choices = {}) {
  return {.name = name, .takes = Takes::Text, .value = value, .help = help, .choices = choices, .repeatable = true};
}

}  // namespace

const OptionGroup kInputOptions = {
    "Inputs (the first four apply to a, or to another input as NAME=VALUE)",
    {for_each_input("--channels", "LIST", "Read only these channels, by name, layer or number"),
     for_each_input("--part", "PART", "Choose one of a file's images: a part, series, HDU, dataset, array or level"),
     for_each_input("--axes", "AXES", "What the axes are, in the order of a NumPy shape: yxc, cyx, zyx, tyx and so on",
                    "yxc|cyx|zyx|xyz|tyx|tzyx"),
     for_each_input("--nodata", "V|none", "The stored value that means missing; it becomes NaN"),
     for_each_input("--frame", "T", "Read this time point, from 0, of every input that has them; or NAME=T of one"),
     {"--raw", Takes::Nothing, "", "Read the stored numbers: no palette, inversion, scaling of bits, scale or offset"},
     {"--scaled", Takes::Nothing, "", "Apply a GeoTIFF's scale and offset, or ImageJ's calibration"},
     {"--extent", Takes::Choice, "a|common|all",
      "Align the inputs by where they lie, and take a's box, their overlap or all"},
     {"--crop", Takes::Text, "BOX", "Read only x,y,w,h or x,y,z,w,h,d of every input"},
     {"--stack", Takes::Nothing, "", "Make one volume of the unnamed inputs, sorted by name (s2 before s10)"}}};

const OptionGroup kOutputOptions = {
    "Output",
    {kOutputOption,
     {"--format", Takes::Text, "FORMAT", "Such as tif, npy, png, csv, imagej, zarr2 (default: by extension)"},
     {.name = "--compression",
      .takes = Takes::Choice,
      .value = "LEVEL",
      .help = "none, fast or small",
      .default_value = "fast",
      .choices = "none|fast|small"},
     {"--chunks", Takes::Text, "WxH[xD]", "The chunks of a Zarr output (default: 512x512, or 256x256x16)"},
     {"--no-header", Takes::Nothing, "", "Leave out a list's row of column names"},
     {"--force", Takes::Nothing, "", "Allow an output to replace an input"}}};

const OptionGroup kBatchOptions = {
    "Batches",
    {{"--files-from", Takes::Text, "FILE", "Take the files of a from this list, one a line"},
     {"--batch", Takes::Nothing, "", "Treat even one file as a batch"},
     {"--recursive", Takes::Nothing, "", "Enter subfolders, and mirror them in the output"},
     {"--each", Takes::Choice, "t|z", "Make a batch of each file's time points or slices"},
     {"--pair", Takes::Choice, "stem|order|number", "How the files of several inputs pair up", "stem"},
     {"--skip-existing", Takes::Nothing, "", "Skip inputs whose output exists; resume an unfinished Zarr store"},
     {"--shard", Takes::Text, "K/N", "Do part K (from 0) of N: every Nth input, or block of a Zarr output"},
     {"--fail-fast", Takes::Nothing, "", "Stop at the first input that fails"}}};

const OptionGroup kDeviceOptions = {
    "Running",
    {{.name = "--device",
      .takes = Takes::Text,
      .value = "DEVICE",
      .help = "auto, cpu, cuda or cuda:N (default: $SUMAC_DEVICE, or auto)",
      .choices = "auto|cpu|cuda"},
     {.name = "--threads",
      .takes = Takes::Integer,
      .value = "N",
      .help = "How many CPU threads (default: all)",
      .least = 1,
      .most = 1024},
     {"--max-memory", Takes::Text, "SIZE",
      "Bound the process's memory, not the image: 512M, 8G (default: what the machine allows)"},
     {"--max-gpu-memory", Takes::Text, "SIZE",
      "The same for the GPU's memory (default: three quarters of what is free)"},
     {"--quiet", Takes::Nothing, "", "Print no warnings, progress or summary"},
     {"--time", Takes::Nothing, "", "Say where the time went, and on which device"},
     {"--explain", Takes::Nothing, "", "Print what would be computed, and on which device, and run nothing"}}};

std::vector<const OptionGroup*> with_job_options(std::vector<const OptionGroup*> stage_groups) {
  stage_groups.insert(stage_groups.end(), {&kInputOptions, &kOutputOptions, &kBatchOptions, &kDeviceOptions});
  return stage_groups;
}

}  // namespace sumac::cli
