// Turns the artwork's letters into pictures.

import { ART, PALETTE } from "./art.js";
import { cached, hash, paint, shade } from "./pixels.js";

/** @import { Colour } from "./pixels.js" */

/** @type {Colour[]} */
const CLOAKS = [
  [74, 150, 255], [240, 84, 84], [84, 206, 120], [250, 196, 64],
  [190, 116, 250], [64, 214, 214], [255, 130, 190], [255, 146, 60],
];

/**
 * The colour that a peer's hero wears.
 * @param {number} peer
 */
export function cloak(peer) {
  return CLOAKS[peer % CLOAKS.length];
}

const pictures = cached((/** @type {string} */ key) => {
  const [name, peer, flash] = key.split(" ");
  const rows = ART[name].trim().split("\n");
  /** @type {Record<string, Colour>} */
  const palette = { ...PALETTE, C: cloak(Number(peer)), c: shade(cloak(Number(peer)), 0.62) };
  const at = (/** @type {number} */ x, /** @type {number} */ y) => palette[rows[y - 1]?.[x - 1]];
  return paint(rows[0].length + 2, rows.length + 2, (x, y) => {
    if (at(x, y)) return flash === "true" ? PALETTE.w : at(x, y);
    return at(x - 1, y) || at(x + 1, y) || at(x, y - 1) || at(x, y + 1) ? PALETTE.k : null;
  });
});

/**
 * @param {string} name
 * @param {number} [peer] whose colours it wears
 * @param {boolean} [flash] all white, as when struck
 */
export function sprite(name, peer = 0, flash = false) {
  return pictures(`${name} ${peer % CLOAKS.length} ${flash}`);
}

/**
 * Draws a picture standing on a point.
 * @param {CanvasRenderingContext2D} context
 * @param {HTMLCanvasElement} picture
 * @param {number} [x]
 * @param {number} [y]
 */
export function stand(context, picture, x = 0, y = 0) {
  context.drawImage(picture, x - (picture.width >> 1), y - picture.height);
}

/** @type {Record<"fire" | "spirit", Colour[]>} */
const FLAMES = {
  fire: [[232, 70, 24], [255, 150, 36], [255, 220, 96], [255, 252, 214]],
  spirit: [[24, 140, 130], [60, 214, 170], [160, 255, 214], [236, 255, 248]],
};

const flames = cached((/** @type {string} */ key) => {
  const [kind, size, frame] = key.split(" ");
  const ramp = FLAMES[/** @type {keyof FLAMES} */ (kind)];
  const width = Number(size);
  const height = Math.round(width * 1.6);
  const phase = (Number(frame) / 8) * 2 * Math.PI;
  return paint(width, height, (x, y) => {
    const up = 1 - (y + 0.5) / height;
    const across = ((x + 0.5) / width - 0.5) * 2 + Math.sin(up * 5 - phase) * up * 0.4;
    const girth = Math.min(0.55 + up * 2.4, (1 - up) * 1.3);
    const heat = girth - Math.abs(across) - hash(x, y + Number(frame) * 2, 40) * up * 0.45;
    return heat > 0 ? ramp[Math.min(3, Math.floor(heat * 4.6))] : null;
  });
});

/**
 * A flickering flame.
 * @param {number} width in pixels
 * @param {number} seconds
 * @param {keyof FLAMES} [kind]
 */
export function flame(width, seconds, kind = "fire") {
  return flames(`${kind} ${width} ${Math.floor(seconds * 12) % 8}`);
}
