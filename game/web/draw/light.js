// Torchlight and darkness. Light that never moves is worked out once, with the walls' shadows.

import { LAVA, WALL, WATER } from "../level.js";
import { hasTorch } from "./ground.js";
import { Patchwork, eachSquare } from "./patchwork.js";
import { TILE, glow, paint, shade, surface } from "./pixels.js";

/** @import { Level } from "../level.js" */
/** @import { Box, Camera } from "./camera.js" */
/** @import { Colour } from "./pixels.js" */
/** @import { Theme } from "./terrain.js" */

/** @typedef {{x: number, y: number, radius: number, rgb: string, strength: number}} Lamp */

const SAMPLES = 4; // along a tile's side
const SQUARE = 4;
const REACH = 7;

export class Light {
  /**
   * @param {Level} level
   * @param {Theme} theme
   */
  constructor(level, theme) {
    this.theme = theme;
    this.context = surface(1, 1);
    this.fixed = new Patchwork(level, SQUARE, (left, top) => bake(level, theme, left, top));
  }

  /**
   * Darkens what has been drawn. All is black at `sight` metres from the camera, so that nothing
   * is seen to enter or leave the scope.
   * @param {CanvasRenderingContext2D} target in the artwork's pixels
   * @param {Camera} camera
   * @param {Lamp[]} lamps
   * @param {number} sight
   */
  draw(target, camera, lamps, sight) {
    const { context } = this;
    const box = camera.box();
    const left = Math.floor(box.left);
    const top = Math.floor(box.top);
    const width = Math.ceil(box.right - box.left) + 1;
    const height = Math.ceil(box.bottom - box.top) + 1;
    if (context.canvas.width !== width * SAMPLES || context.canvas.height !== height * SAMPLES) {
      Object.assign(context.canvas, { width: width * SAMPLES, height: height * SAMPLES });
    }
    context.setTransform(SAMPLES, 0, 0, SAMPLES, -left * SAMPLES, -top * SAMPLES);
    context.globalCompositeOperation = "source-over";
    context.fillStyle = `rgb(${this.theme.ambient.join()})`;
    context.fillRect(left, top, width, height);

    // Adding would clip red first, and turn bright torchlight green.
    context.globalCompositeOperation = "screen";
    this.fixed.draw(context, { left, top, right: left + width, bottom: top + height }, 1);
    for (const { x, y, radius, rgb, strength } of lamps) {
      context.globalAlpha = Math.min(1, strength);
      context.drawImage(glow(rgb), x - radius, y - radius, radius * 2, radius * 2);
    }
    context.globalAlpha = 1;

    context.globalCompositeOperation = "source-over";
    const dark = context.createRadialGradient(camera.x, camera.y, sight * 0.55, camera.x, camera.y, sight);
    dark.addColorStop(0, "rgba(0,0,0,0)");
    dark.addColorStop(0.5, "rgba(0,0,0,0.35)");
    dark.addColorStop(1, "#000");
    context.fillStyle = dark;
    context.fillRect(left, top, width, height);

    target.save();
    target.imageSmoothingEnabled = true;
    target.globalCompositeOperation = "multiply";
    target.drawImage(context.canvas, left * TILE, top * TILE, width * TILE, height * TILE);
    target.restore();
  }
}

/**
 * The lights that can reach a box.
 * @param {Level} level
 * @param {Theme} theme
 * @param {Box} box
 */
function fixedLights(level, theme, box) {
  /** @type {{x: number, y: number, reach: number, colour: Colour}[]} */
  const lights = [];
  eachSquare(box, 1, (x, y) => {
    const tile = level.at(x, y);
    if (hasTorch(level, x, y)) {
      // Several lights in a row give a shadow a soft edge.
      for (const drop of [1.1, 1.25, 1.45, 1.7]) lights.push({ x: x + 0.5, y: y + drop, reach: REACH, colour: shade(theme.torch, 0.27) });
    } else if (tile === WATER) {
      lights.push({ x: x + 0.5, y: y + 0.5, reach: 2, colour: [18, 34, 46] });
    } else if (tile === LAVA) {
      lights.push({ x: x + 0.5, y: y + 0.5, reach: 1.4, colour: [120, 104, 80] });
      if ((x + y) % 2 === 0) lights.push({ x: x + 0.5, y: y + 0.5, reach: 4.5, colour: [100, 38, 8] });
    }
  });
  return lights;
}

/**
 * @param {Level} level
 * @param {Theme} theme
 * @param {number} left
 * @param {number} top
 */
function bake(level, theme, left, top) {
  const margin = SQUARE + REACH;
  const lights = fixedLights(level, theme, { left: left - REACH, top: top - REACH, right: left + margin, bottom: top + margin });
  return paint(SQUARE * SAMPLES, SQUARE * SAMPLES, (i, j) => {
    const x = left + (i + 0.5) / SAMPLES;
    const y = top + (j + 0.5) / SAMPLES;
    /** @type {[number, number, number]} */
    const sum = [0, 0, 0];
    for (const light of lights) {
      const distance = Math.sqrt((light.x - x) ** 2 + (light.y - y) ** 2);
      if (distance >= light.reach || shadowed(level, x, y, light.x, light.y, distance)) continue;
      const strength = (1 - distance / light.reach) ** 1.6;
      for (let channel = 0; channel < 3; channel++) sum[channel] += light.colour[channel] * strength;
    }
    return sum;
  });
}

/**
 * Whether a wall stands between a point and a light. A wall does not shade itself.
 * @param {Level} level
 * @param {number} x
 * @param {number} y
 * @param {number} lightX
 * @param {number} lightY
 * @param {number} distance
 */
function shadowed(level, x, y, lightX, lightY, distance) {
  let outside = level.at(Math.floor(x), Math.floor(y)) !== WALL;
  for (let along = 0.4; along < distance; along += 0.4) {
    const t = along / distance;
    const wall = level.at(Math.floor(x + (lightX - x) * t), Math.floor(y + (lightY - y) * t)) === WALL;
    if (wall && (outside || along > 2.2)) return true;
    outside ||= !wall;
  }
  return false;
}
