// Draws one frame: ground, things, darkness, then all that shines or must be read.

import { drawFigure, drawFigureGlow } from "./figures.js";
import { Ground, hasTorch } from "./ground.js";
import { drawLabel, drawServerMark, drawText } from "./labels.js";
import { Light } from "./light.js";
import { eachSquare } from "./patchwork.js";
import { hash, smoothstep } from "./pixels.js";
import { PROPS, drawHalo } from "./props.js";
import { flame, stand } from "./sprites.js";
import { THEMES } from "./terrain.js";

/** @import { Level } from "../level.js" */
/** @import { Thing } from "../scene.js" */
/** @import { Camera } from "./camera.js" */
/** @import { Effects } from "./effects.js" */
/** @import { Lamp } from "./light.js" */
/** @import { Look } from "./props.js" */

/**
 * @typedef {object} Frame
 * @property {Iterable<Thing>} things
 * @property {Effects} effects
 * @property {number} now in seconds
 * @property {boolean} serverMarks
 * @property {{thing: Thing, text: string} | null} prompt
 */

/** Metres. A little under the scope's radius. */
const SIGHT = 15;
const MOST_LAMPS = 80;
const BLAZE = { radius: 4.5, rgb: "255,140,50" };
const LANTERN = { radius: 3.5, rgb: "200,170,130" };
const OWN_LANTERN = { radius: 9.5, rgb: "230,194,146" };

/** @type {Look} */
const FIGURE = { body: drawFigure, glow: drawFigureGlow, lamp: { radius: 1.6, rgb: "150,140,140" } };

/** @param {Thing} thing */
const lookOf = (thing) => PROPS[thing.kind] ?? FIGURE;

export class Renderer {
  /**
   * @param {Camera} camera
   * @param {Level} level
   */
  constructor(camera, level) {
    this.camera = camera;
    this.level = level;
    this.theme = level.deep ? THEMES.crypt : THEMES.keep;
    this.context = /** @type {CanvasRenderingContext2D} */ (camera.canvas.getContext("2d", { alpha: false }));
    this.ground = new Ground(level, this.theme);
    this.light = new Light(level, this.theme);
  }

  /** @param {Frame} frame */
  draw({ things, effects, now, serverMarks, prompt }) {
    const { camera, context } = this;
    const box = camera.box(3);
    const visible = [...things].filter(({ x, y }) => x > box.left && x < box.right && y > box.top && y < box.bottom);
    visible.sort((a, b) => Number(!lookOf(a).flat) - Number(!lookOf(b).flat) || a.y - b.y);

    context.resetTransform();
    context.imageSmoothingEnabled = false;
    context.fillStyle = "#18131f";
    context.fillRect(0, 0, camera.canvas.width, camera.canvas.height);
    camera.place(context);
    this.ground.draw(context, camera.box(), now);
    for (const thing of visible) {
      camera.place(context, thing.x, thing.y);
      lookOf(thing).body?.(context, thing, now);
    }
    camera.place(context);
    this.light.draw(context, camera, lamps(visible, now), SIGHT);

    this.drawTorches(now);
    for (const thing of visible) {
      this.enter(thing.x, thing.y);
      lookOf(thing).glow?.(context, thing, now);
    }
    for (const thing of visible) {
      this.enter(thing.x, thing.y);
      context.resetTransform();
      if (lookOf(thing) === FIGURE) drawLabel(context, camera, thing);
      if (serverMarks) drawServerMark(context, camera, thing);
    }
    effects.draw(context, camera);
    if (prompt) drawText(context, camera.toCanvas(prompt.thing.x, prompt.thing.y + 1.1), prompt.text, "#ffd866", 13 * camera.density);
  }

  /**
   * Prepares to draw at a point over the darkness, fading as the darkness deepens.
   * @param {number} x
   * @param {number} y
   */
  enter(x, y) {
    const { camera, context } = this;
    camera.place(context, x, y);
    context.globalAlpha = 1 - smoothstep(SIGHT * 0.7, SIGHT * 0.97, Math.hypot(x - camera.x, y - camera.y));
  }

  /** @param {number} now */
  drawTorches(now) {
    const { context, level } = this;
    eachSquare(this.camera.box(1), 1, (x, y) => {
      if (!hasTorch(level, x, y)) return;
      const time = now + hash(x, y) * 9;
      this.enter(x + 0.5, y + 0.5);
      stand(context, flame(5, time, level.deep ? "spirit" : "fire"), -1, 1);
      drawHalo(context, this.theme.torch.join(), 15, 0.32 + flicker(time) * 0.08, -2);
    });
  }
}

/**
 * Wavers between -1 and 1.
 * @param {number} seconds
 */
function flicker(seconds) {
  return Math.sin(seconds * 11) * 0.6 + Math.sin(seconds * 17.3) * 0.4;
}

/**
 * The light that things give off.
 * @param {Thing[]} things
 * @param {number} now
 */
function lamps(things, now) {
  /** @type {Lamp[]} */
  const all = [];
  for (const thing of things) {
    const { x, y } = thing;
    const strength = 0.92 + flicker(now + thing.phase) * 0.06;
    const hero = thing.kind === "hero" || thing.kind === "grave";
    const lamp = thing.burning || thing.kind === "warden" ? BLAZE : hero ? LANTERN : lookOf(thing).lamp;
    if (lamp) all.push({ x, y, strength, ...lamp });
    if (hero && thing.mine) all.unshift({ x, y, strength, ...OWN_LANTERN });
  }
  return all.slice(0, MOST_LAMPS);
}
