#pragma once

#include <cstdint>

// Far above real use: they turn a runaway input into a quick refusal. docs/spec.md lists them.
namespace ptxrun::spec::limits {

inline constexpr uint64_t kSpecBytes = 64 << 20;
inline constexpr uint64_t kModuleBytes = 1 << 30;
inline constexpr uint64_t kJsonDepth = 128;
inline constexpr uint64_t kExpressionDepth = 256;
inline constexpr uint64_t kSumDepth = 8;
inline constexpr uint64_t kSumTerms = 100'000'000;
inline constexpr uint64_t kDefinitionDepth = 2048;
inline constexpr uint64_t kFormulaChain = 64;
inline constexpr uint64_t kPatternBytes = 1 << 20;
inline constexpr uint64_t kRank = 32;
inline constexpr uint64_t kPointers = 4'000'000;
inline constexpr uint64_t kArgumentBytes = 32764;
inline constexpr uint64_t kStreams = 1024;
inline constexpr uint64_t kUnrolledSteps = 4'000'000;
inline constexpr uint64_t kPlanBytes = uint64_t{4} << 30;

}  // namespace ptxrun::spec::limits
