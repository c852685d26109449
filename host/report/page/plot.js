// Small SVG plots.

// As element(), with attributes.
function shape(kind, attributes, ...children) {
  const [tag, ...classes] = kind.split(".");
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

function withTooltip(node, ...lines) {
  const onmousemove = (event) => showTooltip(event, lines.map((line) => element("div", line)));
  return withProperties(node, { onmousemove, onmouseleave: hideTooltip });
}

// Spreading a long list into Math.min would overflow the stack.
function extent(values) {
  return values.reduce(([low, high], each) => [Math.min(low, each), Math.max(high, each)], [Infinity, -Infinity]);
}

function linearScale([low, high], [from, to]) {
  return (value) => from + (to - from) * (high > low ? (value - low) / (high - low) : 0.5);
}

// About `count` round values within the range.
function roundTicks([low, high], count) {
  if (!(high > low)) return [low];
  const power = 10 ** Math.floor(Math.log10((high - low) / count));
  const step = power * ([1, 2, 5].find((each) => each * power >= (high - low) / count) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, k) => Number(((first + k) * step).toPrecision(12)));
}

// In full, since the ticks of a narrow range differ only in their last digits.
function exactTime(microseconds, unitFor = microseconds) {
  const [scale, unit] = timeUnit(unitFor);
  return `${Number((microseconds / scale).toPrecision(6))} ${unit}`;
}

// Axes whose vertical one starts at 0. `x` and `y` turn values into places.
class Plot {
  constructor(title, width, xRange, most) {
    Object.assign(this, { title, width, most, height: 240 });
    this.x = linearScale(xRange, [84, width - 30]);
    this.y = linearScale([0, most * 1.08], [this.height - 26, 8]);
  }

  // `xTicks` are pairs of a value and its label.
  render(xTicks, yLabel, ...marks) {
    const { x, y, width, height } = this;
    const level = (value) => [
      shape("line.grid", { x1: 70, x2: width, y1: y(value), y2: y(value) }),
      shape("text", { x: 64, y: y(value) + 4, "text-anchor": "end" }, yLabel(value)),
    ];
    return shape("svg.plot", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": this.title },
      roundTicks([0, this.most * 1.08], 5).map(level),
      xTicks.map(([value, label]) => shape("text", { x: x(value), y: height - 8, "text-anchor": "middle" }, label)),
      marks);
  }
}
