#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/arithmetic.h"
#include "base/source.h"

namespace ptxrun::ptx {

// A declaration's type, such as .u32: a kind and a size.
struct Type {
  enum class Kind : uint8_t { bits, unsigned_integer, signed_integer, floating, bfloat, predicate, opaque };

  Kind kind = Kind::bits;
  uint8_t size = 0;       // In bytes. Opaque types (.texref, .samplerref, .surfref) are 8-byte handles.
  std::string_view name;  // Without its dot: "u32", "f16x2". Static storage.
};

std::optional<Type> parse_type(std::string_view name);

enum class Space : uint8_t { generic, reg, param, local, shared, constant, global, tex };

std::string_view name_of(Space space);

// Part of a variable's initial value: a number's bits, or a symbol's address plus `bits`.
struct InitialValue {
  uint64_t offset = 0;  // In bytes, from the variable's start.
  uint64_t bits = 0;
  std::string_view symbol;
  bool generic = false;         // Written generic(symbol).
  std::optional<uint8_t> byte;  // Written 0xFF00(symbol): only this byte of the address, from the lowest.
};

// A variable, a register or a parameter. Names are views into the module's source.
struct Variable {
  std::string_view name;
  Span span;  // The name.
  Space space = Space::reg;
  Type type;
  uint32_t vector = 1;     // 2 for .v2.
  uint64_t size = 0;       // In bytes, all elements; 0 for an array of unstated length.
  uint32_t alignment = 1;  // As declared, or the natural one.
  bool is_array = false;
  bool is_extern = false;
  bool is_visible = false;           // .visible, .weak or .common.
  bool is_weak = false;              // .weak or .common.
  uint32_t range = 0;                // 5 for `.reg .b32 %r<5>`, whose name is "%r".
  std::optional<Space> pointee;      // Set by .ptr; generic if it names no space.
  Span initializer;                  // The text after "=", if any; see `parse_initializer`.
  std::vector<uint64_t> dimensions;  // Of an array, outermost first.
};

// An .entry or a .func.
struct Function {
  std::string_view name;
  Span span;  // The name.
  bool is_kernel = false;
  bool is_visible = false;  // .visible or .weak.
  bool is_weak = false;
  std::string_view alias_of;  // Set by .alias.
  std::vector<Variable> results;
  std::vector<Variable> parameters;
  std::optional<Dim3> required_block;    // .reqntid
  std::optional<Dim3> max_block;         // .maxntid
  std::optional<Dim3> required_cluster;  // .reqnctapercluster
  bool explicit_cluster = false;         // .explicitcluster
  bool blocks_are_clusters = false;      // .blocksareclusters
  std::optional<uint32_t> max_cluster_rank;
  std::optional<uint32_t> max_registers;      // .maxnreg
  std::optional<uint32_t> min_blocks_per_sm;  // .minnctapersm
  Span body;                                  // With its braces; no file if it is only declared.

  bool is_defined() const { return body.file != nullptr; }
};

// What a module declares. Bodies are skipped, so that an unknown instruction never blocks a run on a GPU.
struct Module {
  // Fit for NVIDIA's compiler: plain ASCII, with the lines of the file as saved.
  std::shared_ptr<const SourceFile> source;
  bool is_machine_code = false;  // Then `source` is only a listing of declarations; see Image.
  uint32_t version = 0;          // 80 for ".version 8.0".
  Span version_span;
  std::string_view target;  // "sm_90a".
  Span target_span;
  uint32_t address_size = 0;  // 0 if it is not stated.
  Span address_size_span;
  std::vector<Function> functions;  // In file order, each once: a definition replaces its declaration.
  std::vector<Variable> variables;
  std::map<uint32_t, std::string> source_files;                   // From .file, for .loc.
  std::unordered_map<std::string_view, uint32_t> function_index;  // By name, into `functions`.
  std::unordered_map<std::string_view, uint32_t> variable_index;  // By name, into `variables`.
  // Names that the source does not spell out: `.global .u32 a<2>` declares a0 and a1.
  std::vector<std::shared_ptr<const std::string>> range_names;
};

// Reads a module from a file's bytes, however an editor saved them. A mistake is bad input, at its place.
Module read_module(std::string name, std::string bytes);

// Bytes that are not listed are zero.
std::vector<InitialValue> parse_initializer(const Variable& variable);

}  // namespace ptxrun::ptx
