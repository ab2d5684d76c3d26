// Noise and small canvases: what all the artwork is made from.

/** The side of a tile, in the artwork's pixels. */
export const TILE = 16;

/** @typedef {readonly [number, number, number]} Colour */

/**
 * A repeatable number in [0, 1) for a point of the integer grid.
 * @param {number} x
 * @param {number} y
 * @param {number} [salt]
 */
export function hash(x, y, salt = 0) {
  let h = Math.imul(x, 0x27d4eb2d) ^ Math.imul(y, 0x165667b1) ^ Math.imul(salt + 1, 0x9e3779b1);
  h = Math.imul(h ^ (h >>> 15), 0x85ebca6b);
  h = Math.imul(h ^ (h >>> 13), 0xc2b2ae35);
  return ((h ^ (h >>> 16)) >>> 0) / 2 ** 32;
}

/**
 * Blends the values that a function gives at the four grid points around (x, y).
 * @param {number} x
 * @param {number} y
 * @param {(x: number, y: number) => number} corner
 */
export function blend(x, y, corner) {
  const left = Math.floor(x);
  const top = Math.floor(y);
  const u = smoothstep(0, 1, x - left);
  const v = smoothstep(0, 1, y - top);
  return (
    (corner(left, top) * (1 - u) + corner(left + 1, top) * u) * (1 - v) +
    (corner(left, top + 1) * (1 - u) + corner(left + 1, top + 1) * u) * v
  );
}

/**
 * Smooth noise in [0, 1).
 * @param {number} x
 * @param {number} y
 * @param {number} salt
 */
export function noise(x, y, salt) {
  return blend(x, y, (i, j) => hash(i, j, salt));
}

/**
 * Eases from 0 at `from` to 1 at `to`.
 * @param {number} from
 * @param {number} to
 * @param {number} value
 */
export function smoothstep(from, to, value) {
  const t = Math.min(1, Math.max(0, (value - from) / (to - from)));
  return t * t * (3 - 2 * t);
}

/**
 * @param {Colour} colour
 * @param {number} factor
 * @returns {Colour}
 */
export function shade([r, g, b], factor) {
  return [r * factor, g * factor, b * factor];
}

/**
 * Makes a canvas that is not in the page.
 * @param {number} width
 * @param {number} height
 */
export function surface(width, height) {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
}

/**
 * Makes a picture from a function of each pixel. Null is transparent.
 * @param {number} width
 * @param {number} height
 * @param {(x: number, y: number) => Colour | null} pixel
 */
export function paint(width, height, pixel) {
  const image = new ImageData(width, height);
  for (let y = 0, at = 0; y < height; y++) {
    for (let x = 0; x < width; x++, at += 4) {
      const colour = pixel(x, y);
      if (!colour) continue;
      image.data[at] = colour[0];
      image.data[at + 1] = colour[1];
      image.data[at + 2] = colour[2];
      image.data[at + 3] = 255;
    }
  }
  const context = surface(width, height);
  context.putImageData(image, 0, 0);
  return context.canvas;
}

/**
 * Remembers what a function made for each key.
 * @template K, V
 * @param {(key: K) => V} make
 * @returns {(key: K) => V}
 */
export function cached(make) {
  /** @type {Map<K, V>} */
  const made = new Map();
  return (key) => {
    if (!made.has(key)) made.set(key, make(key));
    return /** @type {V} */ (made.get(key));
  };
}

/** A soft disc of the colour "r,g,b". */
export const glow = cached((/** @type {string} */ rgb) => {
  const context = surface(64, 64);
  const gradient = context.createRadialGradient(32, 32, 0, 32, 32, 32);
  for (let i = 0; i <= 8; i++) gradient.addColorStop(i / 8, `rgba(${rgb},${(1 - i / 8) ** 1.7})`);
  context.fillStyle = gradient;
  context.fillRect(0, 0, 64, 64);
  return context.canvas;
});
