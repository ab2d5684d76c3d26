// Sparks and floating numbers. They are the page's own: the server knows nothing of them.

import { LAVA } from "../level.js";
import { drawText } from "./labels.js";
import { TILE } from "./pixels.js";

/** @import { Level } from "../level.js" */
/** @import { Camera } from "./camera.js" */

/** @typedef {{x: number, y: number, vx: number, vy: number, fall: number, age: number, life: number, colour: string}} Spark */

const MOST_SPARKS = 400;
const MOST_NUMBERS = 40;
const EMBERS = ["#ffe98c", "#ffb038", "#ff7418"];

export class Effects {
  /** @type {Spark[]} */
  sparks = [];
  /** @type {{x: number, y: number, text: string, colour: string, age: number}[]} */
  numbers = [];

  /**
   * Throws sparks in all directions.
   * @param {{x: number, y: number}} from
   * @param {number} count
   * @param {string[]} [colours]
   */
  burst({ x, y }, count, colours = EMBERS) {
    for (let i = 0; i < count && this.sparks.length < MOST_SPARKS; i++) {
      const angle = Math.random() * 2 * Math.PI;
      const speed = 1 + Math.random() * 3;
      const [vx, vy] = [Math.cos(angle) * speed, Math.sin(angle) * speed - 1.5];
      this.sparks.push({ x, y: y - 0.2, vx, vy, fall: 9, age: 0, life: 0.25 + Math.random() * 0.3, colour: colours[i % colours.length] });
    }
  }

  /**
   * Lets one spark drift up.
   * @param {{x: number, y: number}} from
   * @param {string} [colour]
   */
  rise({ x, y }, colour = EMBERS[Math.floor(Math.random() * EMBERS.length)]) {
    if (this.sparks.length >= MOST_SPARKS) return;
    const [dx, vx] = [(Math.random() - 0.5) * 0.7, (Math.random() - 0.4) * 0.6];
    this.sparks.push({ x: x + dx, y, vx, vy: -0.7, fall: -0.6, age: 0, life: 0.7 + Math.random(), colour });
  }

  /**
   * Lets a number rise beside a figure, clear of its name.
   * @param {{x: number, y: number}} from
   * @param {string} text
   * @param {string} colour
   */
  number({ x, y }, text, colour) {
    if (this.numbers.length < MOST_NUMBERS) this.numbers.push({ x: x - 0.7 - Math.random() * 0.4, y: y + 0.3, text, colour, age: 0 });
  }

  /**
   * Moves everything on, and lets the lava in view give off embers.
   * @param {number} seconds
   * @param {Level} level
   * @param {Camera} camera
   */
  advance(seconds, level, camera) {
    const box = camera.box();
    for (let tries = seconds * 200; tries > 0; tries--) {
      const x = box.left + Math.random() * (box.right - box.left);
      const y = box.top + Math.random() * (box.bottom - box.top);
      if (level.at(Math.floor(x), Math.floor(y)) === LAVA) this.rise({ x, y });
    }
    for (const spark of this.sparks) {
      spark.age += seconds;
      spark.vy += spark.fall * seconds;
      spark.x += spark.vx * seconds;
      spark.y += spark.vy * seconds;
    }
    for (const number of this.numbers) number.age += seconds;
    this.sparks = this.sparks.filter((spark) => spark.age < spark.life);
    this.numbers = this.numbers.filter((number) => number.age < 0.9);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Camera} camera
   */
  draw(context, camera) {
    camera.place(context);
    for (const spark of this.sparks) {
      context.globalAlpha = Math.min(1, 2 - (2 * spark.age) / spark.life);
      context.fillStyle = spark.colour;
      const side = spark.fall > 0 ? 1.5 : 1;
      context.fillRect(spark.x * TILE, spark.y * TILE, side, side);
    }
    context.resetTransform();
    for (const { x, y, text, colour, age } of this.numbers) {
      context.globalAlpha = Math.min(1, (0.9 - age) * 4);
      drawText(context, camera.toCanvas(x, y - Math.sqrt(age) * 0.8), text, colour, 16 * camera.density);
    }
    context.globalAlpha = 1;
  }
}
