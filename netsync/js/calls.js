// Calls, requests and packets, in both directions.

import { fromUtf8 } from "./bytes.js";
import { CallError, malformed } from "./errors.js";
import { Ghost } from "./ghost.js";
import { LAG_UNITS } from "./inputs.js";
import { pack, unpack } from "./msgpack.js";
import { FIRST_USER_OPCODE, PacketReader, PacketWriter } from "./packet.js";
import { declared } from "./schema.js";
import { complete, fromWire, toWire } from "./values.js";
import { Lane, Op, expand, frame } from "./wire.js";

/** @import { CallFailure } from "./errors.js" */
/** @import { GhostId } from "./ghost.js" */
/** @import { Ghosts } from "./ghosts.js" */
/** @import { Hooks } from "./hooks.js" */
/** @import { Outbox } from "./outbox.js" */
/** @import { CallType, Welcome } from "./schema.js" */

/** @typedef {Ghost | GhostId | null | undefined} Target */
/** @typedef {"ordered" | "unordered" | "unreliable"} Mode */
/** @typedef {{name: string, deadline: number, resolve(reply: any): void, reject(error: CallError): void}} Request */
/** @typedef {{tick: number, type: CallType, target: number, raw: unknown, named: number[]}} Incoming `named` is every ghost that it names */

/** @type {CallFailure[]} by an answer's verdict, less one */
const VERDICTS = ["refused", "stale-id", "wrong-entity", "not-owner", "rate-limited", "malformed", "too-large"];
const LANES = new Map([["ordered", Lane.ORDERED], ["unordered", Lane.UNORDERED], ["unreliable", Lane.UNRELIABLE]]);
/** The most calls that wait for the shown timeline, which stands still in a hidden tab. */
const MAX_DELAYED = 1024;
const MAX_QUEUED_BYTES = 4 << 20;

/** @param {number} opcode */
export function checkOpcode(opcode) {
  if (!(Number.isInteger(opcode) && opcode >= FIRST_USER_OPCODE && opcode <= 255)) {
    throw new RangeError(`a game's opcodes are from ${FIRST_USER_OPCODE} to 255, not ${opcode}`);
  }
}

export class Calls {
  /** Whether a handler gave up the later unreliable packets of this datagram. */
  abandoned = false;
  #welcome;
  #ghosts;
  #outbox;
  #hooks;
  #shownTick;
  /** @type {Map<number, Request>} */
  #requests = new Map();
  #lastRequest = 0;
  /** @type {Incoming[]} */
  #delayed = [];
  /** Why the session has ended, or "". */
  #ended = "";

  /**
   * @param {Welcome} welcome
   * @param {Ghosts} ghosts
   * @param {Outbox} outbox
   * @param {Hooks} hooks
   * @param {() => number} shownTick
   */
  constructor(welcome, ghosts, outbox, hooks, shownTick) {
    this.#welcome = welcome;
    this.#ghosts = ghosts;
    this.#outbox = outbox;
    this.#hooks = hooks;
    this.#shownTick = shownTick;
  }

