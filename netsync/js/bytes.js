// Byte arrays, text, and integers too wide for a number.

/** @typedef {number | bigint} Integer a number wherever that is exact, and otherwise a bigint */

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/**
 * @param {string} text
 * @returns {Uint8Array}
 */
export function toUtf8(text) {
  return encoder.encode(text);
}

/** @param {Uint8Array} bytes */
export function fromUtf8(bytes) {
  return decoder.decode(bytes);
}

/**
 * @param {bigint} value
 * @returns {Integer}
 */
export function narrow(value) {
  const number = Number(value);
  return Number.isSafeInteger(number) ? number : value;
}

/**
 * Whether a value is an integer that fits a Go type.
 * @param {unknown} value
 * @param {number} bits
 * @param {boolean} signed
 * @returns {value is Integer}
 */
export function fits(value, bits, signed) {
  if (typeof value !== "bigint" && !(typeof value === "number" && Number.isInteger(value))) return false;
  return signed ? value >= -(2 ** (bits - 1)) && value < 2 ** (bits - 1) : value >= 0 && value < 2 ** bits;
}

/**
 * @param {ArrayLike<number>[]} pieces
 * @returns {Uint8Array}
 */
export function concat(pieces) {
  const whole = new Uint8Array(pieces.reduce((size, piece) => size + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    whole.set(piece, at);
    at += piece.length;
  }
  return whole;
}

/**
 * Orders two arrays of numbers as a dictionary would.
 * @param {ArrayLike<number>} a
 * @param {ArrayLike<number>} b
 */
export function compare(a, b) {
  if (a === b) return 0;
  for (let i = 0; i < a.length && i < b.length; i++) {
    if (a[i] !== b[i]) return a[i] - b[i];
  }
  return a.length - b.length;
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export function clamp(value, least, most) {
  return value < least ? least : value > most ? most : value;
}
