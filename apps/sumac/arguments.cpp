#include "arguments.hpp"

#include "sumac/io/source.hpp"

namespace sumac::cli {

std::vector<std::string> Arguments::all(std::string_view option) const {
  const auto found = options.find(option);
  return found == options.end() ? std::vector<std::string>() : found->second;
}

std::optional<std::string> Arguments::text(std::string_view option) const {
  if (!has(option)) return std::nullopt;
  return all(option).back();
}

std::string Arguments::read_script(const std::string& script_or_file) {
  if (!script_or_file.starts_with('@')) return script_or_file;
  return std::string(io::load_source(files_read.emplace_back(script_or_file.substr(1))).text());
}

ops::OptionValues Arguments::values_for(const ops::Operation& operation) {
  ops::OptionValues values(operation);
  const auto set = [&](const Option& option, const std::string& text) {
    ops::Setting setting = ops::parse_setting(option, text);
    if (option.takes == Takes::Expression) setting.value = read_script(std::get<std::string>(setting.value));
    if (option.takes == Takes::InputFile) files_read.push_back(text);
    values.set(std::move(setting));
  };
  for (const OptionGroup* group : operation.option_groups()) {
    for (const Option& option : group->options) {
      for (const std::string& text : all(option.name)) set(option, text);
    }
  }
  if (!operation.script.empty()) set(ops::kScript, script);
  return values;
}

}  // namespace sumac::cli
