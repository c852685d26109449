#include "base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "base/text.h"

namespace ptxrun {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("ptxrun", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_level(spdlog::level::off);
    return made;
  }();
  return instance;
}

void log_lines(spdlog::level::level_enum level, std::string_view message) {
  if (!logger().should_log(level)) return;
  for (const std::string_view line : split(trim(message), '\n')) logger().log(level, printable(line));
}

}  // namespace

void set_verbosity(Verbosity verbosity) {
  const bool verbose = verbosity == Verbosity::verbose;
  logger().set_pattern(verbose ? "ptxrun %T.%e: %v" : "ptxrun: %v");
  logger().set_level(verbose ? spdlog::level::debug : spdlog::level::info);
  if (verbosity == Verbosity::quiet) logger().set_level(spdlog::level::off);
}

void log_info(std::string_view message) { log_lines(spdlog::level::info, message); }

void log_detail(std::string_view message) { log_lines(spdlog::level::debug, message); }

}  // namespace ptxrun
