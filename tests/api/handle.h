#pragma once

#include <gmock/gmock.h>
#include <ptxrun.h>

#include <cstdlib>
#include <string>
#include <vector>

namespace ptxrun::test {

inline const char* device_under_test() {
  const char* chosen = std::getenv("PTXRUN_TEST_DEVICE");
  return chosen != nullptr ? chosen : "cpu";
}

// y = a * x + 1, as long as the data given for x. `more` adds members.
inline std::string affine_spec(const std::string& more = "", const std::string& steps = "@") {
  const std::string launch =
      R"json({"launch": "affine", "threads": "len(x)", "block": 128, "args": ["x", "y", "a", 1, "len(x)"]})json";
  return R"json({"params": {"a": 2}, "modules": {"main": "ptx/affine.ptx"}, "streams": ["up", "down"],
    "buffers": {"x": {"type": "f32"}, "y": {"type": "f32", "shape": ["len(x)"]}}, )json" +
         more + R"("steps": [)" + std::string(steps).replace(steps.find('@'), 1, launch) + "]}";
}

class Handle {
 public:
  explicit Handle(const std::string& spec, std::vector<const char*> params = {},
                  const char* device = device_under_test()) {
    params.push_back(nullptr);
    ptxrun_open_string(spec.c_str(), nullptr, params.data(), device, &handle_);
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { ptxrun_close(handle_); }

  operator ptxrun_handle*() const { return handle_; }
  std::string error() const { return ptxrun_error(handle_); }
  std::string record() const { return ptxrun_record(handle_); }

  ptxrun_status run(const std::vector<float>& x, std::vector<float>& y) const {
    ptxrun_bind_input(handle_, "x", x.data(), x.size() * sizeof(float));
    ptxrun_bind_output(handle_, "y", y.data(), y.size() * sizeof(float));
    return ptxrun_run(handle_);
  }

  std::vector<float> result_for(const std::vector<float>& x) const {
    std::vector<float> y(x.size());
    EXPECT_EQ(run(x, y), PTXRUN_OK) << error();
    return y;
  }

 private:
  ptxrun_handle* handle_ = nullptr;
};

}  // namespace ptxrun::test
