// Builds and updates elements. Text only ever becomes text nodes, so nothing that a player typed can be markup.

/** @typedef {Node | string | number | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined>} Attributes */

const svgTags = new Set(["svg", "path", "line", "rect"]);

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {Child[]} children */
const nodesOf = (children) =>
  children
    .filter((child) => child !== false && child != null)
    .map((child) => (child instanceof Node ? child : new Text(String(child))));

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function element(tag, attributes, ...children) {
  const made = svgTags.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value !== undefined) made.setAttribute(name, String(value));
  }
  made.append(...nodesOf(children));
  return made;
}

/**
 * Gives parent these children by changing the ones that it has, so that focus, scrolling, selected
 * text and a click that is half done all outlive a refresh.
 * @param {Node} parent
 * @param {Child[]} children
 */
export function show(parent, ...children) {
  const wanted = nodesOf(children);
  wanted.forEach((fresh, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.appendChild(fresh);
    else if (old.nodeName !== fresh.nodeName) old.replaceWith(fresh);
    else if (old instanceof Element && fresh instanceof Element) update(old, fresh);
    else if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
}

/**
 * @param {Element} old
 * @param {Element} fresh
 */
function update(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  show(old, ...fresh.childNodes);
}

/**
 * The attribute with which a click on an element changes the page's choices.
 * @param {import("./api.js").Choices} choices
 */
export const choosing = (choices) => ({ "data-choose": JSON.stringify(choices) });

/**
 * @param {Child} label
 * @param {import("./api.js").Choices} choices
 * @param {Attributes} [attributes]
 */
export const link = (label, choices, attributes) =>
  element("button", { type: "button", class: "link", ...choosing(choices), ...attributes }, label);

/** @param {string} text */
export const hint = (text) => element("p", { class: "hint" }, text);

/**
 * @template Row
 * @typedef {{title: Child, cell: (row: Row) => Child, kind?: "number" | "wide"}} Column
 */

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 * @param {(row: Row) => Attributes} attributesOf
 */
export function table(columns, rows, attributesOf) {
  const head = element("tr", {}, ...columns.map((column) => element("th", { class: column.kind }, column.title)));
  const body = rows.map((row) =>
    element("tr", attributesOf(row), ...columns.map((column) => element("td", { class: column.kind }, column.cell(row)))),
  );
  return element("div", { class: "scroll" }, element("table", {}, element("thead", {}, head), element("tbody", {}, ...body)));
}

/**
 * @param {import("./api.js").Page<unknown>} page
 * @param {"peersFrom" | "entitiesFrom"} choice
 */
export function pager({ offset, size, total }, choice) {
  /** @type {(label: string, name: string, to: number, disabled: boolean) => Element} */
  const turn = (label, name, to, disabled) =>
    element("button", { type: "button", "aria-label": name, disabled, ...choosing({ [choice]: String(to) }) }, label);
  return element(
    "div",
    { class: "pager hint" },
    total ? `${count(offset + 1)}–${count(Math.min(offset + size, total))} of ${count(total)}` : "None",
    turn("‹", "Previous page", Math.max(offset - size, 0), offset === 0),
    turn("›", "Next page", offset + size, offset + size >= total),
  );
}

/** @param {number} n */
export const count = (n) => n.toLocaleString("en");

/** @param {number} n */
export const rounded = (n) => String(Number(n.toPrecision(3)));

/** @param {number} n */
export function bytes(n) {
  const power = Math.min(Math.floor(Math.log10(Math.max(n, 1)) / 3), 3);
  return `${rounded(n / 1000 ** power)} ${["B", "kB", "MB", "GB"][power]}`;
}

/** @param {number} n */
export const rate = (n) => `${bytes(n)}/s`;
