#include "sumac/batch/console.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "sumac/io/system_calls.hpp"
#include "sumac/io/text.hpp"

namespace sumac::batch {
namespace {

constexpr f64 kRedrawSeconds = 0.1;
/// An image that is done sooner needs no bar.
constexpr f64 kLongImageSeconds = 0.5;
constexpr i64 kBarWidth = 20;

/// A failure here could be reported nowhere.
void write_to_stderr(std::string_view text) try {
  io::write_all(STDERR_FILENO, text.data(), text.size());
} catch (...) {  // NOLINT(bugprone-empty-catch)
}

std::string bar_text(f64 share) {
  return fmt::format("[{:<{}}]", std::string(static_cast<std::size_t>(kBarWidth * share), '#'), kBarWidth);
}

std::string clock_text(f64 seconds) {
  const i64 whole = std::lround(seconds);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

/// Where the two lines that fail_at() ends a message with begin, or else its end.
std::size_t start_of_excerpt(std::string_view message) {
  const std::size_t caret_line = message.rfind('\n');
  const bool has_caret = caret_line != std::string_view::npos && message.ends_with("  ^") &&
                         message.find_first_not_of(' ', caret_line + 1) == message.size() - 1;
  return has_caret ? std::min(message.substr(0, caret_line).rfind('\n'), caret_line) : message.size();
}

}  // namespace

std::string without_controls(std::string_view text) {
  std::string shown;
  int continuations = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<u8>(text[i]);
    // U+0080 to U+009F are controls too, in UTF-8 or as bytes by themselves.
    const auto is_upper_control = [&](std::size_t at) {
      return at < text.size() && static_cast<u8>(text[at]) >> 5U == 4;
    };
    if (byte == 0xc2 && is_upper_control(i + 1)) {
      shown += fmt::format("\\u{:04x}", static_cast<u8>(text[++i]));
      continuations = 0;
      continue;
    }
    const bool is_control = byte < ' ' || byte == 0x7f || (is_upper_control(i) && continuations <= 0);
    shown += is_control ? fmt::format("\\x{:02x}", byte) : std::string(1, text[i]);
    const int leading_ones = std::countl_one(byte);
    continuations = (leading_ones == 1 ? continuations : leading_ones) - 1;
  }
  return shown;
}

void print_message(std::string_view message) { print_message_before(message, {}); }

void print_message_before(std::string_view message, std::string_view lines) {
  const std::size_t excerpt = start_of_excerpt(message);
  std::string text = "sumac: " + without_controls(message.substr(0, excerpt)) + '\n';
  for (const std::string_view line : io::words(message.substr(excerpt), "\n")) text += without_controls(line) + '\n';
  write_to_stderr(text.append(lines));
}

Console::Console(bool quiet) : quiet_(quiet), terminal_(isatty(STDERR_FILENO) != 0) {}

Console::~Console() { erase_progress(); }

void Console::say(std::string_view message) {
  const std::scoped_lock lock(mutex_);
  erase_progress();
  print_message(message);
}

Warn Console::warner() {
  return [this](const std::string& remark) {
    if (!quiet_) say("warning: " + remark);
  };
}

void Console::show_progress(const Tally& tally, std::optional<i64> total) {
  if (quiet_ || !terminal_) return;
  draw_progress([&](f64 now) {
    const i64 passed = tally.done + tally.skipped + tally.failed;
    const f64 rate = static_cast<f64>(tally.done + tally.failed) / now;
    if (!total || rate == 0) return fmt::format("{} items, {:.1f}/s", passed, rate);
    return fmt::format("{} {}/{} items, {:.1f}/s, {} left",
                       bar_text(static_cast<f64>(passed) / static_cast<f64>(*total)), passed, *total, rate,
                       clock_text(static_cast<f64>(*total - passed) / rate));
  });
}

std::function<void(f64)> Console::image_progress() {
  if (quiet_ || !terminal_) return nullptr;
  return [this](f64 share) {
    if (watch_.seconds() < kLongImageSeconds || share < 1e-3) return;
    draw_progress([&](f64 now) {
      return fmt::format("{} {:.0f}%, {} left", bar_text(share), 100 * share, clock_text(now * (1 - share) / share));
    });
  };
}

void Console::draw_progress(const std::function<std::string(f64)>& text) {
  const std::scoped_lock lock(mutex_);
  const f64 now = watch_.seconds();
  if (last_drawn_ > 0 && now - last_drawn_ < kRedrawSeconds) return;
  last_drawn_ = now;
  write_to_stderr("\r" + text(now) + "\x1b[K");
  progress_visible_ = true;
}

void Console::summarise(const Tally& tally) {
  if (quiet_) return;
  const f64 seconds = watch_.seconds();
  say(fmt::format("{} done, {} skipped, {} failed in {:.2f} s ({:.1f} a second)", tally.done, tally.skipped,
                  tally.failed, seconds, static_cast<f64>(tally.done) / seconds));
}

void Console::erase_progress() {
  if (std::exchange(progress_visible_, false)) write_to_stderr("\r\x1b[K");
}

}  // namespace sumac::batch
