#pragma once

#include "record/record.h"

// Each struct's keys, listed once for both writing and reading. `always` keys are part of the format's minimum;
// `optional` ones are left out while they have their default value.
namespace ptxrun::record {

template <typename Archive>
void list_fields(Archive& archive, const Device* /*tag*/) {
  archive.always("kind", &Device::kind);
  archive.always("name", &Device::name);
  archive.always("driver", &Device::driver);
  archive.optional("ordinal", &Device::ordinal);
  archive.optional("architecture", &Device::architecture);
  archive.optional("sm_count", &Device::sm_count);
  archive.optional("memory_bytes", &Device::memory_bytes);
  archive.optional("copy_engines", &Device::copy_engines);
}

template <typename Archive>
void list_fields(Archive& archive, const Module* /*tag*/) {
  archive.always("name", &Module::name);
  archive.always("files", &Module::files);
  archive.always("hash", &Module::hash);
  archive.always("load_ms", &Module::load_ms);
  archive.optional("log", &Module::log);
}

template <typename Archive>
void list_fields(Archive& archive, const Operation* /*tag*/) {
  archive.always("name", &Operation::name);
  archive.always("kind", &Operation::kind);
  archive.always("stream", &Operation::stream);
  archive.always("start_us", &Operation::start_us);
  archive.always("duration_us", &Operation::duration_us);
  archive.always("waits_for", &Operation::waits_for);
  archive.always("step", &Operation::step);
  archive.optional("line", &Operation::line);
  archive.optional("turn", &Operation::turn);
  archive.optional("subject", &Operation::subject);
  archive.optional("timed", &Operation::timed);
  archive.optional("gated", &Operation::gated);
  archive.optional("bytes", &Operation::bytes);
  archive.optional("flops", &Operation::flops);
  archive.optional("instructions", &Operation::instructions);
}

template <typename Archive>
void list_fields(Archive& archive, const Mismatch* /*tag*/) {
  archive.always("index", &Mismatch::index);
  archive.always("got", &Mismatch::got);
  archive.always("want", &Mismatch::want);
  archive.always("error", &Mismatch::error);
}

template <typename Archive>
void list_fields(Archive& archive, const Check* /*tag*/) {
  archive.always("buffer", &Check::buffer);
  archive.always("passed", &Check::passed);
  archive.always("mismatches", &Check::mismatches);
  archive.always("checked", &Check::checked);
  archive.always("elements", &Check::elements);
  archive.optional("sampled", &Check::sampled);
  archive.optional("unwritten", &Check::unwritten);
  archive.optional("problem", &Check::problem);
  archive.optional("worst", &Check::worst);
  archive.optional("first", &Check::first);
}

template <typename Archive>
void list_fields(Archive& archive, const Output* /*tag*/) {
  archive.always("buffer", &Output::buffer);
  archive.always("file", &Output::file);
  archive.optional("text", &Output::text);
}

template <typename Archive>
void list_fields(Archive& archive, const Diagnostic* /*tag*/) {
  archive.always("severity", &Diagnostic::severity);
  archive.always("message", &Diagnostic::message);
  archive.always("file", &Diagnostic::file);
  archive.always("line", &Diagnostic::line);
  archive.optional("column", &Diagnostic::column);
  archive.optional("hint", &Diagnostic::hint);
  archive.optional("detail", &Diagnostic::detail);
  archive.optional("excerpt", &Diagnostic::excerpt);
  archive.optional("caret", &Diagnostic::caret);
  archive.optional("width", &Diagnostic::width);
}

template <typename Archive>
void list_fields(Archive& archive, const Record* /*tag*/) {
  archive.always("version", &Record::version);
  archive.always("status", &Record::status);
  archive.optional("command", &Record::command);
  archive.optional("spec", &Record::spec);
  archive.optional("description", &Record::description);
  archive.optional("inputs", &Record::inputs);
  archive.optional("params", &Record::params);
  archive.always("device", &Record::device);
  archive.optional("environment", &Record::environment);
  archive.always("modules", &Record::modules);
  archive.always("timer", &Record::timer);
  archive.always("total_us", &Record::total_us);
  archive.optional("repetitions_us", &Record::repetitions_us);
  archive.always("operations", &Record::operations);
  archive.always("checks", &Record::checks);
  archive.optional("outputs", &Record::outputs);
  archive.always("diagnostics", &Record::diagnostics);
  archive.optional("devices", &Record::devices);
}

}  // namespace ptxrun::record
