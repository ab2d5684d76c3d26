// The stonework of a level, with holes where the liquids show through.

import { FLOOR, LAVA, WALL, WATER } from "../level.js";
import { TILE, blend, hash, noise, shade, smoothstep } from "./pixels.js";

/** @import { Level } from "../level.js" */
/** @import { Colour } from "./pixels.js" */

/** @typedef {{floor: Colour, brick: Colour, cap: Colour, moss: Colour, ambient: Colour, torch: Colour}} Theme */

/** @type {Record<"keep" | "crypt", Theme>} */
export const THEMES = {
  keep: {
    floor: [142, 130, 124], brick: [150, 122, 112], cap: [176, 164, 160], moss: [96, 128, 72],
    ambient: [62, 58, 92], torch: [255, 168, 84],
  },
  crypt: {
    floor: [116, 128, 136], brick: [104, 120, 138], cap: [150, 166, 178], moss: [72, 136, 124],
    ambient: [54, 66, 94], torch: [96, 230, 190],
  },
};

/** @type {Colour} */
const ROCK = [20, 16, 26];
const CAP = 4;

/**
 * The colour of the level at a pixel of the artwork, or null over a liquid.
 * @param {Level} level
 * @param {Theme} theme
 * @param {number} px
 * @param {number} py
 * @returns {Colour | null}
 */
export function terrainPixel(level, theme, px, py) {
  const x = Math.floor(px / TILE);
  const y = Math.floor(py / TILE);
  if (level.at(x, y) === WALL) return wallPixel(level, theme, px, py);
  const liquid = level.liquidNear(x, y);
  const colour = shade(floorPixel(theme, px, py), wallShadow(level, px, py));
  if (liquid === FLOOR) return colour;

  const depth = wetness(level, px, py);
  if (depth > 0.5) {
    // Seen from the south, a pool shows its far bank.
    if (wetness(level, px, py - 3) > 0.5) return null;
    return liquid === LAVA ? [112, 34, 22] : [34, 48, 68];
  }
  if (liquid === WATER) return shade(colour, depth > 0.4 ? 1.15 : 1 - depth * 0.7);
  const ember = depth > 0.15 && Math.abs(noise(px / 5, py / 5, 9) - 0.5) < depth * 0.09;
  return ember ? [255, 110, 30] : shade(colour, 1 - smoothstep(0, 0.4, depth) * 0.62);
}

/**
 * Rises from 0 to 1 across a shore. It rounds and roughens the tiles' edges by a pixel or two.
 * @param {Level} level
 * @param {number} px
 * @param {number} py
 */
function wetness(level, px, py) {
  const here = level.at(Math.floor(px / TILE), Math.floor(py / TILE));
  const smooth = blend((px + 0.5) / TILE - 0.5, (py + 0.5) / TILE - 0.5, (x, y) => {
    const tile = level.at(x, y) === WALL ? here : level.at(x, y);
    return tile === FLOOR ? 0 : 1;
  });
  return smooth * (0.78 + noise(px / 4, py / 4, 3) * 0.5);
}

/**
 * Flagstones, some whole and some split in two or four.
 * @param {Theme} theme
 * @param {number} px
 * @param {number} py
 */
function floorPixel(theme, px, py) {
  const shifted = px + (Math.floor(py / TILE) % 2) * 8;
  const cut = hash(Math.floor(shifted / TILE), Math.floor(py / TILE), 1);
  const width = cut < 0.3 ? 8 : 16;
  const height = cut > 0.15 && cut < 0.5 ? 8 : 16;
  const u = shifted % width;
  const v = py % height;
  const stone = hash(shifted - u, py - v, 2);
  const joint = u === 0 || v === 0 || ((u === 1 || u === width - 1) && (v === 1 || v === height - 1));

  const moss = noise(px / 46, py / 46, 4) + hash(px, py, 5) * 0.1 + (joint ? 0.14 : 0);
  if (moss > 0.9) return shade(theme.moss, joint ? 0.7 : 0.8 + hash(px, py, 6) * 0.3);
  if (joint) return shade(theme.floor, 0.62);
  if (stone > 0.86 && Math.abs(noise(px / 7, py / 7, 7) - 0.5) < 0.03) return shade(theme.floor, 0.68);
  const bevel = v === 1 ? 0.09 : v === height - 1 ? -0.07 : 0;
  const grain = Math.round(noise(px / 3, py / 2, 8) * 2) * 0.03;
  return shade(theme.floor, 0.8 + stone * 0.17 + bevel + grain);
}

/**
 * How far a pixel is from the nearest neighbouring tile that passes a test, in pixels.
 * @param {number} px
 * @param {number} py
 * @param {(x: number, y: number) => boolean} test
 */
function distanceTo(px, py, test) {
  const x = Math.floor(px / TILE);
  const y = Math.floor(py / TILE);
  const u = px - x * TILE;
  const v = py - y * TILE;
  const i = u < TILE / 2 ? -1 : 1;
  const j = v < TILE / 2 ? -1 : 1;
  const across = i < 0 ? u : TILE - 1 - u;
  const down = j < 0 ? v : TILE - 1 - v;
  return Math.min(
    test(x + i, y) ? across : TILE,
    test(x, y + j) ? down : TILE,
    test(x + i, y + j) ? Math.max(across, down) : TILE,
  );
}

/**
 * @param {Level} level
 * @param {number} px
 * @param {number} py
 */
function wallShadow(level, px, py) {
  const distance = distanceTo(px, py, (x, y) => level.at(x, y) === WALL);
  return distance < 2 ? 0.6 : distance < 5 ? 0.8 : 1;
}

/**
 * A wall shows its bricks to the south, and a rim of capstones elsewhere.
 * @param {Level} level
 * @param {Theme} theme
 * @param {number} px
 * @param {number} py
 */
function wallPixel(level, theme, px, py) {
  const x = Math.floor(px / TILE);
  const y = Math.floor(py / TILE);
  const v = py - y * TILE;
  if (level.isFace(x, y) && (v >= CAP || level.at(x, y - 1) === WALL)) {
    const shifted = px + (Math.floor(py / 4) % 2) * 4;
    const fade = 1 - v * 0.022;
    if (py % 4 === 3 || shifted % 8 === 0) return shade(theme.brick, 0.42 * fade);
    const brick = hash(Math.floor(shifted / 8), Math.floor(py / 4), 10);
    const mossy = noise(px / 46, py / 46, 4) + hash(px, py, 5) * 0.1 + v * 0.008 > 0.92;
    return shade(mossy ? theme.moss : theme.brick, (0.72 + brick * 0.26 + (py % 4 === 0 ? 0.12 : 0)) * fade);
  }
  const distance = distanceTo(px, py, (i, j) => level.at(i, j) !== WALL || level.isFace(i, j));
  const thin = level.isFace(x, y) || (level.at(x - 1, y) !== WALL && level.at(x + 1, y) !== WALL);
  if (distance > CAP && !thin) return shade(ROCK, 1 + Math.round(noise(px / 6, py / 4, 11) * 2) * 0.22);
  if (distance === CAP && !thin) return shade(theme.cap, 0.4);
  const joint = px % 8 === 4 || py % 8 === 6;
  const stone = hash((px + 4) >> 3, (py + 2) >> 3, 12);
  return shade(theme.cap, (joint ? 0.66 : 0.8 + stone * 0.14) + (distance === 0 ? 0.14 : 0));
}
