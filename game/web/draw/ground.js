// Draws the level itself from squares that are painted once, when first seen.

import { FLOOR, LAVA, WALL, WATER } from "../level.js";
import { REPEAT, lavaFrame, waterFrame } from "./liquids.js";
import { TILE, cached, hash, paint, surface } from "./pixels.js";
import { sprite } from "./sprites.js";
import { terrainPixel } from "./terrain.js";

/** @import { Level } from "../level.js" */
/** @import { Theme } from "./terrain.js" */
/** @import { Box } from "./camera.js" */

const SQUARE = 4;

/**
 * Calls visit for each square of `side` tiles that a box touches.
 * @param {Box} box
 * @param {number} side
 * @param {(x: number, y: number) => void} visit gets the square's first tile
 */
export function eachSquare(box, side, visit) {
  for (let y = Math.floor(box.top / side) * side; y < box.bottom; y += side) {
    for (let x = Math.floor(box.left / side) * side; x < box.right; x += side) visit(x, y);
  }
}

/**
 * Whether a torch hangs on a tile. Torches are only scenery, so the page places them.
 * @param {Level} level
 * @param {number} x
 * @param {number} y
 */
export function hasTorch(level, x, y) {
  return (x + y * 2) % 6 === 0 && level.isFace(x, y) && level.at(x, y + 1) !== LAVA && level.at(x, y + 2) !== WALL;
}

export class Ground {
  /**
   * @param {Level} level
   * @param {Theme} theme
   */
  constructor(level, theme) {
    this.level = level;
    this.square = cached((/** @type {number} */ key) => paintSquare(level, theme, key % level.width, Math.floor(key / level.width)));
  }

  /**
   * @param {CanvasRenderingContext2D} context in the artwork's pixels
   * @param {Box} box
   * @param {number} seconds
   */
  draw(context, box, seconds) {
    const { level } = this;
    eachSquare(box, 1, (x, y) => {
      const liquid = level.liquidNear(x, y);
      if (liquid === FLOOR) return;
      const frame = liquid === WATER ? waterFrame(seconds) : lavaFrame(seconds);
      context.drawImage(frame, (x % REPEAT) * TILE, (y % REPEAT) * TILE, TILE, TILE, x * TILE, y * TILE, TILE, TILE);
    });
    eachSquare(box, SQUARE, (x, y) => {
      if (level.contains(x, y)) context.drawImage(this.square(y * level.width + x), x * TILE, y * TILE);
    });
  }
}

/**
 * @param {Level} level
 * @param {Theme} theme
 * @param {number} left
 * @param {number} top
 */
function paintSquare(level, theme, left, top) {
  const side = SQUARE * TILE;
  const context = surface(side, side);
  context.drawImage(paint(side, side, (x, y) => terrainPixel(level, theme, left * TILE + x, top * TILE + y)), 0, 0);
  eachSquare({ left, top, right: left + SQUARE, bottom: top + SQUARE }, 1, (x, y) => {
    const name = scenery(level, x, y);
    if (!name) return;
    const picture = sprite(name);
    context.drawImage(picture, (x - left) * TILE + ((TILE - picture.width) >> 1), (y - top + 1) * TILE - picture.height - 1);
  });
  return context.canvas;
}

/**
 * @param {Level} level
 * @param {number} x
 * @param {number} y
 */
function scenery(level, x, y) {
  const luck = hash(x, y, 30);
  if (hasTorch(level, x, y)) return "sconce";
  if (level.isFace(x, y)) {
    if (level.at(x, y - 1) !== WALL || (x + y * 2) % 6 !== 3) return null;
    return luck < 0.5 ? "banner" : luck < 0.7 ? "grate" : null;
  }
  if (level.at(x, y) !== FLOOR || level.liquidNear(x, y) !== FLOOR) return null;
  if (level.at(x, y - 1) === WALL && luck > 0.9) return luck > 0.95 ? "mushrooms" : "rubble";
  return luck < 0.012 ? "rubble" : luck < 0.017 ? "oldBones" : null;
}