  /**
   * @param {string} name
   * @param {object} args
   * @param {Target} target
   * @param {number} now
   * @returns {CallError | null} why it was not sent
   */
  call(name, args, target, now, request = 0) {
    const { index, type, lane, interpolated } = declared(this.#welcome.schema.toServer, name, "call to the server");
    const body = pack(toWire(type, complete(type, args), this.#ghosts.numberOf));
    const ghost = !target || target instanceof Ghost ? target : this.#ghosts.byId(target);
    const number = ghost ? this.#ghosts.numberOf(ghost) : 0;
    if (target && number === 0 && !this.#ended) return new CallError(name, "stale-id");
    const head = new PacketWriter().putUvarint(index).putUvarint(request).putUvarint(number);
    if (interpolated) head.putUint16(Math.round(this.#shownTick() * LAG_UNITS) & 0xffff);
    return this.#queue(name, lane, body.length, frame(Op.CALL, head.bytes(), body), now);
  }

  /**
   * @param {string} name
   * @param {object} args
   * @param {Target} target
   * @param {number} now
   * @param {number} timeout
   * @returns {Promise<any>}
   */
  request(name, args, target, now, timeout) {
    return new Promise((resolve, reject) => {
      const error = this.call(name, args, target, now, ++this.#lastRequest);
      if (error) reject(error);
      else this.#requests.set(this.#lastRequest, { name, deadline: now + timeout, resolve, reject });
    });
  }

  /**
   * @param {Mode} mode
   * @param {number} opcode
   * @param {Uint8Array} body
   * @param {number} now
   */
  sendPacket(mode, opcode, body, now) {
    const lane = LANES.get(mode);
    if (lane === undefined) throw new TypeError(`a packet's mode is one of ${[...LANES.keys()].join(", ")}, not ${mode}`);
    checkOpcode(opcode);
    return this.#queue("packet", lane, body.length, frame(opcode, body), now);
  }

  /**
   * @param {string} name
   * @param {number} lane
   * @param {number} size
   * @param {Uint8Array} message
   * @param {number} now
   */
  #queue(name, lane, size, message, now) {
    const { callBytes } = this.#welcome;
    if (this.#ended) return new CallError(name, "disconnected");
    if (size > callBytes) return new CallError(name, "too-large", `${size} bytes, where ${callBytes} is the most`);
    if (this.#outbox.queued > MAX_QUEUED_BYTES) return new CallError(name, "rate-limited", `more than ${MAX_QUEUED_BYTES} bytes are waiting to be sent`);
    this.#outbox.queue(lane, message, now);
    return null;
  }

  /** @param {number} now */
  expire(now) {
    for (const [id, { name, deadline, reject }] of this.#requests) {
      if (now >= deadline && this.#requests.delete(id)) reject(new CallError(name, "timeout"));
    }
  }

  /** @param {string} why */
  end(why) {
    this.#ended = why;
    for (const { name, reject } of this.#requests.values()) reject(new CallError(name, "outcome-unknown", why));
    this.#requests.clear();
  }

  /** @param {Uint8Array} body */
  receiveAnswer(body) {
    const reader = new PacketReader(body);
    const type = this.#welcome.schema.toServer[Number(reader.uvarint())];
    const [id, verdict] = [Number(reader.uvarint()), reader.byte()];
    if (reader.error || !type) throw malformed("an answer is cut short, or names no call");
    const request = this.#requests.get(id);
    if (verdict === 0) {
      request?.resolve(type.reply ? fromWire(type.reply, unpack(reader.rest())[0], this.#ghosts.resolve) : undefined);
    } else {
      const error = new CallError(type.name, VERDICTS[verdict - 1] ?? "refused", fromUtf8(reader.rest()));
      if (id === 0) this.#hooks.events.emit("refused", error);
      request?.reject(error);
    }
    this.#requests.delete(id);
  }

  /**
   * @param {Uint8Array} body
   * @param {number} newest the server's tick
   */
  receiveCall(body, newest) {
    const reader = new PacketReader(body);
    const type = this.#welcome.schema.toClient[Number(reader.uvarint())];
    const tick = type?.interpolated ? Math.min(expand(reader.uint16(), newest), newest) : 0;
    const target = Number(reader.uvarint());
    if (reader.error || !type || (target !== 0 && !this.#ghosts.resolve(target))) throw malformed("a call is cut short, or names no call or no ghost");
    const call = { tick, type, target, raw: unpack(reader.rest())[0], named: [target] };
    if (!type.interpolated) return this.#run(call);
    fromWire(type.type, call.raw, (number) => (call.named.push(number), null));
    if (this.#delayed.push(call) > MAX_DELAYED) this.#runFirst(1);
  }

  /** @param {Incoming} call */
  #run({ type, raw, target }) {
    const { resolve } = this.#ghosts;
    this.#hooks.calls.emit(type.name, fromWire(type.type, raw, resolve), resolve(target));
  }

  /** @param {number} count */
  #runFirst(count) {
    for (const call of this.#delayed.splice(0, count)) this.#run(call);
  }

  /** @param {number} shownTick */
  runDue(shownTick) {
    while (this.#delayed[0]?.tick <= shownTick) this.#runFirst(1);
  }

  /**
   * Runs the delayed calls that name a departing ghost, since they come before its departure.
   * @param {number} number
   */
  hurry(number) {
    this.#runFirst(this.#delayed.findLastIndex(({ named }) => named.includes(number)) + 1);
  }

  /**
   * @param {number} opcode
   * @param {Uint8Array} body
   * @param {boolean} reliable
   * @returns {boolean} false if it had no handler, or was too short for it
   */
  receivePacket(opcode, body, reliable) {
    if (!this.#hooks.packets.has(opcode)) return false;
    const reader = new PacketReader(body);
    if (reliable || !this.abandoned) this.#hooks.packets.emit(opcode, reader, () => void (this.abandoned = true));
    return !reader.error;
  }
}
