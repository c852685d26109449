#pragma once

#include <string_view>

namespace ptxrun::cli {

inline constexpr std::string_view kDescription =
    "Runs GPU kernels from PTX and a JSON spec, with no host program. `ptxrun SPEC` is short for `ptxrun run SPEC`.";

inline constexpr std::string_view kFooter = R"(Examples:
  ptxrun launch_specs/add.json --set a=5 --set b=9
  ptxrun launch_specs/matmul_f32.json --set n=4000 --module ptx/matmul_tiled.ptx
  ptxrun launch_specs/pipeline.json --device cpu --json record.json
  ptxrun inspect kernel.ptx
  ptxrun init kernel.ptx > my_spec.json
  ptxrun check my_spec.json
  ptxrun run --help

A small spec:
  {
    "modules": {"main": "kernel.ptx"},
    "buffers": {"x": {"type": "f32", "shape": [1000], "formula": "i"},
                "y": {"type": "f32", "shape": [1000]}},
    "steps": [{"launch": "twice", "threads": 1000, "block": 256, "args": ["x", "y", 1000]}],
    "expect": {"y": {"formula": "2 * x[i]"}},
    "outputs": {"y": "y.npy"}
  }

Exit codes:
  0  it ran, and every expectation held
  1  a mismatch
  2  bad input: flags, spec, PTX, data, or a launch that cannot be made
  3  a kernel faulted, hung or ran out of time, or the driver crashed
  4  the machine: no usable driver, out of memory, a file that cannot be written)";

inline constexpr std::string_view kRunFooter = R"(Examples:
  ptxrun run spec.json --set n=1024 --out results
  ptxrun run spec.json --variant tiled --repeat 20 --json -)";

inline constexpr std::string_view kReportFooter = R"(Examples:
  ptxrun report record.json
  ptxrun report record.json --html run.html --trace run.trace.json)";

inline constexpr std::string_view kCheckFooter = R"(Examples:
  ptxrun check spec.json
  ptxrun check spec.json --set chunks=64 --json plan.json)";

inline constexpr std::string_view kInspectFooter = R"(Examples:
  ptxrun inspect kernel.ptx
  ptxrun inspect caller.ptx library.ptx --json -)";

inline constexpr std::string_view kInitFooter = R"(Examples:
  ptxrun init kernel.ptx > spec.json
  ptxrun init kernels.cubin dsp::filter > spec.json
  ptxrun init softmax.ptx --metadata softmax.json > spec.json)";

}  // namespace ptxrun::cli
