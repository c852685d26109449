// What was run and where, and what it said.

function headerSection({ record, operations }) {
  const { device } = record;
  const isSimulator = device.kind === "cpu";
  const streams = new Set(operations.map((each) => each.stream));
  const facts = joinPresent([
    isSimulator ? "CPU simulator" : device.name && `${device.name} (CUDA ${device.driver})`,
    operations.length > 0 && `${counted(operations.length, "operation")} on ${counted(streams.size, "stream")}`,
    record.total_us != null && `${record.mode} mode`,
    record.graph_build_ms != null && `graph built in ${formatTime(record.graph_build_ms * 1e3)}`,
    record.repetitions_us && `the last of ${counted(record.repetitions_us.length, "repetition")}`,
  ]);
  const status = element(record.status === "ok" ? "span.badge.good" : "span.badge.bad", record.status);
  return [
    element("header", element("div.row", element("h1", record.spec ?? "ptxrun"), status),
      element("p", record.description), element("p.muted", facts)),
    isSimulator && element("p.callout.warning", element("strong", "These are not GPU times. "),
      "This record comes from the CPU simulator, and says nothing about speed on a GPU."),
  ];
}

function diagnosticsSection({ record: { diagnostics } }) {
  const describe = (each) => element(`div.stack.callout.${each.severity}`,
    element("p", element("strong", `${each.severity}: `), each.message),
    each.file && element("p.muted", joinPresent([each.file, each.line, each.column], ":")),
    each.excerpt && element("pre", each.excerpt),
    each.detail && element("pre", each.detail),
    each.hint && element("p", `hint: ${each.hint}`));
  return diagnostics.length > 0 && section("diagnostics", ["Diagnostics"], diagnostics.map(describe));
}

function outputsSection({ record: { outputs = [], printed } }) {
  const describe = ({ buffer, file, text }) =>
    file === "-" ? [element("h3", buffer), element("pre", text)] : element("p", `Wrote ${buffer} to ${file}`);
  return (outputs.length > 0 || printed) &&
    section("outputs", ["Output"], printed && element("pre", printed), outputs.map(describe));
}

function modulesSection({ record: { modules } }) {
  const columns = [
    { title: "Module", cell: (each) => each.name },
    { title: "Files", cell: (each) => each.files.join(", ") },
    { title: "Hash", cell: (each) => element("code", each.hash) },
    { title: "Loaded in", number: true, cell: (each) => each.load_ms != null && formatTime(each.load_ms * 1e3) },
  ];
  return modules.length > 0 &&
    section("modules", ["Modules"], table(columns, modules), modules.map((each) => each.log && element("pre", each.log)));
}

function settingsSection({ record }) {
  const columns = [{ title: "Name", cell: ([name]) => name }, { title: "Value", cell: ([, value]) => String(value) }];
  const named = (id, title) => record[id] && section(id, [title], table(columns, Object.entries(record[id])));
  const sections = [named("params", "Params"), named("environment", "Environment")];
  return sections.some(Boolean) && element("div.columns", sections);
}
