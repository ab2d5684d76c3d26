// The whole level in small, with a dot for each thing in scope.

import { cached, paint } from "../draw/pixels.js";
import { FLOOR, LAVA, WATER } from "../level.js";
import { find } from "./dom.js";

/** @import { Camera } from "../draw/camera.js" */
/** @import { Colour } from "../draw/pixels.js" */
/** @import { Level } from "../level.js" */
/** @import { Scene } from "../scene.js" */

/** @type {Record<string, Colour>} */
const TILES = { [FLOOR]: [84, 74, 88], [WATER]: [52, 110, 170], [LAVA]: [226, 96, 28] };
/** @type {Record<string, string>} */
const DOTS = { hero: "#8cf08a", waypoint: "#96f0ff", stairsDown: "#ffd866", stairsUp: "#ffd866" };

export class Minimap {
  canvas = /** @type {HTMLCanvasElement} */ (find("#minimap"));
  plan = cached((/** @type {Level} */ level) => paint(level.width, level.height, (x, y) => TILES[level.at(x, y)] ?? null));

  /** @param {(point: {x: number, y: number}) => void} onClick */
  onClick(onClick) {
    const { canvas } = this;
    canvas.style.cursor = "pointer";
    canvas.addEventListener("click", (event) => {
      const scale = Math.min(canvas.clientWidth / canvas.width, canvas.clientHeight / canvas.height);
      onClick({
        x: canvas.width / 2 + (event.offsetX - canvas.clientWidth / 2) / scale,
        y: canvas.height / 2 + (event.offsetY - canvas.clientHeight / 2) / scale,
      });
    });
  }

  /**
   * @param {Scene} scene
   * @param {Camera} camera
   */
  draw({ level, things }, camera) {
    const context = this.canvas.getContext("2d");
    if (!level || !context) return;
    Object.assign(this.canvas, { width: level.width, height: level.height, hidden: false });
    context.drawImage(this.plan(level), 0, 0);
    for (const { kind, x, y, ghost } of things.values()) {
      if (!DOTS[kind] && !ghost.shown.Monster) continue;
      context.fillStyle = DOTS[kind] ?? "#ff5a4a";
      context.fillRect(Math.floor(x), Math.floor(y), 1, 1);
    }
    context.fillStyle = "#fff";
    context.fillRect(Math.round(camera.x) - 1, Math.round(camera.y) - 1, 2, 2);
  }
}
