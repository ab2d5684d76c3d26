// The part of msgpack that the protocol uses, which is all but extensions.

import { compare, fromUtf8, narrow, toUtf8 } from "./bytes.js";
import { malformed } from "./errors.js";
import { PacketWriter } from "./packet.js";

/** A schema spends three levels on each of up to 32 nested structs. */
const MAX_DEPTH = 104;

/** A float that travels as one, whatever its value. */
export class Float {
  /**
   * @param {number} value
   * @param {number} bits
   */
  constructor(value, bits) {
    this.value = value;
    this.bits = bits;
  }
}

/**
 * Writes values in their shortest forms, and maps in the order of their bytes, as the server does.
 * @param {unknown} value a bool, an integer, a Float, a string, bytes, or an array or a Map of those
 * @returns {Uint8Array}
 */
export function pack(value, out = new PacketWriter()) {
  /** @type {(code: number, size: number, number: number | bigint) => void} */
  const head = (code, size, number) => {
    out.putByte(code);
    for (let i = size - 1; i >= 0; i--) out.putByte(Number((BigInt(number) >> BigInt(8 * i)) & 0xffn));
  };
  /** @type {(code8: number, length: number) => void} */
  const sized = (code8, length) => {
    const order = length < 1 << 8 ? 0 : length < 1 << 16 ? 1 : 2;
    head(code8 + order, 1 << order, length);
  };
  /** @type {(fixed: number, code16: number, count: number) => void} */
  const counted = (fixed, code16, count) => {
    if (count < 16) out.putByte(fixed | count);
    else if (count < 1 << 16) head(code16, 2, count);
    else head(code16 + 1, 4, count);
  };

  if (typeof value === "boolean") {
    out.putByte(value ? 0xc3 : 0xc2);
  } else if (typeof value === "number" || typeof value === "bigint") {
    const order = [8, 16, 32, 64].findIndex((bits) => (value < 0 ? value >= -(2 ** (bits - 1)) : value < 2 ** bits));
    if (value >= -32 && value < 128) out.putByte(Number(value) & 0xff);
    else head((value < 0 ? 0xd0 : 0xcc) + order, 1 << order, value);
  } else if (value instanceof Float) {
    const bits = value.bits === 32 ? new PacketWriter().putFloat32(value.value) : new PacketWriter().putFloat64(value.value);
    out.putByte(value.bits === 32 ? 0xca : 0xcb).putBytes(bits.bytes().reverse());
  } else if (typeof value === "string") {
    const bytes = toUtf8(value);
    if (bytes.length < 32) out.putByte(0xa0 | bytes.length);
    else sized(0xd9, bytes.length);
    out.putBytes(bytes);
  } else if (value instanceof Uint8Array) {
    sized(0xc4, value.length);
    out.putBytes(value);
  } else if (Array.isArray(value)) {
    counted(0x90, 0xdc, value.length);
    for (const element of value) pack(element, out);
  } else if (value instanceof Map) {
    counted(0x80, 0xde, value.size);
    const entries = Array.from(value, ([key, element]) => {
      const entry = new PacketWriter();
      pack(key, entry);
      return pack(element, entry);
    });
    for (const entry of entries.sort(compare)) out.putBytes(entry);
  } else {
    throw new TypeError(`${value} has no msgpack form`);
  }
  return out.bytes();
}

/**
 * Reads every value in the data. No length is believed before its bytes are seen to be there.
 * @param {Uint8Array} data
 * @returns {any[]} with a Map for each map
 */
export function unpack(data) {
  const view = new DataView(data.buffer, data.byteOffset, data.length);
  let at = 0;

  /** @param {number} size */
  function take(size) {
    if (size > data.length - at) throw malformed(`a msgpack value claims more than the ${data.length - at} bytes left`);
    return (at += size) - size;
  }

  /** @param {number} order the size is 2 to this power, and at most 4 */
  function unsigned(order) {
    const from = take(1 << order);
    return order === 0 ? data[from] : order === 1 ? view.getUint16(from) : view.getUint32(from);
  }

  /** @param {number} size */
  const bytes = (size) => data.subarray(take(size), at);

  /** @type {(count: number, depth: number) => any[]} */
  function list(count, depth) {
    if (depth === MAX_DEPTH) throw malformed("msgpack is nested too deep");
    const values = [];
    while (values.length < count) values.push(next(depth + 1));
    return values;
  }

  /** @type {(count: number, depth: number) => Map<any, any>} */
  function map(count, depth) {
    const flat = list(2 * count, depth);
    return new Map(Array.from({ length: count }, (_, i) => [flat[2 * i], flat[2 * i + 1]]));
  }

  /** @type {(depth: number) => any} */
  function next(depth) {
    const code = unsigned(0);
    if (code < 0x80) return code;
    if (code < 0x90) return map(code & 15, depth);
    if (code < 0xa0) return list(code & 15, depth);
    if (code < 0xc0) return fromUtf8(bytes(code & 31));
    if (code >= 0xe0) return code - 256;
    switch (code) {
      case 0xc0: return null;
      case 0xc2: case 0xc3: return code === 0xc3;
      case 0xc4: case 0xc5: case 0xc6: return new Uint8Array(bytes(unsigned(code - 0xc4)));
      case 0xca: return view.getFloat32(take(4));
      case 0xcb: return view.getFloat64(take(8));
      case 0xcc: case 0xcd: case 0xce: return unsigned(code - 0xcc);
      case 0xcf: return narrow(view.getBigUint64(take(8)));
      case 0xd0: return view.getInt8(take(1));
      case 0xd1: return view.getInt16(take(2));
      case 0xd2: return view.getInt32(take(4));
      case 0xd3: return narrow(view.getBigInt64(take(8)));
      case 0xd9: case 0xda: case 0xdb: return fromUtf8(bytes(unsigned(code - 0xd9)));
      case 0xdc: case 0xdd: return list(unsigned(code - 0xdb), depth);
      case 0xde: case 0xdf: return map(unsigned(code - 0xdd), depth);
      default: throw malformed(`the msgpack code ${code} is not used`);
    }
  }

  const values = [];
  while (at < data.length) values.push(next(0));
  return values;
}
