// Puts reliable and fragmented messages back together, once each, and in order where that was asked for.

import { concat } from "./bytes.js";
import { Reason, malformed } from "./errors.js";
import { PacketReader } from "./packet.js";
import { Lane, Op, PART_SIZE, WINDOW_MESSAGES, expand, unframe } from "./wire.js";

/** @typedef {(op: number, body: Uint8Array, reliable: boolean) => void} Handler */
/** @typedef {{size: number, have: number, parts: Map<number, Uint8Array>, handled: boolean}} Assembly */
/** @typedef {{next: number, waiting: Map<number, Assembly>, bytes: number}} Receiving */

const MAX_MESSAGE = 16 << 20;

/** @type {(next: number) => Receiving} */
const startLane = (next) => ({ next, waiting: new Map(), bytes: 0 });

export class Inbox {
  #lanes;
  #handle;

  /**
   * @param {number} first the id of each lane's first message
   * @param {Handler} handle
   */
  constructor(first, handle) {
    this.#lanes = Object.values(Lane).map(() => startLane(first));
    this.#handle = handle;
  }

  /**
   * Takes one message of a datagram.
   * @param {number} op
   * @param {Uint8Array} body
   */
  receive(op, body) {
    if (op < Op.ORDERED || op > Op.UNRELIABLE_PART) return this.#handle(op, body, false);
    const reader = new PacketReader(body);
    const low = reader.uint16();
    const [lane, size, index] = op < Op.ORDERED_PART
      ? [op - Op.ORDERED, reader.length, 0]
      : [op - Op.ORDERED_PART, Number(reader.uvarint()), Number(reader.uvarint())];
    const data = reader.rest();
    if (size > MAX_MESSAGE) throw new Reason("limit", `a message of ${size} bytes, where ${MAX_MESSAGE} is the most`);
    if (data.length === 0 || data.length !== Math.min(size - index * PART_SIZE, PART_SIZE)) {
      throw malformed("a fragment does not fit its message");
    }
    const id = expand(low, this.#lanes[lane].next);
    if (lane === Lane.UNRELIABLE && id !== this.#lanes[lane].next) this.#lanes[lane] = startLane(id);
    const state = this.#lanes[lane];
    if (id < state.next) return;
    if (id >= state.next + WINDOW_MESSAGES) throw new Reason("limit", `more than ${WINDOW_MESSAGES} reliable messages are pending`);

    const assembly = state.waiting.get(id) ?? { size, have: 0, parts: new Map(), handled: false };
    state.waiting.set(id, assembly);
    // A message in one part may come again with another size: with or without its prefix.
    if (assembly.have < assembly.size && !assembly.parts.has(index)) {
      if (assembly.size !== size) throw malformed("the fragments of a message disagree on its size");
      if ((state.bytes += data.length) > MAX_MESSAGE) throw new Reason("limit", `more than ${MAX_MESSAGE} bytes of fragments are pending`);
      assembly.parts.set(index, new Uint8Array(data));
      assembly.have += data.length;
    }
    if (lane === Lane.UNORDERED) this.#complete(assembly, lane);
    for (let first; (first = state.waiting.get(state.next)) && first.have === first.size; ) {
      state.waiting.delete(state.next++);
      this.#complete(first, lane);
    }
  }

  /**
   * @param {Assembly} assembly
   * @param {number} lane
   */
  #complete(assembly, lane) {
    if (assembly.handled || assembly.have < assembly.size) return;
    const messages = unframe(concat([...assembly.parts].sort(([a], [b]) => a - b).map(([, part]) => part)));
    if (!messages) throw malformed("a reliable message is cut short");
    assembly.handled = true;
    assembly.parts.clear();
    this.#lanes[lane].bytes -= assembly.size;
    for (const { op, body } of messages) this.#handle(op, body, lane !== Lane.UNRELIABLE);
  }
}
