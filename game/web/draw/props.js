// Draws all that is neither level nor figure. The context's origin is the thing's position.

import { FEET, drawShadow } from "./figures.js";
import { TILE, cached, glow, hash, paint, shade } from "./pixels.js";
import { flame, sprite, stand } from "./sprites.js";

/** @import { Thing } from "../scene.js" */
/** @import { Colour } from "./pixels.js" */

/**
 * @typedef {object} Look
 * @property {boolean} [flat] lies under everything that stands
 * @property {(context: CanvasRenderingContext2D, thing: Thing, now: number) => void} [body]
 * @property {(context: CanvasRenderingContext2D, thing: Thing, now: number) => void} [glow] not dimmed by the dark
 * @property {{radius: number, rgb: string}} [lamp]
 */

/** @type {Colour} */
const STONE = [150, 146, 160];
/** @type {Colour} */
const INK = [26, 18, 32];

const dais = paint(32, 32, (x, y) => {
  const radius = Math.hypot(x - 15.5, y - 15.5);
  const spoke = Math.abs(((Math.atan2(y - 15.5, x - 15.5) / Math.PI) * 6 + 6.5) % 1 - 0.5) < 0.07;
  if (radius > 15.6) return null;
  if (radius > 14.6) return INK;
  if (radius > 11) return shade(STONE, spoke ? 0.6 : 1 + hash(x, y) * 0.1 - (y - 16) * 0.008);
  return shade(STONE, radius > 10 ? 0.45 : 0.62);
});

const runes = cached((/** @type {boolean} */ lit) =>
  paint(22, 22, (x, y) => {
    const radius = Math.hypot(x - 10.5, y - 10.5);
    const diamond = Math.abs(x - 10.5) + Math.abs(y - 10.5);
    if (Math.abs(radius - 8.4) > 0.5 && diamond !== 7 && diamond > 2) return null;
    return lit ? [150, 240, 255] : [96, 110, 190];
  }),
);

const raft = paint(34, 32, (x, y) => {
  const log = Math.floor((y - 1) / 6);
  const inset = Math.floor(hash(log, 0) * 3);
  if (x < inset || x > 33 - (2 - inset)) return null;
  if (y === 0 || y === 31 || x === inset || x === 33 - (2 - inset)) return INK;
  const band = Math.abs(Math.abs(x - 16.5) - 10) < 1.6;
  const roundness = [1.15, 1.05, 0.95, 0.85, 0.7, 0.4][(y - 1) % 6];
  return shade(band ? [132, 138, 160] : [134, 90, 58], roundness - hash(x >> 2, y) * 0.12);
});

const stairs = cached((/** @type {boolean} */ down) =>
  paint(28, 26, (x, y) => {
    if (x === 0 || x === 27 || y === 0) return INK;
    if (x < 4 || x > 23 || y < 3) return shade(STONE, y % 6 === 0 ? 0.7 : 1.1);
    const depth = Math.floor((y - 3) / 4) / 5;
    return shade(STONE, (down ? 0.1 + depth * 0.9 : 1.5 - depth * 0.7) * ((y - 3) % 4 === 0 ? 0.5 : 1) * (x < 6 ? 0.7 : 1));
  }),
);

const DOOR_HEIGHT = 11;

/**
 * A door is a slab, built up from slices so that it can stand at any angle.
 * @param {CanvasRenderingContext2D} context
 * @param {Thing} thing
 */
