// Writes a client's state as JSON that Go can decode into its own types.

import { Ghost } from "../haunt.js";

/** Integers keep every digit, bytes are base64, a map is an object, and a ghost is its NetID, or 0 if absent. */
export function toJson(value, wide = String) {
  if (value === null || value === undefined) return "0";
  if (value instanceof Ghost) return String(value.netId);
  if (value instanceof Uint8Array) return `"${Buffer.from(value).toString("base64")}"`;
  if (Array.isArray(value)) return `[${value.map((element) => toJson(element, wide))}]`;
  if (typeof value !== "object") return typeof value === "bigint" ? wide(value) : JSON.stringify(value);
  const entries = value instanceof Map ? [...value] : Object.entries(value);
  return `{${entries.map(([key, element]) => `${JSON.stringify(String(key))}:${toJson(element, wide)}`)}}`;
}

/** The confirmed ghosts of a session, by NetID. */
export function confirmedGhosts(session) {
  return [...session.ghosts.values()]
    .filter((ghost) => ghost.id)
    .sort((a, b) => (a.netId < b.netId ? -1 : 1))
    .map(({ netId, id, owner, tick, confirmed }) => ({ netId, ...id, owner, tick, components: { ...confirmed } }));
}

/** A value as the wire vectors give it, which is as above but with each bigint in a string. */
export function plain(value) {
  return JSON.parse(toJson(value, (wide) => `"${wide}"`));
}
