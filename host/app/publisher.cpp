#include "app/publisher.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/paths.h"
#include "base/system.h"
#include "record/json.h"
#include "report/diagnostics.h"
#include "report/summary.h"

namespace ptxrun::app {
namespace {

void print_diagnostics(const std::vector<Diagnostic>& diagnostics) {
  print(StandardStream::error,
        report::render_diagnostics(diagnostics, {.colour = wants_colour(StandardStream::error)}));
}

// Drops a report that would replace a file which the run read or wrote.
void spare_the_runs_files(std::optional<OutputFile>& report, std::string_view flag, record::Record& record) {
  if (!report) return;
  std::vector<std::string> files = record.inputs;
  files.push_back(record.spec);
  for (const record::Output& output : record.outputs) files.push_back(output.file);
  if (std::ranges::none_of(files, [&](const std::string& file) { return is_same_file(file, report->path()); })) return;
  record.fail({Status::invalid, fmt::format("{} would replace '{}', which the run itself uses", flag, report->path()),
               "give it another name"});
  report.reset();
}

}  // namespace

Publisher::Publisher(const Options& options) : options_(options) {
  if (options.json && !options.prints_record()) json_.emplace(*options.json);
}

int Publisher::publish(record::Record record) {
  spare_the_runs_files(json_, "--json", record);
  print_diagnostics(record.diagnostics);
  const StandardStream stream = options_.prints_record() ? StandardStream::error : StandardStream::output;
  const report::Style style{.colour = wants_colour(stream), .verbose = options_.verbosity == Verbosity::verbose};
  print(stream, options_.verbosity == Verbosity::quiet ? report::render_essentials(record, style)
                                                       : report::render_summary(record, style));
  if (options_.prints_record()) print(StandardStream::output, record::to_json(record));
  if (json_) {
    json_->append(record::to_json(record));
    json_->commit();
  }
  return exit_code_of(record.status);
}

int show_error(const Error& error) {
  print_diagnostics(error.diagnostics());
  return exit_code_of(error.status());
}

}  // namespace ptxrun::app
