// Builds elements. Strings always become text nodes, so nothing in a record is ever read as markup.

// `kind` is a tag and its classes, as in "p.muted". Children may be nested lists; absent ones are left out.
function element(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

function withProperties(node, properties) {
  return Object.assign(node, properties);
}

function withStyle(node, style) {
  Object.assign(node.style, style);
  return node;
}

function button(kind, text, onclick) {
  return withProperties(element(kind, text), { onclick });
}

// `heading` is the title, then whatever sits at the right of it.
function section(id, [title, ...tools], ...children) {
  return withProperties(element("section", element("div.row", element("h2", title), tools), children), { id });
}

function swatch(colour) {
  return withStyle(element("span.swatch"), { background: `var(--${colour})` });
}

function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

// A canvas must be painted again when the theme changes.
function onThemeChange(action) {
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", action);
}

function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}

// Beside a point of the window, such as a mouse event's.
function showTooltip({ clientX, clientY }, ...lines) {
  const tooltip = document.getElementById("tooltip");
  tooltip.replaceChildren(element("div", lines));
  tooltip.hidden = false;
  const gap = 16;
  const fitsBelow = clientY + gap + tooltip.offsetHeight < innerHeight;
  withStyle(tooltip, { left: "0" });
  withStyle(tooltip, {
    left: `${clamp(clientX + gap, 0, innerWidth - tooltip.offsetWidth - 2 * gap)}px`,
    top: `${Math.max(0, fitsBelow ? clientY + gap : clientY - gap - tooltip.offsetHeight)}px`,
  });
}

function hideTooltip() {
  document.getElementById("tooltip").hidden = true;
}
