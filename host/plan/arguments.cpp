#include "plan/arguments.h"

#include <fmt/core.h>

#include "base/overloaded.h"
#include "base/text.h"
#include "plan/data_sources.h"
#include "plan/regions.h"
#include "plan/scalars.h"
#include "ptx/names.h"

namespace ptxrun::plan {
namespace {

constexpr size_t kPointerSize = 8;

[[noreturn]] void refuse_argument_count(const spec::Launch& written, const ptx::Function& kernel) {
  std::string table;
  for (size_t k = 0; k < std::max(written.arguments.size(), kernel.parameters.size()); ++k) {
    table += fmt::format("{:>3}  {:<14}{}\n", k + 1,
                         k < kernel.parameters.size() ? describe_type(kernel.parameters[k]) : "(none)",
                         k < written.arguments.size() ? abridge(written.arguments[k].span.text(), 60) : "(missing)");
  }
  throw input_error(written.arguments_span,
                    fmt::format("'{}' takes {}, but is given {}", ptx::short_name(kernel.name),
                                counted(kernel.parameters.size(), "argument"), written.arguments.size()),
                    "give one for each parameter; null passes a null pointer")
      .with_detail("     parameter     argument\n" + table);
}

class ArgumentBinder {
 public:
  ArgumentBinder(NameScope& scope, Diagnostics& diagnostics, Launch& launch)
      : scope_(scope), diagnostics_(diagnostics), launch_(launch) {}

  void bind(const spec::Argument& argument, const ptx::Variable& parameter) {
    // The driver copies from these bytes, so their alignment here is only a courtesy.
    launch_.arguments.resize(round_up(launch_.arguments.size(), kPointerSize));
    launch_.argument_offsets.push_back(static_cast<uint32_t>(launch_.arguments.size()));
    const std::vector<std::byte> bytes = std::visit(
        Overloaded{[&](const spec::NullArgument&) { return address_bytes("null", parameter); },
                   [&](const spec::Expression& value) { return encode_scalar(evaluate(value, scope_), parameter); },
                   [&](const spec::TypedArgument& typed) { return typed_bytes(typed, argument.span, parameter); },
                   [&](const spec::PointerArgument& pointer) { return pointer_bytes(pointer, parameter); }},
        argument.value);
    launch_.arguments.insert(launch_.arguments.end(), bytes.begin(), bytes.end());
  }

  std::vector<Access> take_accesses() { return std::move(accesses_); }

 private:
  static std::vector<std::byte> address_bytes(std::string_view what, const ptx::Variable& parameter) {
    if (parameter.size != kPointerSize || parameter.type.kind == ptx::Type::Kind::floating) {
      refuse({}, fmt::format("{} is a 64-bit address, but the parameter has type {}", what, describe_type(parameter)),
             "are the arguments in the kernel's order?");
    }
    return std::vector<std::byte>(kPointerSize);
  }

  std::vector<std::byte> pointer_bytes(const spec::PointerArgument& pointer, const ptx::Variable& parameter) {
    const Region target = resolve_slice(pointer.slice, scope_);
    launch_.relocations.push_back({launch_.argument_offsets.back(), target});
    accesses_.push_back({target, pointer.access != spec::Access::in});
    return address_bytes("a buffer", parameter);
  }

  std::vector<std::byte> typed_bytes(const spec::TypedArgument& typed, Span place, const ptx::Variable& parameter) {
    std::vector<std::byte> bytes;
    for (const spec::Value& value : typed.values) {
      const std::vector<std::byte> element = encode_element(value, typed.type, scope_);
      bytes.insert(bytes.end(), element.begin(), element.end());
    }
    if (bytes.size() != parameter.size) {
      refuse({}, fmt::format("this argument has {}, but the parameter, of type {}, has {}",
                             counted(bytes.size(), "byte"), describe_type(parameter), parameter.size));
    }
    if (parameter.type.kind == ptx::Type::Kind::floating && !is_floating(typed.type)) {
      diagnostics_.warn(
          place,
          fmt::format("the kernel will read the bits of this {} as {}", name_of(typed.type), describe_type(parameter)),
          "a plain number is converted to the parameter's type");
    }
    return bytes;
  }

  NameScope& scope_;
  Diagnostics& diagnostics_;
  Launch& launch_;
  std::vector<Access> accesses_;
};

}  // namespace

std::vector<Access> bind_arguments(const spec::Launch& written, const ptx::Function& kernel, NameScope& scope,
                                   Diagnostics& diagnostics, Launch& launch) {
  if (written.arguments.size() != kernel.parameters.size()) refuse_argument_count(written, kernel);
  ArgumentBinder binder(scope, diagnostics, launch);
  Diagnostics mistakes;
  for (size_t k = 0; k < written.arguments.size(); ++k) {
    mistakes.attempt([&] {
      try {
        binder.bind(written.arguments[k], kernel.parameters[k]);
      } catch (Error& error) {
        // An error with no place yet is about the parameter, and not about the argument's own text.
        if (!error.diagnostics().front().file.empty()) throw;
        error.locate(written.arguments[k].span);
        throw std::move(error).with_note(kernel.parameters[k].span,
                                         fmt::format("parameter {} is declared here", k + 1));
      }
    });
  }
  mistakes.throw_if_errors();
  return binder.take_accesses();
}

}  // namespace ptxrun::plan
