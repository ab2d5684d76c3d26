// Looping frames of lava and water that tile without a seam.

import { TILE, cached, hash, paint } from "./pixels.js";

/** @import { Colour } from "./pixels.js" */

/** A frame repeats after this many tiles. */
export const REPEAT = 6;
const SIDE = REPEAT * TILE;
const FRAMES = 32;
const CELLS = 7;

/** @type {Colour[]} */
const HEAT = [[255, 236, 140], [255, 190, 56], [255, 136, 24], [240, 88, 18], [204, 52, 18], [150, 34, 22], [104, 28, 26]];
/** @type {Colour[]} */
const DEPTH = [[136, 204, 232], [74, 152, 204], [52, 122, 184], [44, 106, 170], [40, 96, 160]];

/**
 * How far a pixel is from the nearest seam between drifting cells, in cells.
 * @param {number} px
 * @param {number} py
 * @param {number} phase
 */
function seam(px, py, phase) {
  const turn = (2 * Math.PI) / SIDE;
  const x = ((px + 2 * Math.sin(py * turn * 5 + phase)) / SIDE) * CELLS;
  const y = ((py + 2 * Math.sin(px * turn * 4 - phase)) / SIDE) * CELLS;
  let nearest = 9;
  let second = 9;
  for (let j = Math.floor(y) - 1; j <= y + 1; j++) {
    for (let i = Math.floor(x) - 1; i <= x + 1; i++) {
      const dx = i + hash((i + CELLS) % CELLS, (j + CELLS) % CELLS, 20) - x;
      const dy = j + hash((i + CELLS) % CELLS, (j + CELLS) % CELLS, 21) - y;
      const distance = dx * dx + dy * dy;
      second = Math.min(second, Math.max(nearest, distance));
      nearest = Math.min(nearest, distance);
    }
  }
  return Math.sqrt(second) - Math.sqrt(nearest);
}

/**
 * @param {Colour[]} ramp the colours from a seam to the middle of a cell
 * @param {number} contrast
 * @returns {(seconds: number) => HTMLCanvasElement}
 */
function liquid(ramp, contrast) {
  const frame = cached((/** @type {number} */ number) => {
    const phase = (number / FRAMES) * 2 * Math.PI;
    return paint(SIDE, SIDE, (x, y) => {
      const swell = Math.sin(((x + 2 * y) / SIDE) * 2 * Math.PI + phase) * 0.6;
      const step = Math.floor(Math.sqrt(seam(x, y, phase)) * contrast + swell);
      return ramp[Math.max(0, Math.min(ramp.length - 1, step))];
    });
  });
  return (seconds) => frame(Math.floor(seconds * 8) % FRAMES);
}

export const lavaFrame = liquid(HEAT, 6.4);
export const waterFrame = liquid(DEPTH, 6.5);
