// Stacked plots over time.

import { element } from "./dom.js";

/** @typedef {{name: string, values: number[], neutral?: boolean}} Series */

const colours = ["#7c6cf0", "#2bb3a3", "#f0a93b", "#e8638c", "#4c9be8", "#8fbf45", "#c77dd8", "#d9764a"];
const grey = "#9494a8";
const height = 100;

/** @param {number[]} values */
export const mean = (values) => values.reduce((sum, value) => sum + value, 0) / Math.max(values.length, 1);

/**
 * Keeps the largest series, and adds up the others. They stay in the order of their names, so that
 * they do not swap colours.
 * @param {import("./api.js").Rates[]} samples
 * @returns {Series[]}
 */
export function largest(samples) {
  const all = [...new Set(samples.flatMap(Object.keys))]
    .map((name) => ({ name, values: samples.map((rates) => (Object.hasOwn(rates, name) ? rates[name] : 0)) }))
    .sort((a, b) => mean(b.values) - mean(a.values));
  const rest = all.splice(all.length > colours.length ? colours.length - 1 : all.length);
  all.sort((a, b) => a.name.localeCompare(b.name));
  const values = samples.map((_, i) => rest.reduce((sum, series) => sum + series.values[i], 0));
  return rest.length ? [...all, { name: `${rest.length} others`, values }] : all;
}

/** @param {number} most */
function roundTop(most) {
  const unit = 10 ** Math.floor(Math.log10(most || 1));
  return unit * ([1, 1.5, 2, 3, 4, 6, 8].find((step) => step * unit >= most) ?? 10);
}

/**
 * @param {Series[]} series
 * @param {{unit: string, format: (n: number) => string, limit?: number}} options limit is drawn as a line, if in range
 */
export function plot(series, { unit, format, limit }) {
  const length = series[0]?.values.length ?? 0;
  const width = Math.max(length, 30);
  const levels = [Array(length).fill(0)];
  series.forEach(({ values }, i) => levels.push(values.map((value, at) => levels[i][at] + value)));
  const totals = levels[series.length].toSorted((a, b) => b - a);
  const [most = 0] = totals;
  // A burst, such as a player joining, would flatten all the rest.
  const usual = totals[Math.ceil(length / 20)];
  const top = roundTop(limit === undefined && usual > 0 && most > 4 * usual ? 1.5 * usual : most);
  const y = (/** @type {number} */ value) => (height * (1 - value / top)).toFixed(1);
  const colourOf = (/** @type {number} */ i) => (series[i].neutral ? grey : colours[i]);
  const rule = (/** @type {number} */ value, kind = "") =>
    element("line", { class: kind, x1: 0, x2: width, y1: y(value), y2: y(value) });
  const areas = series.map((_, i) => {
    const steps = levels[i + 1].map((value) => `V${y(value)}h1`).join("");
    return element("path", { d: `M${width - length} ${height}${steps}V${height}z`, fill: colourOf(i) });
  });
  const legend = series.map(({ name, values }, i) =>
    element(
      "div",
      { title: `mean ${format(mean(values))}, most ${format(Math.max(0, ...values))}` },
      element("svg", {}, element("rect", { width: 10, height: 10, fill: colourOf(i) })),
      element("span", {}, name),
      format(mean(values)),
    ),
  );
  const labels = (/** @type {string[]} */ texts) => texts.map((text) => element("span", {}, text));
  return [
    element(
      "div",
      { class: "plot" },
      element("div", { class: "axis y" }, ...labels([top, top / 2, 0].map(format))),
      element(
        "svg",
        { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", role: "img" },
        rule(top),
        rule(top / 2),
        ...areas.reverse(),
        limit !== undefined && limit <= top && rule(limit, "limit"),
      ),
      element("div", { class: "axis x" }, ...labels([`${width} ${unit} ago`, most > top ? `peak ${format(most)}` : "", "latest"])),
    ),
    element("div", { class: "legend", "aria-label": "Means" }, ...legend),
  ];
}
