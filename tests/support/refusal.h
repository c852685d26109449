#pragma once

#include <string>

#include "base/diagnostic.h"

namespace ptxrun::test {

// What `action` throws, a line for each diagnostic: "file:line:column: message [hint] detail". Empty if it succeeds.
template <typename Action>
std::string refusal_of(Action&& action) {
  std::string text;
  try {
    action();
  } catch (const Error& error) {
    for (const Diagnostic& each : error.diagnostics()) {
      if (each.line > 0) text += each.file + ":" + std::to_string(each.line) + ":" + std::to_string(each.column) + ": ";
      text += each.message + (each.hint.empty() ? "" : " [" + each.hint + "]");
      text += (each.detail.empty() ? "" : " " + each.detail) + "\n";
    }
  }
  return text;
}

}  // namespace ptxrun::test
