// Tables of any length: only one page of rows is in the document at a time.

// A column is {title, cell(item), number}; `number` aligns it right.
function table(columns, items, pageSize = 20) {
  const cell = (tag, column, content) => element(column.number ? `${tag}.number` : tag, content);
  const body = element("tbody");
  const position = element("span.muted");
  let first = 0;
  const turnTo = (wanted) => {
    if (wanted < 0 || wanted >= items.length) return;
    first = wanted;
    const page = items.slice(first, first + pageSize);
    body.replaceChildren(...page.map((item) => element("tr", columns.map((each) => cell("td", each, each.cell(item))))));
    position.textContent = `${withCommas(first + 1)} to ${withCommas(first + page.length)} of ${withCommas(items.length)}`;
  };
  turnTo(0);
  const head = element("thead", element("tr", columns.map((column) => cell("th", column, column.title))));
  const pager = items.length > pageSize && element("div.row",
    button("button", "Previous", () => turnTo(first - pageSize)),
    button("button", "Next", () => turnTo(first + pageSize)),
    position);
  return element("div.stack", element("div.scroll", element("table", head, body)), pager);
}
