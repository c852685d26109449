#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "plan/plan.h"
#include "record/check.h"
#include "run/results.h"

namespace ptxrun::run {

// What one run left in the buffers that "expect" does not check, for holding other runs to.
class Baseline {
 public:
  Baseline(const plan::Plan& plan, const FinalData& final_data);

  // A check for each such buffer that either run may write, or that differs. Warns of those that cannot be compared.
  std::vector<record::Check> check(const plan::Plan& plan, const FinalData& final_data,
                                   const data::Tolerance& tolerance, Diagnostics& diagnostics) const;

 private:
  struct Kept {
    data::Array data;
    bool is_written = false;
  };

  std::map<std::string, Kept> buffers_;
};

}  // namespace ptxrun::run
