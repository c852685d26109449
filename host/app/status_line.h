#pragma once

#include <string_view>

#include "app/options.h"
#include "base/stopwatch.h"

namespace ptxrun::app {

// One line of progress that overwrites itself. It shows only on a terminal, and only once the work has taken a while.
class StatusLine {
 public:
  explicit StatusLine(const Options& options);
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { clear(); }

  void show(std::string_view text);
  void clear();
  void restart() { stopwatch_ = {}; }

 private:
  bool is_wanted_;
  bool is_shown_ = false;
  Stopwatch stopwatch_;
  Stopwatch since_shown_;
};

}  // namespace ptxrun::app
