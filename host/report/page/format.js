// Numbers as the terminal shows them.

function significant(value) {
  return value.toFixed((Math.abs(value) < 99.95) + (Math.abs(value) < 9.995));
}

// The microseconds in the unit that suits this time, and the unit's name.
function timeUnit(microseconds) {
  const size = Math.abs(microseconds);
  return size < 999.5 ? [1, "µs"] : size < 999500 ? [1e3, "ms"] : [1e6, "s"];
}

function formatTime(microseconds) {
  if (microseconds == null) return "";
  const [scale, unit] = timeUnit(microseconds);
  return `${significant(microseconds / scale)} ${unit}`;
}

function formatRates({ bytes, flops, duration_us }) {
  const giga = (amount, unit) => {
    const rate = amount / duration_us / 1e3;
    return amount > 0 && duration_us > 0 && `${rate < 0.1 ? rate.toPrecision(2) : significant(rate)} G${unit}/s`;
  };
  return joinPresent([giga(bytes, "B"), giga(flops, "FLOP")], ", ");
}

const withCommas = new Intl.NumberFormat("en-US").format;

function counted(count, noun) {
  return `${withCommas(count)} ${noun}${count === 1 ? "" : "s"}`;
}

function percent(part, whole) {
  return `${whole > 0 ? Math.round((100 * part) / whole) : 0}%`;
}

function joinPresent(parts, separator = " · ") {
  return parts.filter(Boolean).join(separator);
}
