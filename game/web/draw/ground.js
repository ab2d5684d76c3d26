// Draws the level itself: liquids, stonework and scenery.

import { FLOOR, LAVA, WALL, WATER } from "../level.js";
import { REPEAT, lavaFrame, waterFrame } from "./liquids.js";
import { Patchwork, eachSquare } from "./patchwork.js";
import { TILE, hash, paint, surface } from "./pixels.js";
import { sprite } from "./sprites.js";
import { terrainPixel } from "./terrain.js";

/** @import { Level } from "../level.js" */
/** @import { Theme } from "./terrain.js" */
/** @import { Box } from "./camera.js" */

const SQUARE = 4;

/**
 * Whether a torch hangs on a tile. Torches are only scenery, so the page places them.
 * @param {Level} level
 * @param {number} x
 * @param {number} y
 */
export function hasTorch(level, x, y) {
  const pillar = level.at(x - 1, y) !== WALL && level.at(x + 1, y) !== WALL && level.at(x, y - 2) !== WALL;
  return (pillar || (x + y * 2) % 6 === 0) && level.isFace(x, y) && level.at(x, y + 1) !== LAVA && level.at(x, y + 2) !== WALL;
}

export class Ground {
  /**
   * @param {Level} level
   * @param {Theme} theme
   */
  constructor(level, theme) {
    this.level = level;
    this.stone = new Patchwork(level, SQUARE, (left, top) => paintSquare(level, theme, left, top));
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
    this.stone.draw(context, box, TILE);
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
