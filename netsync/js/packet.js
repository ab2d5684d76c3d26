// A typed byte buffer, with the same layout as the Go package netsync/packet.

import { fits, fromUtf8, narrow, toUtf8 } from "./bytes.js";

/** @import { Integer } from "./bytes.js" */

/** The lowest opcode that a game may use. */
export const FIRST_USER_OPCODE = 64;

const MAX_SHORT_STRING = 255;
const MAX_LONG_STRING = 32767;

/** A value that could not be read or written. */
export class PacketError extends Error {
  name = "PacketError";

  /**
   * @param {"short" | "too-long" | "malformed"} code
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** Takes values from a message. After the first error every getter returns zero, so check `error` once, at the end. */
export class PacketReader {
  /** @type {PacketError | null} */
  error = null;
  #data;
  #view;
  #at = 0;

  /** @param {Uint8Array} message which is not copied */
  constructor(message) {
    this.#data = message;
    this.#view = new DataView(message.buffer, message.byteOffset, message.length);
  }

  /** The number of unread bytes. */
  get length() { return this.#data.length - this.#at; }

  /** Whether unread bytes remain. It guards an optional trailing field. */
  get more() { return this.length > 0; }

  /**
   * @param {PacketError["code"]} code
   * @param {string} message
   */
  #fail(code, message) {
    this.error ??= new PacketError(code, message);
    this.#at = this.#data.length;
    return 0;
  }

  /** @param {number} size */
  #take(size) {
    if (this.error || !(size >= 0 && size <= this.length)) return Boolean(this.#fail("short", "read past the end of the message"));
    this.#at += size;
    return true;
  }

