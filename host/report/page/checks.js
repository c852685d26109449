// The checks, and for each failed one a map of where the values differ.

class MismatchMap {
  constructor(check) {
    Object.assign(this, check.map);
    this.buffer = check.buffer;
    this.elements = check.elements;
    this.height = Math.ceil(this.elements / this.width);
    this.columns = Math.ceil(this.width / this.cell_width);
    this.rows = Math.ceil(this.height / this.cell_height);
    // A buffer with a single row is folded into lines, as text is.
    this.isFolded = this.shape.slice(0, -1).every((size) => size === 1);
  }

  // An edited record may not add up.
  get isSound() {
    return this.counts.length > 0 && this.counts.length === this.rows * this.columns;
  }

  // The ranges of the buffer that a cell covers, and how many elements they hold.
  cell(column, row) {
    const range = (index, size, limit) => [index * size, Math.min((index + 1) * size, limit)];
    const text = ([begin, end]) => (end - begin === 1 ? `${begin}` : `${begin}:${end}`);
    const length = ([begin, end]) => Math.max(0, end - begin);
    const index = row * this.columns + column;
    const ranges = this.isFolded
      ? [range(index, this.cell_width, this.elements)]
      : [range(row, this.cell_height, this.height), range(column, this.cell_width, this.width)];
    return {
      name: `${this.buffer}[${ranges.map(text).join(", ")}]`,
      size: ranges.reduce((product, each) => product * length(each), 1),
      wrong: this.counts[index],
    };
  }

  paint(canvas) {
    const pen = withProperties(canvas, { width: this.columns, height: this.rows }).getContext("2d");
    const [wrongColour, outsideColour] = [themeColour("bad"), themeColour("card")];
    this.counts.forEach((_, index) => {
      const [column, row] = [index % this.columns, Math.floor(index / this.columns)];
      const { size, wrong } = this.cell(column, row);
      if (size > 0 && wrong === 0) return;
      pen.fillStyle = size > 0 ? wrongColour : outsideColour;
      // One wrong value among millions must still show.
      pen.globalAlpha = size > 0 ? 0.4 + (0.6 * wrong) / size : 1;
      pen.fillRect(column, row, 1, 1);
    });
  }

  describe(event) {
    const at = (offset, extent, cells) => clamp(Math.floor((offset / extent) * cells), 0, cells - 1);
    const { name, size, wrong } = this.cell(
      at(event.offsetX, event.target.clientWidth, this.columns), at(event.offsetY, event.target.clientHeight, this.rows));
    if (size === 0) return hideTooltip();
    showTooltip(event, element("h3", name), element("p", `${withCommas(wrong)} wrong of ${counted(size, "element")}`));
  }

  render() {
    const side = (cells) => `${cells * clamp(Math.floor(384 / cells), 1, 24)}px`;
    const canvas = withStyle(element("canvas"), { width: side(this.columns), height: side(this.rows) });
    canvas.onpointermove = (event) => this.describe(event);
    canvas.onpointerleave = hideTooltip;
    this.paint(canvas);
    onThemeChange(() => this.paint(canvas));
    const axis = (kind, last) => element(kind, element("span", "0"), last > 0 && element("span", withCommas(last)));
    const layout = this.isFolded ? `in lines of ${withCommas(this.width)}` : this.shape.length > 2 && "with the leading axes as rows";
    return element("div.stack",
      element("div.map",
        element("span"), axis("div.axis.muted", this.width - 1),
        axis("div.axis.vertical.muted", (this.height - 1) * (this.isFolded ? this.width : 1)), canvas),
      element("p.muted", joinPresent([`Shape [${this.shape.join(", ")}]`, layout], ", "),
        `. A cell is ${counted(this.cell_width * this.cell_height, "element")}; the stronger its red, the more are wrong.`));
  }
}

function failedCheck(check) {
  const name = ({ index }) => (index.length > 0 ? `${check.buffer}[${index.join(", ")}]` : check.buffer);
  const columns = [
    { title: "Element", cell: (each) => name(each) + (each === check.worst ? " (the worst)" : "") },
    { title: "Got", number: true, cell: (each) => each.got },
    { title: "Want", number: true, cell: (each) => each.want },
    { title: "Error", number: true, cell: (each) => each.error?.toPrecision(3) ?? "inf" },
  ];
  const map = check.map && new MismatchMap(check);
  const unwritten = check.unwritten &&
    element("p", `${withCommas(check.unwritten)} of the wrong elements still hold 0xFF bytes, as if nothing wrote them.`);
  return [
    element("h3", `Where ${check.buffer} differs`),
    element("div.columns", map?.isSound && map.render(),
      element("div.stack", table(columns, [...(check.first ?? []), check.worst].filter(Boolean)), unwritten)),
  ];
}

function checksSection({ record: { checks } }) {
  if (checks.length === 0) return null;
  const columns = [
    { title: "Buffer", cell: (each) => each.buffer },
    { title: "Result", cell: (each) => [each.passed ? element("span.badge.good", "ok") : element("span.badge.bad", "failed"), " ", each.problem] },
    { title: "Wrong", number: true, cell: (each) => withCommas(each.mismatches) },
    { title: "Compared", number: true, cell: (each) => withCommas(each.checked) + (each.sampled ? " (a sample)" : "") },
    { title: "Elements", number: true, cell: (each) => withCommas(each.elements) },
  ];
  return section("checks", ["Checks"], table(columns, checks), checks.filter((each) => each.mismatches > 0).map(failedCheck));
}
