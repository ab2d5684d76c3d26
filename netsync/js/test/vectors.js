import { readFileSync } from "node:fs";

/** The records of a file in testdata/wire. */
export function vector(name) {
  const text = readFileSync(new URL(`../../../testdata/wire/${name}.jsonl`, import.meta.url), "utf8");
  return text.trim().split("\n").map((line) => JSON.parse(line));
}

export const FIRST_SEQUENCE = 65536 - 40;
export const fromBase64 = (text) => new Uint8Array(Buffer.from(text, "base64"));
export const toBase64 = (bytes) => Buffer.from(bytes).toString("base64");

/** A seeded source of numbers from 0 up to 1. */
export function seeded(seed) {
  return () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}