  /**
   * The next bytes, which share the message's storage.
   * @param {number} size
   */
  bytes(size) { return this.#data.subarray(this.#take(size) ? this.#at - size : this.#at, this.#at); }
  rest() { return this.bytes(this.length); }
  byte() { return this.#take(1) ? this.#data[this.#at - 1] : 0; }
  uint16() { return this.#take(2) ? this.#view.getUint16(this.#at - 2, true) : 0; }
  uint32() { return this.#take(4) ? this.#view.getUint32(this.#at - 4, true) : 0; }
  uint64() { return this.#take(8) ? narrow(this.#view.getBigUint64(this.#at - 8, true)) : 0; }
  int8() { return (this.byte() << 24) >> 24; }
  int16() { return (this.uint16() << 16) >> 16; }
  int32() { return this.uint32() | 0; }
  int64() { return narrow(BigInt.asIntN(64, BigInt(this.uint64()))); }
  float32() { return this.#take(4) ? this.#view.getFloat32(this.#at - 4, true) : 0; }
  float64() { return this.#take(8) ? this.#view.getFloat64(this.#at - 8, true) : 0; }
  shortString() { return fromUtf8(this.bytes(this.byte())); }

  bool() {
    const value = this.byte();
    if (value > 1) this.#fail("malformed", `${value} is not a bool`);
    return value === 1;
  }

  /** @returns {Integer} */
  uvarint() {
    if (this.#data[this.#at] < 0x80) return this.byte();
    let value = 0n;
    for (let shift = 0n; ; shift += 7n) {
      const byte = this.byte();
      if (this.error) return 0;
      if (shift === 63n && byte > 1) return this.#fail("malformed", "a varint has more than 64 bits");
      value |= BigInt(byte & 0x7f) << shift;
      if (byte < 0x80) return narrow(value);
    }
  }

  varint() {
    const zigzag = BigInt(this.uvarint());
    return narrow((zigzag >> 1n) ^ -(zigzag & 1n));
  }

  longString() {
    const size = this.uint16();
    if (size > MAX_LONG_STRING) this.#fail("too-long", `a string of ${size} bytes, and the limit is ${MAX_LONG_STRING}`);
    return fromUtf8(this.bytes(size));
  }
}

/** Builds a message. Every method that puts a value returns the writer. A value that does not fit is an error, and is never cut. */
export class PacketWriter {
  /** @type {PacketError | null} */
  error = null;
  #data = new Uint8Array(64);
  #view = new DataView(this.#data.buffer);
  #size = 0;

  get length() { return this.#size; }

  /**
   * The message, which is valid until the next change. It throws the first error, if there was one,
   * so that a message with a field missing cannot be sent by mistake.
   * @returns {Uint8Array}
   */
  bytes() {
    if (this.error) throw this.error;
    return this.#data.subarray(0, this.#size);
  }

  /** Empties the message and clears the error, keeping the storage. */
  reset() {
    this.#size = 0;
    this.error = null;
    return this;
  }

  /**
   * Makes room for more bytes without adding them to the message.
   * @param {number} size
   */
  grow(size) {
    if (this.#size + size > this.#data.length) {
      const grown = new Uint8Array(Math.max(this.#size + size, 2 * this.#data.length));
      grown.set(this.#data);
      this.#data = grown;
      this.#view = new DataView(grown.buffer);
    }
    return this;
  }

  /**
   * @param {Integer} value
   * @param {number} bits
   * @param {boolean} signed
   */
  #admits(value, bits, signed) {
    if (!fits(value, bits, signed)) this.error ??= new PacketError("malformed", `${value} is not ${signed ? "an int" : "a uint"}${bits}`);
    return !this.error;
  }

  /**
   * @param {Integer} value
   * @param {number} size
   * @param {boolean} signed
   */
  #putInteger(value, size, signed) {
    if (!this.#admits(value, 8 * size, signed)) return this;
    this.grow(8);
    if (size === 8) this.#view.setBigUint64(this.#size, BigInt(value), true);
    else this.#view.setUint32(this.#size, Number(value), true);
    this.#size += size;
    return this;
  }

  /** @param {number} value */
  putByte(value) { return this.#putInteger(value, 1, false); }
  /** @param {boolean} value */
  putBool(value) { return this.putByte(value ? 1 : 0); }
  /** @param {number} value */
  putUint16(value) { return this.#putInteger(value, 2, false); }
  /** @param {number} value */
  putUint32(value) { return this.#putInteger(value, 4, false); }
  /** @param {Integer} value */
  putUint64(value) { return this.#putInteger(value, 8, false); }
  /** @param {number} value */
  putInt8(value) { return this.#putInteger(value, 1, true); }
  /** @param {number} value */
  putInt16(value) { return this.#putInteger(value, 2, true); }
  /** @param {number} value */
  putInt32(value) { return this.#putInteger(value, 4, true); }
  /** @param {Integer} value */
  putInt64(value) { return this.#putInteger(value, 8, true); }

  /** @param {number} value */
  putFloat32(value) {
    this.grow(4).#view.setFloat32(this.#size, value, true);
    this.#size += 4;
    return this;
  }

  /** @param {number} value */
  putFloat64(value) {
    this.grow(8).#view.setFloat64(this.#size, value, true);
    this.#size += 8;
    return this;
  }

  /** @param {Integer} value */
  putUvarint(value) {
    if (!this.#admits(value, 64, false)) return this;
    if (value < 0x80) return this.putByte(Number(value));
    let rest = BigInt(value);
    for (; rest >= 0x80n; rest >>= 7n) this.putByte(Number(rest & 0x7fn) | 0x80);
    return this.putByte(Number(rest));
  }

  /** @param {Integer} value */
  putVarint(value) {
    return this.#admits(value, 64, true) ? this.putUvarint((BigInt(value) << 1n) ^ (BigInt(value) >> 63n)) : this;
  }

  /**
   * Appends bytes as they are, without a length.
   * @param {ArrayLike<number>} bytes
   */
  putBytes(bytes) {
    this.grow(bytes.length).#data.set(bytes, this.#size);
    this.#size += bytes.length;
    return this;
  }

  /** @param {string} text of at most 255 bytes in UTF-8 */
  putShortString(text) { return this.#putString(text, 1, MAX_SHORT_STRING); }
  /** @param {string} text of at most 32,767 bytes in UTF-8 */
  putLongString(text) { return this.#putString(text, 2, MAX_LONG_STRING); }

  /**
   * @param {string} text
   * @param {number} lengthSize
   * @param {number} limit
   */
  #putString(text, lengthSize, limit) {
    const bytes = toUtf8(text);
    if (bytes.length <= limit) return this.#putInteger(bytes.length, lengthSize, false).putBytes(bytes);
    this.error ??= new PacketError("too-long", `a string of ${bytes.length} bytes, and the limit is ${limit}`);
    return this;
  }
}
