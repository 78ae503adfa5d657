#include "inputs.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "sumac/batch/listing.hpp"
#include "sumac/io/number_text.hpp"

namespace sumac::cli {
namespace {

using batch::Input;
using ops::Stage;

/// x, y and z are positions.
constexpr char kLastLetter = 'w';

/// A later stage's `a` is not an input, but the stage before.
std::set<std::string> names_read(const std::vector<Stage>& stages, const std::string& first_input) {
  std::set<std::string> names;
  for (const Stage& stage : stages) {
    const bool first = &stage == &stages.front();
    for (const std::string& name : stage.input_names(first ? first_input : "a")) {
      if (first || name != "a") names.insert(name);
    }
  }
  return names;
}

bool may_be_read(const std::string& name, const std::vector<Stage>& stages) {
  return names_read(stages, "a").contains(name);
}

Input* find_input(std::vector<Input>& inputs, const std::string& name) {
  const auto found = std::ranges::find(inputs, name, &Input::name);
  return found == inputs.end() ? nullptr : &*found;
}

std::string free_letter(std::vector<Input>& inputs) {
  for (char letter = 'a'; letter <= kLastLetter; ++letter) {
    if (find_input(inputs, {letter}) == nullptr) return {letter};
  }
  throw UsageError("there are more inputs than letters; name them as NAME=PATH, or make them one with --stack");
}

/// A name that expressions share among them stands for an input only where the operands leave no other reading: where
/// they take just the letters that are read.
std::set<std::string> names_of_inputs(std::set<std::string> read, const std::vector<Stage>& stages,
                                      std::vector<Input> named, std::size_t unnamed) {
  for (; unnamed > 0 && named.size() < read.size() && read.contains(free_letter(named)); --unnamed)
    named.push_back({free_letter(named), {}, {}, false, {}});
  for (const Stage& stage : stages) {
    for (const std::string& name : stage.optional_names()) {
      if (unnamed > 0 || find_input(named, name) == nullptr) read.erase(name);
    }
  }
  return read;
}

std::vector<Input> name_operands(const Arguments& arguments, const std::vector<Stage>& stages) {
  std::vector<Input> inputs;
  std::vector<std::string> unnamed;
  for (const std::string& operand : arguments.operands) {
    auto named = as_named_input(operand);
    // Where 't=*.png' could be read either way, it names an input only if one of that name is read.
    if (named && !may_be_read(canonical_name(named->name), stages) && batch::finds_files(operand)) named.reset();
    if (operand.empty() || (named && named->value.empty())) throw UsageError("an input's path is empty: '{}'", operand);
    if (!named) {
      unnamed.push_back(operand);
      continue;
    }
    const std::string name = ops::variable_name(named->name);
    if (io::parse_number(named->value) && !batch::path_exists(named->value))
      throw UsageError("{}: there is no such file; for a constant, write -D {}", named->value, operand);
    if (find_input(inputs, name) != nullptr) throw UsageError("two inputs are named '{}'; rename one", name);
    inputs.push_back({name, {named->value}, {}, false, {}});
  }

  if (const auto list = arguments.text("--files-from")) {
    if (find_input(inputs, "a") != nullptr)
      throw UsageError("--files-from gives the files of 'a', so leave out a=PATH");
    inputs.push_back({"a", {}, *list, false, {}});
  }
  for (const Stage& stage : stages) {
    for (const auto& [name, path] : stage.own_inputs) inputs.push_back({name, {path}, {}, false, {}});
  }
  std::set<std::string> read = names_read(stages, "");
  if (stages.front().reads == Stage::Reads::FirstInput) read.insert("a");
  read = names_of_inputs(read, stages, inputs, unnamed.size());
  const bool a_is_named = find_input(inputs, "a") != nullptr && !arguments.has("--files-from");
  const bool wants_others = std::ranges::any_of(
      read, [&](const std::string& name) { return name != "a" && find_input(inputs, name) == nullptr; });
  const bool all_are_a = !a_is_named && (arguments.has("--stack") || !wants_others);
  for (const std::string& path : unnamed) {
    if (Input* a = find_input(inputs, "a"); a != nullptr && all_are_a)
      a->paths.push_back(path);
    else
      inputs.push_back({free_letter(inputs), {path}, {}, false, {}});
  }
  if (Input* a = find_input(inputs, "a")) std::rotate(inputs.data(), a, a + 1);
  return inputs;
}

void require_stdin_once(const std::vector<Input>& inputs, const Arguments& arguments) {
  auto readers = std::ranges::count(arguments.files_read, "-");
  for (const Input& input : inputs) {
    const auto dashes = std::ranges::count(input.paths, "-");
    if (dashes > 0 && (input.stack || batch::is_collection(input)))
      throw UsageError("stdin cannot be one of several files, or a --stack; give the files by name");
    readers += dashes + (input.files_from == "-" ? 1 : 0);
  }
  if (readers > 1) throw UsageError("stdin can be read only once; give the other input as a file");
}

/// A time point without a name is for every input that has them.
void apply_frames(std::vector<Input>& inputs, const Arguments& arguments) {
  for (const std::string& text : arguments.all("--frame")) {
    const bool is_named = ops::parse_assignment(text).has_value();
    const auto [name, value] = addressed(text);
    const std::optional<i64> frame = io::parse_integer(value);
    if (!frame || *frame < 0) ops::reject("--frame", text, "T or NAME=T, with a whole number from 0");
    if (is_named ? find_input(inputs, name) == nullptr : inputs.empty())
      throw UsageError("--frame is for the input '{}', but there is none of that name", name);
    if (!is_named && arguments.text("--each") == "t")
      throw UsageError("--frame does not go with --each t, unless it is for one input, as in --frame b=0");
    for (Input& input : inputs) {
      io::ReadOptions& options = input.options;
      if (is_named ? input.name != name : options.frame && !options.may_lack_frames && inputs.size() > 1) continue;
      options.frame = frame;
      options.may_lack_frames = !is_named && inputs.size() > 1;
    }
  }
}

void apply_input_options(std::vector<Input>& inputs, const Arguments& arguments) {
  const auto input_for = [&](std::string_view option, const std::string& name) -> Input& {
    if (Input* input = find_input(inputs, name)) return *input;
    throw UsageError("{} is for the input '{}', but there is none of that name", option, name);
  };
  using Options = io::ReadOptions;
  for (const auto& [option, member] : {std::pair{"--channels", &Options::channels},
                                       {"--part", &Options::part},
                                       {"--axes", &Options::axes},
                                       {"--nodata", &Options::nodata}}) {
    for (const std::string& text : arguments.all(option)) {
      const auto [name, value] = addressed(text);
      std::string& setting = input_for(option, name).options.*member;
      if (!setting.empty()) throw UsageError("{} is given twice for '{}'; give it once", option, name);
      if (value.empty()) ops::reject(option, text, "VALUE or NAME=VALUE");
      setting = value;
    }
  }
  apply_frames(inputs, arguments);
  if (arguments.has("--raw") && arguments.has("--scaled"))
    throw UsageError("--raw does not go with --scaled; give one");
  for (Input& input : inputs) {
    input.options.raw = arguments.has("--raw");
    input.options.scaled = arguments.has("--scaled");
  }
  if (arguments.has("--stack")) input_for("--stack", "a").stack = true;
  if (const auto box = arguments.text("--crop")) {
    if (inputs.empty()) throw UsageError("--crop applies to inputs, but there are none");
    for (Input& input : inputs) input.options.crop = io::parse_box(*box, "--crop");
  }
}

}  // namespace

std::optional<Assignment> as_named_input(const std::string& operand) {
  auto named = ops::parse_assignment(operand);
  if (!named || batch::path_exists(operand)) return std::nullopt;
  return batch::finds_files(operand) && !batch::finds_files(named->value) ? std::nullopt : named;
}

Assignment addressed(const std::string& option_value) {
  const auto named = ops::parse_assignment(option_value);
  return named ? Assignment{canonical_name(named->name), named->value} : Assignment{"a", option_value};
}

void require_known_names(const std::vector<Input>& inputs, const std::vector<Stage>& stages) {
  for (const Stage& stage : stages) {
    std::vector<std::string> known(inputs.size());
    std::ranges::transform(inputs, known.begin(), &Input::name);
    if (&stage != &stages.front()) known.emplace_back("a");
    for (const auto& [name, value] : stage.scope.constants) {
      if (std::ranges::count(known, name) > 0)
        throw UsageError("'{}' names both an input and a constant; rename one", name);
      known.push_back(name);
    }
    std::ranges::copy(stage.optional_names(), std::back_inserter(known));
    for (const Expression& expression : stage.expressions) expression.require_names(known);
  }
}

void require_all_used(const std::vector<Input>& inputs, const std::vector<Stage>& stages) {
  const std::set<std::string> read = names_read(stages, inputs.empty() ? "" : inputs.front().name);
  for (const Input& input : inputs) {
    if (read.contains(input.name)) continue;
    throw UsageError("{}: nothing uses this input, '{}'; use it or leave it out",
                     input.paths.empty() ? input.files_from : input.paths.front(), input.name);
  }
  for (std::size_t i = 1; i < stages.size(); ++i) {
    if (std::ranges::count(stages[i].input_names("a"), "a") == 0)
      throw UsageError("stage {} does not use 'a', the result of the stage before it", i + 1);
  }
}

io::ReadOptions read_options_of(const Arguments& arguments) {
  std::vector<Input> only{{"a", {}, {}, false, {}}};
  apply_input_options(only, arguments);
  return only.front().options;
}

std::vector<Input> bind_inputs(const Arguments& arguments, const std::vector<Stage>& stages) {
  const Stage& first = stages.front();
  const std::set<std::string> read = names_read(stages, "");
  std::vector<Input> inputs = name_operands(arguments, stages);

  const bool lacks_extent = first.reads == Stage::Reads::FirstInput && inputs.empty() && !first.scope.size;
  const bool from_stdin = (read.contains("a") || lacks_extent) && find_input(inputs, "a") == nullptr;
  if (from_stdin) inputs.insert(inputs.begin(), {"a", {"-"}, {}, false, {}});
  require_known_names(inputs, stages);
  require_all_used(inputs, stages);
  if (from_stdin && isatty(STDIN_FILENO) != 0)
    throw UsageError("{0} needs an input; name a file or pipe one in, and see 'sumac {0} --help'", first.command);
  apply_input_options(inputs, arguments);
  require_stdin_once(inputs, arguments);
  return inputs;
}

}  // namespace sumac::cli
