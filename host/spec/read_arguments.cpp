#include "spec/read_arguments.h"

#include <fmt/core.h>

#include "base/diagnostic.h"
#include "base/suggest.h"
#include "base/text.h"
#include "spec/fields.h"

namespace ptxrun::spec {
namespace {

bool names_a_buffer(std::string_view text, const NameSet& buffers) {
  const size_t subscript = find_subscript(text);
  const std::string name(trim(text.substr(0, subscript)));
  if (name.find('{') != std::string::npos) return true;
  return subscript < text.size() ? is_usable_name(name) : buffers.contains(name);
}

std::optional<Access> access_named(std::string_view key) {
  if (key == "in") return Access::in;
  if (key == "out") return Access::out;
  return key == "inout" ? std::optional(Access::inout) : std::nullopt;
}

TypedArgument read_typed(const Json& member) {
  const auto type = data::parse_type(member.key);
  if (!type) {
    std::vector<std::string> known = data::type_names();
    known.insert(known.begin(), {"in", "out", "inout"});
    refuse(member.key_span, fmt::format("unknown kind of argument '{}'", member.key),
           suggest(member.key, known, "kinds"));
  }
  TypedArgument typed{.type = *type};
  for (const Json& item : one_or_many(member)) typed.values.push_back(value_of(item));
  return typed;
}

}  // namespace

Argument read_argument(const Json& json, const NameSet& buffers) {
  if (json.is(Json::Kind::null)) return {json.span, NullArgument{}};
  if (json.is(Json::Kind::array)) {
    refuse(json.span, "a list needs a type to be an argument", "write it as {\"i32\": [1, 2, 3]}");
  }
  if (json.is(Json::Kind::string) && names_a_buffer(json.text, buffers)) {
    return {json.span, PointerArgument{slice_of(json), std::nullopt}};
  }
  if (!json.is(Json::Kind::object)) return {json.span, expression_of(json)};
  if (json.items.size() != 1) {
    refuse(json.span, "this argument must have exactly one key", R"(such as {"in": "x"} or {"f32": 2})");
  }
  const Json& member = json.items[0];
  if (const auto access = access_named(member.key)) return {json.span, PointerArgument{slice_of(member), access}};
  return {json.span, read_typed(member)};
}

}  // namespace ptxrun::spec
