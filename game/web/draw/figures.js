// Draws heroes and monsters. The context's origin is the figure's position.

import { LAVA, WATER } from "../level.js";
import { flame, sprite, stand } from "./sprites.js";

/** @import { Thing } from "../scene.js" */

/** How far below its position a figure's feet are drawn, in the artwork's pixels. */
export const FEET = 4;
const SWING_SECONDS = 0.2;
const FLASH_SECONDS = 0.09;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number} radius
 */
export function drawShadow(context, radius) {
  context.fillStyle = "rgba(10,6,16,0.4)";
  context.fillRect(-radius, FEET - 3, radius * 2, 3);
  context.fillRect(-radius + 2, FEET - 4, radius * 2 - 4, 5);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Thing} thing
 * @param {number} now in seconds
 */
export function drawFigure(context, thing, now) {
  const pace = thing.kind === "slime" ? 5 : 10;
  const frame = thing.moving || thing.kind === "slime" ? [1, 0, 2, 0][Math.floor(now * pace + thing.phase) % 4] : 0;
  const picture = sprite(thing.kind + frame, thing.peer, now - thing.hurtAt < FLASH_SECONDS);
  const sunk = thing.liquid === LAVA || thing.liquid === WATER ? 4 : 0;
  const swing = (now - thing.swungAt) / SWING_SECONDS;
  const armed = thing.kind === "hero";
  const behind = Math.sin(thing.angle) < -0.3;

  if (sunk) drawRipple(context, thing, picture.width, now);
  else drawShadow(context, (picture.width >> 1) - 1);
  if (armed && behind) drawSword(context, thing.angle, swing);

  context.save();
  if (!armed && swing < 1) {
    const lunge = Math.sin(swing * Math.PI) * 6;
    context.translate(Math.cos(thing.angle) * lunge, Math.sin(thing.angle) * lunge);
  }
  if (Math.cos(thing.angle) < 0) context.scale(-1, 1);
  const bob = thing.moving ? Math.min(frame, 1) : Number(Math.sin(now * 3 + thing.phase) > 0.4) / 2;
  const height = picture.height - sunk;
  context.drawImage(picture, 0, 0, picture.width, height, -(picture.width >> 1), FEET - height - bob, picture.width, height);
  context.restore();

  if (armed && !behind) drawSword(context, thing.angle, swing);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Thing} thing
 * @param {number} width
 * @param {number} now
 */
function drawRipple(context, thing, width, now) {
  const spread = (now * 1.5 + thing.phase) % 1;
  context.strokeStyle = `rgba(${thing.liquid === LAVA ? "255,240,160" : "200,236,255"},${1 - spread})`;
  context.lineWidth = 1;
  context.beginPath();
  context.ellipse(0, FEET - 1, width / 2 + spread * 4, 2 + spread * 2, 0, 0, 2 * Math.PI);
  context.stroke();
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number} angle
 * @param {number} swing from 0 to 1 during a blow
 */
function drawSword(context, angle, swing) {
  const side = Math.cos(angle) < 0 ? -1 : 1;
  context.save();
  context.translate(0, -2);
  context.rotate(angle);
  context.scale(1, side);
  context.rotate(swing < 1 ? -1.3 + 2.6 * Math.sqrt(swing) : 0);
  context.translate(swing < 1 ? 8 : 5, 0);
  context.rotate(swing < 1 ? 0 : -0.9);
  context.drawImage(sprite("sword"), -2, -3);
  context.restore();
}

/**
 * Draws what the dark does not dim: a sword's trail, and the flames of whoever burns.
 * @param {CanvasRenderingContext2D} context
 * @param {Thing} thing
 * @param {number} now
 */
export function drawFigureGlow(context, thing, now) {
  if (thing.burning) {
    context.globalAlpha = 0.85;
    stand(context, flame(7, now + thing.phase), -5, FEET - 1);
    stand(context, flame(7, now + thing.phase + 0.3), 5, FEET - 3);
    stand(context, flame(9, now + thing.phase + 0.5), 0, FEET - 10);
    context.globalAlpha = 1;
  }
  const swing = (now - thing.swungAt) / SWING_SECONDS;
  if (thing.kind !== "hero" || swing >= 1) return;
  const head = -1.2 + 2.4 * Math.sqrt(swing);
  context.translate(0, -2);
  context.rotate(thing.angle);
  context.scale(1, Math.cos(thing.angle) < 0 ? -1 : 1);
  context.fillStyle = `rgba(226,240,255,${0.85 * (1 - swing * swing)})`;
  context.beginPath();
  context.arc(0, 0, 23, -1.2, head);
  context.quadraticCurveTo(Math.cos(head / 2 - 0.3) * 17, Math.sin(head / 2 - 0.3) * 17, Math.cos(-1.2) * 23, Math.sin(-1.2) * 23);
  context.fill();
}
