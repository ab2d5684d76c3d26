// Numbers datagrams and acknowledges them. One that arrives after a later one is dropped, so an
// acknowledgement settles for good the fate of every datagram before it.

import { clamp } from "./bytes.js";
import { Outbox } from "./outbox.js";
import { PacketReader, PacketWriter } from "./packet.js";
import { MAX_DATAGRAM, expand, unframe } from "./wire.js";

/** @import { Part } from "./outbox.js" */
/** @import { Message } from "./wire.js" */

/** @typedef {{at: number, size: number, ack: number, parts: Part[], onDelivery?: () => void}} Sent */
/** @typedef {{tick: number, status: number, consecutive: boolean, messages: Message[]}} Received */

const GAPS_FLAG = 8;
const MAX_GAPS = 32;
const HELD_UNIT = 0.5;
/** An older datagram counts as lost, which keeps 16-bit sequence numbers unambiguous. */
const MAX_IN_FLIGHT = 4096;
// The browser's transports have congestion control of their own, so a fixed budget is enough. It
// is half of what a server reads from a peer by default.
const BYTES_PER_MILLISECOND = 128;
const BURST_BYTES = 6 << 10;
const FLIGHT_BYTES = 32 << 10;

export class Link {
  /** The smoothed round trip, in milliseconds. */
  rtt = 0;
  /** The recent fraction of datagrams to the server that were lost. */
  loss = 0;
  counters = { bytesSent: 0, bytesReceived: 0, datagramsSent: 0, datagramsReceived: 0, dropped: 0 };

  /** @type {Sent[]} */
  #flight = [];
  #flightBytes = 0;
  #measured = false;
  #credit = BURST_BYTES;
  #filledAt;
  #sequence;
  #newest;
  /** The server knows the fate of its datagrams up to this one. */
  #settled;
  /** @type {number[]} */
  #missing = [];
  /** The newest missing datagram that is too old for a header to list. */
  #lapsed = 0;

  /**
   * @param {number} first where the counters start
   * @param {number} now
   */
  constructor(first, now) {
    this.#sequence = 0x10000 + first;
    this.#newest = this.#settled = this.#sequence - 1;
    this.#filledAt = this.heardAt = now;
    this.outbox = new Outbox(first);
  }

  /**
   * How many bytes of queued messages may be sent now.
   * @param {number} now
   */
  allowance(now) {
    this.#credit = Math.min(this.#credit + (now - this.#filledAt) * BYTES_PER_MILLISECOND, BURST_BYTES);
    this.#filledAt = now;
    return Math.min(this.#credit, FLIGHT_BYTES - this.#flightBytes);
  }

  /**
   * Makes the next datagram.
   * @param {number} now
   * @param {Uint8Array[]} messages framed, and sent this once
   * @param {number} allowance for queued messages
   * @param {() => void} [onDelivery]
   */
  build(now, messages, allowance, onDelivery) {
    if (this.#flight.length === MAX_IN_FLIGHT) this.#settle(false);
    const held = Math.min(Math.round(Math.sqrt(Math.max(now - this.heardAt, 0) / HELD_UNIT)), 15);
    const gaps = this.#gaps();
    const datagram = new PacketWriter().putUint16(this.#sequence++ & 0xffff).putUint16(this.#newest & 0xffff);
    datagram.putByte((held << 4) | (gaps.length > 0 ? GAPS_FLAG : 0));
    if (gaps.length > 0) datagram.putByte(gaps.length).putBytes(gaps);
    for (const message of messages) datagram.putBytes(message);
    const parts = this.outbox.fill(datagram, allowance, now);
    const size = datagram.length;
    this.#flight.push({ at: now, size, ack: this.#newest, parts, onDelivery });
    this.#flightBytes += size;
    this.#credit = Math.max(this.#credit - size, -2 * MAX_DATAGRAM);
    this.counters.bytesSent += size;
    this.counters.datagramsSent++;
    return datagram.bytes();
  }

  #gaps() {
    const gaps = new Uint8Array(MAX_GAPS);
    let size = this.#lapsed > this.#settled ? MAX_GAPS : 0;
    for (const sequence of this.#missing) {
      if (sequence <= this.#settled) continue;
      const bit = this.#newest - sequence - 1;
      gaps[bit >> 3] |= 1 << (bit & 7);
      size = Math.max(size, (bit >> 3) + 1);
    }
    return gaps.subarray(0, size);
  }

  /**
   * Checks a datagram and applies its acknowledgements.
   * @param {Uint8Array} datagram
   * @param {number} now
   * @returns {Received | null} null, with the link as it was, if the datagram is stale or malformed
   */
  receive(datagram, now) {
    const reader = new PacketReader(datagram);
    const sequence = expand(reader.uint16(), this.#newest);
    const ack = expand(reader.uint16(), this.#sequence);
    const flags = reader.byte();
    const tick = reader.uint16();
    const gaps = reader.bytes(flags & GAPS_FLAG ? reader.byte() : 0);
    const messages = unframe(reader.rest());
    if (!reader.error && sequence <= this.#newest) return null;
    if (reader.error || !messages || gaps.length > MAX_GAPS || datagram.length > MAX_DATAGRAM || ack >= this.#sequence) {
      this.counters.dropped++;
      return null;
    }
    const consecutive = sequence === this.#newest + 1;
    this.#note(sequence);
    this.heardAt = now;
    this.counters.bytesReceived += datagram.length;
    this.counters.datagramsReceived++;
    for (let back = ack - (this.#sequence - this.#flight.length); back >= 0; back--) {
      if (back === 0) this.#measure(now - this.#flight[0].at - (flags >> 4) ** 2 * HELD_UNIT);
      this.#settle(arrived(gaps, back));
    }
    return { tick, status: flags & 7, consecutive, messages };
  }

  /** @param {number} sequence */
  #note(sequence) {
    const oldest = sequence - 8 * MAX_GAPS;
    if (this.#newest + 1 < oldest) this.#lapsed = oldest - 1;
    for (let lost = Math.max(this.#newest + 1, oldest); lost < sequence; lost++) this.#missing.push(lost);
    this.#newest = sequence;
    while (this.#missing[0] < Math.max(oldest, this.#settled + 1)) {
      this.#lapsed = Math.max(this.#lapsed, this.#missing[0]);
      this.#missing.shift();
    }
  }

  /** @param {number} sample */
  #measure(sample) {
    this.rtt += (clamp(sample, 0, Infinity) - this.rtt) / (this.#measured ? 8 : 1);
    this.#measured = true;
  }

  /** @param {boolean} delivered */
  #settle(delivered) {
    const sent = /** @type {Sent} */ (this.#flight.shift());
    this.#flightBytes -= sent.size;
    this.loss = (this.loss * 63 + (delivered ? 0 : 1)) / 64;
    for (const part of sent.parts) this.outbox.settle(part, delivered);
    if (!delivered) return;
    this.#settled = sent.ack;
    sent.onDelivery?.();
  }
}

/**
 * The fate of the datagram that was sent some way before the acknowledged one. All before a full
 * list of gaps count as lost.
 * @param {Uint8Array} gaps
 * @param {number} back
 */
function arrived(gaps, back) {
  if (back === 0) return true;
  const at = (back - 1) >> 3;
  return at < gaps.length ? (gaps[at] & (1 << ((back - 1) & 7))) === 0 : gaps.length < MAX_GAPS;
}
