// The prefix codes that snapshots are written in.

import { BitReader } from "./bits.js";
import { malformed } from "./errors.js";

const MAX_CODE_LENGTH = 12;
const MAX_ENTRIES = 256;
const VALUE_SYMBOLS = 66;
/** It stands for every symbol that a table does not list, which then follows in Exp-Golomb. */
const ESCAPE = -1;

/** The operations in a record. Those from FIRST_WORD up name a word that changed. */
export const RecordOp = Object.freeze({ END: 0, BASELINE: 1, ABSOLUTE: 2, ARRIVE: 3, LEFT: 4, DESTROYED: 5, TAIL: 6, FIRST_WORD: 7 });

/** @typedef {{symbols: number[], ofLength: number[]}} Table a canonical code: symbols by length, and how many have each length */

/** A table of operations, then a live and a quiet table for each word. A missing table is plain Exp-Golomb. */
export class Book {
  /** @type {Map<number, Table>} */
  #tables = new Map();

  /**
   * @param {Uint8Array} encoded
   * @param {number} words how many the schema has
   */
  constructor(encoded, words) {
    const reader = new BitReader(encoded);
    for (let index = -1; reader.more; ) {
      index += reader.small() + 1;
      if (index > 2 * words) throw malformed("a codebook has a table too many");
      this.#tables.set(index, readTable(reader, index === 0 ? RecordOp.FIRST_WORD + words : VALUE_SYMBOLS));
    }
  }

  /** @param {BitReader} reader */
  op(reader) { return this.#symbol(reader, 0); }

  /**
   * @param {BitReader} reader
   * @param {number} word
   */
  live(reader, word) { return this.#symbol(reader, 1 + 2 * word); }

  /**
   * @param {BitReader} reader
   * @param {number} word
   */
  quiet(reader, word) { return this.#symbol(reader, 2 + 2 * word); }

  /**
   * @param {BitReader} reader
   * @param {number} index
   */
  #symbol(reader, index) {
    const table = this.#tables.get(index);
    if (!table) return reader.small();
    for (let length = 1, code = 0, passed = 0; length <= MAX_CODE_LENGTH; length++) {
      code = 2 * code + reader.get(1);
      const count = table.ofLength[length];
      if (code < count) return table.symbols[passed + code] === ESCAPE ? reader.small() : table.symbols[passed + code];
      code -= count;
      passed += count;
    }
    throw malformed("a code is not in the codebook");
  }
}

/**
 * @param {BitReader} reader
 * @param {number} alphabet
 * @returns {Table}
 */
function readTable(reader, alphabet) {
  const count = reader.small() + 1;
  const entries = [];
  const ofLength = new Array(MAX_CODE_LENGTH + 1).fill(0);
  for (let symbol = ESCAPE, room = 1; entries.length < count; ) {
    if (entries.length > 0) symbol += reader.small() + 1;
    const length = reader.get(4);
    room -= 2 ** -length;
    if (count > MAX_ENTRIES || length === 0 || length > MAX_CODE_LENGTH || room < 0 || symbol >= alphabet) {
      throw malformed("a codebook's table is not a prefix code");
    }
    entries.push({ symbol, length });
    ofLength[length]++;
  }
  return { symbols: entries.sort((a, b) => a.length - b.length).map(({ symbol }) => symbol), ofLength };
}
