// What bench and compare found.

const kToneOfVerdict = new Map([["faster", "good"], ["slower", "bad"], ["wrong", "bad"], ["unclear", "warning"]]);

function toneOf({ verdict }) {
  return kToneOfVerdict.get(verdict) ?? "note";
}

function medianError({ median_us, interval_us: [low, high] }) {
  return median_us > 0 && high != null && `±${((50 * (high - low)) / median_us).toFixed(2)}%`;
}

function speedupText({ speedup, speedup_interval: [low, high] = [] }) {
  return speedup != null && low != null && high != null && `${speedup.toFixed(3)}× (${low.toFixed(3)} to ${high.toFixed(3)})`;
}

function ratesOf(result) {
  return formatRates({ ...result, duration_us: result.median_us });
}

function methodText(record) {
  if (record.device.kind === "cpu") return "the simulator counts instructions, and cannot tell speed";
  return joinPresent([`timed by ${record.timer}`, record.campaign && `${record.campaign.cache} cache`]);
}

function causeOfFailure({ status, checks = [], diagnostics = [] }) {
  const check = checks.find((each) => !each.passed);
  if (status === "mismatch" && check) return check.problem ?? `${counted(check.mismatches, "element")} of ${check.buffer}`;
  return diagnostics.find((each) => each.severity === "error")?.message;
}

function failureName({ status }) {
  return status === "mismatch" ? "wrong" : status;
}

// The most that any of a result's kernels takes, with the change from `baseline`.
function usageColumn(title, amountOf, baseline) {
  const most = ({ kernels }) => kernels && extent(kernels.map((kernel) => amountOf(kernel.usage)))[1];
  const cell = (result) => {
    const change = baseline && most(result) - most(baseline);
    return result.kernels && withCommas(most(result)) + (change ? ` (${change > 0 ? "+" : ""}${withCommas(change)})` : "");
  };
  return { title, number: true, cell };
}

const kFigureColumns = [
  { title: "Median", number: true, cell: (each) => joinPresent([formatTime(each.median_us), medianError(each)], " ") },
  { title: "Instructions", number: true, cell: (each) => each.instructions && withCommas(each.instructions) },
  { title: "Rate", number: true, cell: ratesOf },
];

function tableWithoutEmptyColumns(columns, items) {
  return table(columns.filter((column) => items.some((item) => column.cell(item))), items);
}

// The outer 2% at each end are only counted, so that one outlier does not squeeze the rest into a single bar.
function histogram({ samples_us, median_us, interval_us }) {
  const sorted = samples_us.filter(Number.isFinite).sort((a, b) => a - b);
  const outer = Math.floor(sorted.length / 50);
  const [low, high] = [sorted[outer], sorted.at(-1 - outer)];
  const inner = sorted.filter((each) => each >= low && each <= high);
  // More bins than the timer has steps would leave every other one empty.
  const counts = Array(Math.min(40, new Set(inner.map((each) => each.toFixed(2))).size)).fill(0);
  const binOf = linearScale([low, high], [0, counts.length]);
  for (const sample of inner) ++counts[Math.min(counts.length - 1, Math.floor(binOf(sample)))];
  const plot = new Plot("Histogram of the samples", 1000, [0, counts.length], extent(counts)[1]);
  const edge = (bin) => exactTime(low + ((high - low) * bin) / counts.length);
  const bar = (count, bin) => withTooltip(
    shape("rect.bar", { x: plot.x(bin), y: plot.y(count), width: plot.x(1) - plot.x(0) - 1, height: plot.y(0) - plot.y(count) }),
    counted(count, "sample"), `${edge(bin)} to ${edge(bin + 1)}`);
  const [middle, from, to] = [median_us, ...interval_us].map((each) => plot.x(binOf(clamp(each, low, high))));
  const marks = withStyle(shape("g", {},
    to != null && shape("rect.band", { x: from, y: 0, width: Math.abs(to - from), height: plot.y(0) }),
    shape("line.median", { x1: middle, x2: middle, y1: 0, y2: plot.y(0) })), { pointerEvents: "none" });
  const ticks = roundTicks([low, high], 8).map((value) => [binOf(value), exactTime(value, high)]);
  const outside = sorted.length - inner.length;
  return [
    plot.render(ticks, (count) => Number.isInteger(count) && withCommas(count), counts.map(bar), marks),
    element("p.muted", "The orange line is the median, in its 95% interval.", outside > 0 &&
      ` Not drawn: ${counted(outside, "sample")} at the ends, which reach ${formatTime(sorted[0])} and ${formatTime(sorted.at(-1))}.`),
  ];
}