function drawDoor(context, thing) {
  const half = (thing.length * TILE) / 2;
  const iron = thing.kind === "gate";
  for (let slice = 0; slice <= DOOR_HEIGHT; slice++) {
    context.save();
    context.translate(0, FEET - slice);
    context.rotate(thing.angle);
    const band = slice === 2 || slice === DOOR_HEIGHT - 3;
    context.fillStyle = "#1a1220";
    context.fillRect(-half, -2.5, half * 2, 5);
    if (slice === DOOR_HEIGHT) {
      context.fillStyle = iron ? "#b4bcd2" : "#c8904e";
      context.fillRect(-half + 0.5, -1.5, half * 2 - 1, 3);
    } else if (band) {
      context.fillStyle = iron ? "#9ca6be" : "#60667f";
      context.fillRect(-half, -2.5, half * 2, 5);
    } else if (slice > 0) {
      context.fillStyle = iron ? "#747c98" : "#96622f";
      for (let x = -half + 0.5; x < half; x += 4) context.fillRect(x + Number(iron) / 2, -2.5, iron ? 2 : 3.2, 5);
    }
    context.restore();
  }
  if (thing.lit) stand(context, sprite("lock"), 0, FEET + 1);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {HTMLCanvasElement} picture
 */
function lay(context, picture) {
  context.drawImage(picture, -picture.width / 2, -picture.height / 2);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} rgb
 * @param {number} radius
 * @param {number} strength
 * @param {number} [y]
 */
export function drawHalo(context, rgb, radius, strength, y = 0) {
  context.save();
  context.globalCompositeOperation = "lighter";
  context.globalAlpha *= strength;
  context.drawImage(glow(rgb), -radius, y - radius, radius * 2, radius * 2);
  context.restore();
}

/**
 * Shows that there is loot.
 * @param {CanvasRenderingContext2D} context
 * @param {Thing} thing
 * @param {number} now
 */
function drawGlint(context, thing, now) {
  if (!thing.lit) return;
  const size = Math.max(0, Math.sin(now * 4 + thing.phase)) * 3;
  context.fillStyle = "#fff2b0";
  context.fillRect(6 - size, -3.5, size * 2, 1);
  context.fillRect(5.5, -3 - size, 1, size * 2);
}

/** @type {Record<string, Look>} */
export const PROPS = {
  door: { body: drawDoor },
  gate: { body: drawDoor },
  raft: { flat: true, body: (context, _, now) => context.drawImage(raft, -17, -16 + Math.sin(now * 2) * 0.6) },
  stairsDown: { flat: true, body: (context) => lay(context, stairs(true)), lamp: { radius: 3, rgb: "70,190,160" } },
  stairsUp: { flat: true, body: (context) => lay(context, stairs(false)), lamp: { radius: 4, rgb: "255,200,130" } },
  grave: { body: (context) => stand(context, sprite("grave"), 0, FEET) },
  waypoint: {
    flat: true,
    lamp: { radius: 4.5, rgb: "90,170,255" },
    body(context, thing) {
      lay(context, dais);
      lay(context, runes(thing.lit));
    },
    glow(context, thing, now) {
      if (thing.lit) drawHalo(context, "60,150,255", 26, 0.16 + Math.sin(now * 2) * 0.05);
    },
  },
  corpse: {
    flat: true,
    body(context, thing) {
      context.globalAlpha = thing.lit ? 1 : 0.5;
      stand(context, sprite("remains"), 0, FEET);
      context.globalAlpha = 1;
      if (thing.lit) stand(context, sprite("purse"), 6, FEET + 2);
    },
    glow: drawGlint,
  },
  chest: { body: (context, thing) => stand(context, sprite(thing.lit ? "chest" : "openChest"), 0, FEET), glow: drawGlint },
  campfire: {
    lamp: { radius: 6, rgb: "255,170,90" },
    body(context) {
      drawShadow(context, 8);
      stand(context, sprite("logs"), 0, FEET + 1);
    },
    glow(context, thing, now) {
      stand(context, flame(9, now + thing.phase), 0, FEET - 3);
      drawHalo(context, "255,120,30", 20, 0.4, -4);
    },
  },
  bolt: {
    lamp: { radius: 4, rgb: "255,160,70" },
    glow(context, thing, now) {
      context.translate(0, -3);
      drawHalo(context, "255,120,30", 16, 0.7);
      context.rotate(thing.angle - Math.PI / 2);
      stand(context, flame(9, now * 2), 0, 4);
    },
  },
};
