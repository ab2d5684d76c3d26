// Names, health bars and other marks, drawn in canvas pixels so that they stay sharp.

import { TILE, surface } from "./pixels.js";
import { cloak, sprite } from "./sprites.js";

/** @import { Thing } from "../scene.js" */
/** @import { Camera } from "./camera.js" */

const MOST_TEXTS = 512;

/**
 * Outlined text is slow to draw, so each text is drawn once.
 * @type {Map<string, HTMLCanvasElement>}
 */
const texts = new Map();

/**
 * Draws text with its bottom centre at a point.
 * @param {CanvasRenderingContext2D} context
 * @param {{x: number, y: number}} at
 * @param {string} text
 * @param {string} colour
 * @param {number} size
 */
export function drawText(context, at, text, colour, size) {
  const key = `${size} ${colour} ${text}`;
  let picture = texts.get(key);
  if (!picture) {
    const font = `bold ${size}px system-ui, sans-serif`;
    context.font = font;
    const label = surface(Math.ceil(context.measureText(text).width) + 8, Math.ceil(size * 1.3) + 4);
    Object.assign(label, { font, fillStyle: colour, strokeStyle: "#0d0912", lineWidth: size / 3.5, lineJoin: "round" });
    label.strokeText(text, 4, size + 1);
    label.fillText(text, 4, size + 1);
    if (texts.size >= MOST_TEXTS) texts.clear();
    texts.set(key, (picture = label.canvas));
  }
  context.drawImage(picture, at.x - (picture.width >> 1), Math.round(at.y) - picture.height);
}

/**
 * Draws a figure's health bar, name and last words.
 * @param {CanvasRenderingContext2D} context
 * @param {Camera} camera
 * @param {Thing} thing
 */
export function drawLabel(context, camera, thing) {
  const { zoom, density } = camera;
  const hero = thing.kind === "hero";
  const at = camera.toCanvas(thing.x, thing.y - (sprite(`${thing.kind}0`).height - 1) / TILE);
  if (hero || thing.health < 1) {
    const width = (thing.kind === "warden" ? 24 : 13) * zoom;
    const left = at.x - (width >> 1);
    const height = Math.max(3, zoom + 1);
    context.fillStyle = "#0d0912";
    context.fillRect(left - 1, at.y - 1, width + 2, height + 2);
    context.fillStyle = !hero ? "#e04a3c" : thing.health > 0.35 ? "#6fd66a" : "#f2b134";
    context.fillRect(left, at.y, Math.ceil(width * thing.health), height);
  }
  if (thing.name) {
    const colour = !hero ? "#ff9d7a" : thing.mine ? "#fff" : `rgb(${cloak(thing.peer).map((value) => 128 + value / 2)})`;
    drawText(context, at, thing.name, colour, 12 * density);
  }
  if (thing.speech) drawText(context, { x: at.x, y: at.y - 18 * density }, thing.speech, "#ffeebb", 13 * density);
}

/**
 * Marks where the server last said that a thing is, with a line to where it is shown.
 * @param {CanvasRenderingContext2D} context
 * @param {Camera} camera
 * @param {Thing} thing
 */
export function drawServerMark(context, camera, thing) {
  if (!thing.server) return;
  const shown = camera.toCanvas(thing.x, thing.y);
  const server = camera.toCanvas(thing.server.x, thing.server.y);
  context.strokeStyle = context.fillStyle = thing.mine ? "#5dffb0" : "#ff6ee0";
  context.lineWidth = 2 * camera.density;
  context.beginPath();
  context.arc(server.x, server.y, 6 * camera.zoom, 0, 2 * Math.PI);
  context.moveTo(server.x, server.y);
  context.lineTo(shown.x, shown.y);
  context.stroke();
  context.fillRect(shown.x - 3, shown.y - 3, 6, 6);
}
