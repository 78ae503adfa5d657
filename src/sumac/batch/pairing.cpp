#include "sumac/batch/pairing.hpp"

#include <algorithm>
#include <numeric>

namespace sumac::batch {
namespace {

/// The last in its name, without leading zeros. Empty if it has none.
std::string_view number_of(const ListedFile& file) {
  constexpr std::string_view kDigits = "0123456789";
  std::string_view name = file.stem().substr(file.stem().rfind('/') + 1);
  name = name.substr(0, name.find_last_of(kDigits) + 1);
  name.remove_prefix(name.find_last_not_of(kDigits) + 1);
  while (name.size() > 1 && name.starts_with('0')) name.remove_prefix(1);
  return name;
}

void warn_of_other_numbers(const std::vector<ListedFile>& leads, const std::vector<ListedFile>& files,
                           const Warn& warn) {
  // As in s1_ch2.tif, the last number may not count the files.
  const auto is_fixed = [](const std::vector<ListedFile>& some) {
    return some.size() > 1 &&
           std::ranges::all_of(some, [&](const ListedFile& one) { return number_of(one) == number_of(some.front()); });
  };
  if (is_fixed(leads) || is_fixed(files)) return;
  const auto [lead, file] = std::ranges::mismatch(leads, files, [](const ListedFile& one, const ListedFile& other) {
    return number_of(one).empty() || number_of(other).empty() || number_of(one) == number_of(other);
  });
  if (lead != leads.end())
    warn(fmt::format("{} goes with {}, though their numbers differ; --pair number goes by those", lead->path,
                     file->path));
}

}  // namespace

Pairing::Pairing(Pair rule, const Input& lead_input, const std::vector<ListedFile>& leads, const Input& input,
                 const std::vector<ListedFile>& files, const Warn& warn)
    : rule_(rule), input_(input), files_(files) {
  if (rule == Pair::Order) {
    // An item that failed earlier in the pipe leaves no frame, and would shift all that follow.
    if (leads.empty()) throw UsageError("the images of a pipe pair up only by stem or number; leave out --pair order");
    if (files.size() != leads.size()) {
      throw Error("'{}' has {} files but '{}' has {}, so they cannot pair up in order", lead_input.name, leads.size(),
                  input.name, files.size());
    }
    warn_of_other_numbers(leads, files, warn);
    return;
  }
  sorted(leads);
  by_key_ = sorted(files);
  std::vector<bool> paired(files.size(), leads.empty());
  for (const ListedFile& lead : leads) paired[&partner(lead, 0) - files.data()] = true;
  if (const auto lone = std::find(paired.begin(), paired.end(), false); lone != paired.end())
    fail_as_unpaired(files[lone - paired.begin()], lead_input.name);
}

const ListedFile& Pairing::partner(const ListedFile& lead, std::size_t position) const {
  if (rule_ == Pair::Order) return files_[position];
  const auto found =
      std::ranges::lower_bound(by_key_, key_of(lead), {}, [&](std::size_t i) { return key_of(files_[i]); });
  if (found == by_key_.end() || key_of(files_[*found]) != key_of(lead)) fail_as_unpaired(lead, input_.name);
  return files_[*found];
}

Pairing::Key Pairing::key_of(const ListedFile& file) const {
  if (rule_ == Pair::Stem) return {{}, file.stem()};
  if (number_of(file).empty())
    throw Error("{}: its name has no number to pair it by; rename it, or use --pair order", file.path);
  return {file.stem().substr(0, file.stem().rfind('/') + 1), number_of(file)};
}

std::vector<std::size_t> Pairing::sorted(const std::vector<ListedFile>& files) const {
  std::vector<std::size_t> order(files.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return std::pair(key_of(files[i]), i); });
  const auto twin = std::ranges::adjacent_find(order, {}, [&](std::size_t i) { return key_of(files[i]); });
  if (twin == order.end()) return order;
  throw Error(
      "{0} and {1} have the same {2}, so they cannot pair up by {2}; rename one, or choose the files with a quoted "
      "glob",
      files[twin[0]].path, files[twin[1]].path, rule_ == Pair::Stem ? "stem" : "number");
}

void Pairing::fail_as_unpaired(const ListedFile& file, const std::string& other_input) const {
  throw Error("{}: no file of '{}' has its {}", file.path, other_input,
              rule_ == Pair::Stem ? "stem; add one, or use --pair order or --pair number" : "number; add one");
}

}  // namespace sumac::batch
