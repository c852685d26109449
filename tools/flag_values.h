#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "app/options.h"

// Each reads the value of `flag`, or refuses it.
namespace ptxrun::cli {

// 0 or more.
double parse_amount(std::string_view flag, const std::string& text);
// 1 or more.
uint64_t parse_count(std::string_view flag, const std::string& text);
// "2%" is 0.02.
double parse_percentage(std::string_view flag, const std::string& text);
app::Shard parse_shard(const std::string& text);
// The index of the word.
size_t parse_choice(std::string_view flag, const std::string& text, std::span<const std::string_view> words);

}  // namespace ptxrun::cli