function benchSection({ record }) {
  const result = record.command === "bench" && record.results?.[0];
  if (!result) return null;
  const { median_us, samples_us, bytes, flops } = result;
  const peak = record.device.peak_bytes_per_second;
  const isTimed = median_us > 0 && samples_us.some(Number.isFinite);
  const kernelFigure = ({ name, usage }) => figure(name, counted(usage.registers, "register"), joinPresent([
    `${withCommas(usage.local_bytes)} B local`, usage.occupancy && `${percent(usage.occupancy.fraction, 1)} occupancy`]));
  const figures = [
    isTimed && figure("Median", formatTime(median_us), joinPresent([medianError(result), methodText(record)])),
    isTimed && bytes && figure("Memory", ratesOf({ bytes, median_us }), peak && `${percent((1e6 * bytes) / median_us, peak)} of the peak`),
    isTimed && flops && figure("Arithmetic", ratesOf({ flops, median_us })),
    result.instructions && figure("Instructions", withCommas(result.instructions), "in the simulator"),
    result.kernels?.map(kernelFigure),
  ];
  const note = element("span.muted", joinPresent([counted(samples_us.length, "sample"),
    result.clock_mhz && `${withCommas(result.clock_mhz)} MHz`, result.dropped && `${withCommas(result.dropped)} dropped as throttled`,
    result.partial && "cut short"]));
  return [
    withProperties(element("div.figures", figures), { id: "figures" }),
    isTimed && section("samples", ["Samples", note], histogram(result)),
  ];
}

// Draws each speed-up with its interval, all on one logarithmic scale with the baseline dashed in the middle.
function intervalColumn(results) {
  const isDrawn = (each) => each.speedup_interval?.length === 2 && [each.speedup, ...each.speedup_interval].every((value) => value > 0);
  const sizes = results.filter(isDrawn).flatMap((each) => each.speedup_interval.map((value) => Math.abs(Math.log(value))));
  const reach = Math.max(0.01, extent(sizes)[1]);
  const place = (speedup) => linearScale([-reach, reach], [6, 214])(Math.log(speedup));
  const cell = (each) => isDrawn(each) && shape(`svg.interval.${toneOf(each)}`, { "aria-hidden": true },
    shape("line.level", { x1: place(1), x2: place(1), y1: 0, y2: 20 }),
    shape("line.span", { x1: place(each.speedup_interval[0]), x2: place(each.speedup_interval[1]), y1: 10, y2: 10 }),
    shape("circle", { cx: place(each.speedup), cy: 10, r: 3.5 }));
  return { title: element("span.interval-title", "← slower · faster →"), cell };
}

function comparisonSection({ record }) {
  if (record.command !== "compare" || !record.results) return null;
  const { results } = record;
  const columns = [
    { title: "Side", cell: (each) => each.name },
    { title: "Verdict", cell: (each) => element(`span.badge.${toneOf(each)}`, each.verdict ?? "baseline") },
    { title: "Speed-up (99% interval)", number: true, cell: speedupText },
    intervalColumn(results),
    ...kFigureColumns,
    usageColumn("Registers", (usage) => usage.registers, results[0]),
    usageColumn("Local B", (usage) => usage.local_bytes, results[0]),
    usageColumn("Shared B", (usage) => usage.static_shared_bytes + (usage.occupancy?.dynamic_shared_bytes ?? 0), results[0]),
  ];
  const remark = (each) => each.status === "ok"
    ? each.advice && element("p.callout.warning", element("strong", `${each.name} is unclear: `), each.advice)
    : element("p.callout.error", element("strong", `${each.name}: `), joinPresent([failureName(each), causeOfFailure(each)], ": "));
  return section("comparison", ["Comparison", element("span.muted", methodText(record))],
    tableWithoutEmptyColumns(columns, results), results.map(remark));
}

function wrongResultsSection({ record }) {
  if (record.command === "bench") return null;
  const wrongChecks = (result) => (result.checks ?? []).filter((check) => check.mismatches > 0);
  const most = 4;
  return record.results?.filter((result) => wrongChecks(result).length > 0).slice(0, most).map((result, index) =>
    section(`wrong-${index}`, [`${result.name} is wrong`], wrongChecks(result).map(failedCheck)));
}
