// Queues messages, cuts them into fragments, and sends again the fragments that were lost.

import { PacketWriter } from "./packet.js";
import { Lane, MAX_DATAGRAM, Op, PART_SIZE, WINDOW_BYTES, WINDOW_MESSAGES, frame } from "./wire.js";

/**
 * @typedef {object} Queued
 * @property {Uint8Array} data whole framed messages
 * @property {number} lane
 * @property {number} id
 * @property {number} queuedAt
 * @property {number} next the first part that was never sent
 * @property {number} awaited how many parts are not yet acknowledged
 */
/** @typedef {{message: Queued, index: number}} Part */
/** @typedef {{messages: Queued[], admitted: number, bytes: number, nextId: number}} Sending */

/** How long an unreliable message waits for room in the budget, in milliseconds. */
const UNRELIABLE_LIFE = 250;

export class Outbox {
  /** The size of the messages that are not done. */
  queued = 0;
  /** @type {Sending[]} */
  #lanes;
  /** @type {Queued[]} Each sends one part in its turn, so a large message does not hold up small ones. */
  #turns = [];
  /** @type {Part[]} */
  #lost = [];

  /** @param {number} first the id of each lane's first message */
  constructor(first) {
    this.#lanes = Object.values(Lane).map(() => ({ messages: [], admitted: 0, bytes: 0, nextId: first }));
  }

  /** Whether `fill` has something to send. */
  get ready() { return this.#turns.length + this.#lost.length > 0; }

  /**
   * @param {number} lane
   * @param {Uint8Array} data whole framed messages, which it keeps
   * @param {number} now
   */
  queue(lane, data, now) {
    const message = { data, lane, id: 0, queuedAt: now, next: 0, awaited: Math.ceil(data.length / PART_SIZE) };
    this.queued += data.length;
    if (lane === Lane.UNRELIABLE && message.awaited === 1) {
      this.#turns.push(message);
      return;
    }
    const state = this.#lanes[lane];
    message.id = state.nextId++ & 0xffff;
    state.messages.push(message);
    this.#slide(lane);
  }

  /** @param {number} lane */
  #slide(lane) {
    const state = this.#lanes[lane];
    for (; state.admitted > 0 && state.messages[0].awaited === 0; state.admitted--) {
      state.bytes -= state.messages[0].data.length;
      state.messages.shift();
    }
    for (; state.admitted < state.messages.length; state.admitted++) {
      const message = state.messages[state.admitted];
      // The receiver assembles one unreliable message at a time.
      const full = lane === Lane.UNRELIABLE || state.admitted === WINDOW_MESSAGES || state.bytes + message.data.length > WINDOW_BYTES;
      if (state.admitted > 0 && full) return;
      state.bytes += message.data.length;
      this.#turns.push(message);
    }
  }

  /**
   * @param {Part} part
   * @param {boolean} delivered
   */
  settle(part, delivered) {
    if (!delivered) {
      this.#lost.push(part);
    } else if (--part.message.awaited === 0) {
      this.queued -= part.message.data.length;
      this.#slide(part.message.lane);
    }
  }

  /**
   * Adds parts to a datagram until it is full, or has grown by the allowance or more.
   * @param {PacketWriter} datagram
   * @param {number} allowance
   * @param {number} now
   * @returns {Part[]} those that must be settled
   */
  fill(datagram, allowance, now) {
    const carried = [];
    for (const stop = datagram.length + allowance; datagram.length < stop && this.ready; ) {
      const part = this.#lost[0] ?? { message: this.#turns[0], index: this.#turns[0].next };
      const { message } = part;
      if (message.lane === Lane.UNRELIABLE && message.next === 0 && now - message.queuedAt > UNRELIABLE_LIFE) {
        this.#turns.shift();
        message.awaited = 1;
        this.settle(part, true);
        continue;
      }
      const bytes = framePart(part);
      if (datagram.length + bytes.length > MAX_DATAGRAM) break;
      datagram.putBytes(bytes);
      if (!this.#lost.shift()) {
        this.#turns.shift();
        if (++message.next * PART_SIZE < message.data.length) this.#turns.push(message);
      }
      if (message.lane === Lane.UNRELIABLE) this.settle(part, true);
      else carried.push(part);
    }
    return carried;
  }
}

/** @param {Part} part */
function framePart({ message: { data, lane, id }, index }) {
  const head = new PacketWriter().putUint16(id);
  if (data.length > PART_SIZE) {
    head.putUvarint(data.length).putUvarint(index);
    return frame(Op.ORDERED_PART + lane, head.bytes(), data.subarray(index * PART_SIZE, (index + 1) * PART_SIZE));
  }
  return lane === Lane.UNRELIABLE ? data : frame(Op.ORDERED + lane, head.bytes(), data);
}
