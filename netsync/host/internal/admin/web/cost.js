// The view of where a room's time and bytes go.

import { byId, element, hint, rate, rounded, show, table } from "./dom.js";
import { largest, plot } from "./plot.js";

/** @typedef {import("./api.js").System} System */

/** @param {import("./api.js").Timing} timing */
export function showTiming({ intervalMs, ticksMs, systems }) {
  const format = (/** @type {number} */ ms) => `${rounded(ms)} ms`;
  show(
    byId("ticks"),
    ...plot([{ name: "mean", values: ticksMs }], { unit: "ticks", format, limit: intervalMs }),
    hint(`The slowest took ${format(Math.max(0, ...ticksMs))}. A tick may take ${format(intervalMs)}.`),
  );
  const slowest = Math.max(...systems.map((system) => system.meanMs), Number.MIN_VALUE);
  /** @type {(title: string, key: "lastMs" | "meanMs" | "maxMs") => import("./dom.js").Column<System>} */
  const time = (title, key) => ({ title, kind: "number", cell: (system) => system[key].toFixed(3) });
  /** @type {import("./dom.js").Column<System>[]} */
  const columns = [
    { title: "Stage", cell: (system) => (systems.find(({ stage }) => stage === system.stage) === system ? system.stage : "") },
    { title: "System", kind: "wide", cell: (system) => system.name },
    time("Last", "lastMs"),
    time("Most", "maxMs"),
    time("Mean", "meanMs"),
    {
      title: "",
      cell: ({ meanMs }) => element("svg", { class: "bar" }, element("rect", { height: 8, width: `${(100 * meanMs) / slowest}%` })),
    },
  ];
  show(
    byId("schedule"),
    table(columns, systems, (system) => ({ title: accessOf(system) })),
  );
}

/** @param {System} system */
const accessOf = ({ exclusive, reads, writes }) =>
  exclusive ? "Takes the whole world" : `Reads: ${reads.join(", ") || "nothing"}\nWrites: ${writes.join(", ") || "nothing"}`;

/**
 * Where the estimates exceed the bytes of state that were really sent, they are scaled down to fit.
 * @param {import("./api.js").Second} second
 */
function fitted({ components, state }) {
  const estimated = Object.values(components).reduce((sum, value) => sum + value, 0);
  const scale = Math.min(state / estimated || 0, 1);
  return { shares: relabelled(components, "", scale), rest: Math.max(state - estimated, 0) };
}

/**
 * @param {import("./api.js").Rates} rates
 * @param {string} suffix
 */
const relabelled = (rates, suffix, scale = 1) =>
  Object.fromEntries(Object.entries(rates).map(([name, value]) => [name + suffix, value * scale]));

/** @param {import("./api.js").Second[]} seconds */
export function showTraffic(seconds) {
  const options = { unit: "seconds", format: rate };
  const state = seconds.map(fitted);
  const rest = { name: "ids and framing", values: state.map((second) => second.rest), neutral: true };
  show(byId("by-component"), ...plot([...largest(state.map((second) => second.shares)), rest], options));

  const calls = largest(seconds.map(({ toClient, toServer }) => ({ ...relabelled(toClient, " ↓"), ...relabelled(toServer, " ↑") })));
  show(byId("by-call"), ...(calls.length ? plot(calls, options) : [hint("No calls have been made lately.")]));

  const directions = [
    { name: "state ↓", values: seconds.map((second) => second.state) },
    { name: "calls, headers ↓", values: seconds.map((second) => Math.max(second.sent - second.state, 0)) },
    { name: "received ↑", values: seconds.map((second) => second.received) },
  ];
  show(byId("by-direction"), ...plot(directions, options));
}
