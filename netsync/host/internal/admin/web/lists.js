// The tables of peers and of entities.

import { byId, bytes, choosing, count, element, link, pager, rate, show, table } from "./dom.js";

/** @import { Choices, Entity, Page, Peer } from "./api.js" */
/** @import { Child, Column } from "./dom.js" */

/** @param {number[] | null} position */
export const placeText = (position) =>
  (position ?? [])
    .filter((value, axis) => axis < 2 || value !== 0)
    .map((value) => value.toFixed(1))
    .join(", ");

/**
 * A row that a click chooses, and a second click lets go.
 * @param {"peer" | "entity"} what
 * @param {string} id
 * @param {Choices} choices
 */
const toggle = (what, id, choices) => ({ [what]: choices[what] === id ? "" : id });

/**
 * @param {Page<Peer>} page
 * @param {Choices} choices
 */
export function showPeers(page, choices) {
  /** @type {(title: string, key: string, cell: (peer: Peer) => Child) => Column<Peer>} */
  const sortable = (title, key, cell) => ({
    title: link(title, { peerSort: key, peersFrom: "" }, { "aria-pressed": (choices.peerSort || "id") === key }),
    kind: "number",
    cell,
  });
  const choice = (/** @type {Peer} */ peer) => toggle("peer", String(peer.id), choices);
  /** @type {Column<Peer>[]} */
  const columns = [
    sortable("Peer", "id", (peer) => link(peer.id, choice(peer))),
    {
      title: "Name",
      kind: "wide",
      cell: (peer) => element("span", { class: !peer.transport && "warn" }, !peer.transport && "(away) ", peer.name || peer.identity),
    },
    sortable("RTT", "rttMs", (peer) => `${Math.round(peer.rttMs)} ms`),
    sortable("Loss", "loss", (peer) => element("span", { class: peer.loss >= 0.05 && "warn" }, `${(100 * peer.loss).toFixed(1)}%`)),
    sortable("Budget", "budget", (peer) => rate(peer.budget)),
    sortable("Scope", "ghosts", (peer) => count(peer.ghosts)),
    sortable("Queued", "queued", (peer) => bytes(peer.queued)),
    sortable("Sent", "sent", (peer) => bytes(peer.sent)),
  ];
  const rows = table(columns, page.rows, (peer) => ({
    ...choosing(choice(peer)),
    "aria-current": String(peer.id) === choices.peer,
    title: `${peer.identity}\n${peer.transport || "not connected"}, ${peer.refused} calls refused`,
  }));
  show(byId("peers"), rows, pager(page, "peersFrom"));
}

/**
 * @param {Page<Entity>} page
 * @param {Choices} choices
 */
export function showEntities(page, choices) {
  const choice = (/** @type {Entity} */ entity) => toggle("entity", entity.id, choices);
  /** @type {Column<Entity>[]} */
  const columns = [
    { title: "Entity", cell: (entity) => link(entity.id, choice(entity)) },
    { title: "NetID", kind: "number", cell: (entity) => entity.netId || "" },
    { title: "Owner", kind: "number", cell: (entity) => entity.owner || "" },
    { title: "Position", kind: "number", cell: (entity) => placeText(entity.position) },
    { title: "Components", kind: "wide", cell: (entity) => entity.components.filter((name) => name !== "NetGhost").join(" ") },
  ];
  if (choices.peer) {
    columns.push({ title: "In scope", cell: ({ inScope }) => element("span", { class: inScope ? "good" : "hint" }, inScope ? "yes" : "no") });
  }
  const rows = table(columns, page.rows, (entity) => ({ ...choosing(choice(entity)), "aria-current": entity.id === choices.entity }));
  show(byId("entities"), rows, pager(page, "entitiesFrom"));
}
