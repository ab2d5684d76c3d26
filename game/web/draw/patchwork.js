// A picture of a whole level, painted a square at a time as it comes into view.

/** @import { Level } from "../level.js" */
/** @import { Box } from "./camera.js" */

/** Painting takes as long as the rest of a frame, and at most this, so that a teleport does not stall the link. */
const LONGEST_MS = 80;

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

export class Patchwork {
  /** @type {Map<number, HTMLCanvasElement>} by the index of their first tile */
  squares = new Map();
  finishedAt = 0;

  /**
   * @param {Level} level
   * @param {number} side of a square, in tiles
   * @param {(left: number, top: number) => HTMLCanvasElement} paint
   */
  constructor(level, side, paint) {
    this.level = level;
    this.side = side;
    this.paint = paint;
  }

  /**
   * Paints the missing squares in and around a box, from the middle outwards.
   * @param {Box} box
   */
  prepare({ left, top, right, bottom }) {
    const { level, side, squares } = this;
    /** @type {{x: number, y: number, distance: number}[]} */
    const missing = [];
    eachSquare({ left: left - 2, top: top - 2, right: right + 2, bottom: bottom + 2 }, side, (x, y) => {
      if (!level.contains(x, y) || squares.has(y * level.width + x)) return;
      missing.push({ x, y, distance: Math.hypot(2 * x + side - left - right, 2 * y + side - top - bottom) });
    });
    const deadline = performance.now() + Math.min(performance.now() - this.finishedAt, LONGEST_MS);
    for (const { x, y } of missing.sort((a, b) => a.distance - b.distance)) {
      squares.set(y * level.width + x, this.paint(x, y));
      if (performance.now() > deadline) break;
    }
    this.finishedAt = performance.now();
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Box} box
   * @param {number} scale the context's units in a tile
   */
  draw(context, box, scale) {
    const { level, side } = this;
    this.prepare(box);
    eachSquare(box, side, (x, y) => {
      const square = level.contains(x, y) && this.squares.get(y * level.width + x);
      if (square) context.drawImage(square, x * scale, y * scale, side * scale, side * scale);
    });
  }
}
