// Playing a hero: input, prediction, and the calls that the keys make.

import { notify } from "./hud/dom.js";
import { HeroPanels } from "./hud/hero.js";
import { FLOOR, WALL } from "./level.js";
import { step } from "./rules.js";

/** @import { Client } from "/haunt/haunt.js" */
/** @import { Controls } from "./controls.js" */
/** @import { Camera } from "./draw/camera.js" */
/** @import { Level } from "./level.js" */
/** @import { Pair } from "./step.js" */
/** @import { Scene, Thing } from "./scene.js" */

/** @typedef {{thing: Thing, text: string, use: () => void}} Prompt what the use key would do */

/** A little under what the server allows, in metres. */
const REACH = 1.8;
/** Half the width of a hero, in metres. */
const SHOULDER = 0.3;

export class Player {
  aim = { x: 1, y: 0 };
  clientMoves = false;

  /**
   * @param {Client} client
   * @param {Scene} scene
   * @param {Camera} camera
   * @param {Controls} controls
   */
  constructor(client, scene, camera, controls) {
    this.client = client;
    this.scene = scene;
    this.camera = camera;
    this.controls = controls;
    this.panels = new HeroPanels(client, scene);
    controls.onChange = () => this.sendInput();
    controls.actions
      .set("KeyE", () => this.panels.takeAll() || this.prompt()?.use())
      .set("Escape", () => client.call("EndLoot"))
      .set("KeyC", () => client.request("PlaceCampfire").catch((error) => notify(error.reason)))
      .set("KeyQ", () => this.callOnHero("UseItem", { Item: "potion" }))
      .set("KeyR", () => scene.hero?.kind === "grave" && client.call("Respawn"))
      .set("KeyM", () => this.callOnHero("SetAuthority", { Client: !this.clientMoves }))
      .set("KeyT", () => (controls.pointer ? this.goTo(camera.toWorld(controls.pointer)) : notify("Point at where to go")));
    client.predict((state, inputs, tick, _ghost, context) =>
      step(state, inputs, tick, {
        tickRate: client.tickRate,
        solid: (x, y) => scene.solid(x, y),
        tile: (x, y) => scene.level?.at(x, y) ?? FLOOR,
        spawn: (components) => context.spawn(components),
        despawn: () => context.despawn(),
      }),
    );
  }

  /** What the line with the ping says of this player. */
  get mode() {
    return this.clientMoves ? "your browser moves you" : "the server moves you";
  }

  /** @param {{x: number, y: number}} point */
  goTo({ x, y }) {
    this.client.call("Teleport", { X: x, Y: y });
  }

  /**
   * @param {string} name
   * @param {object} args
   */
  callOnHero(name, args) {
    if (this.scene.hero) this.client.call(name, args, this.scene.hero.ghost);
  }

  /** Call it once a frame, after the scene's update. */
  update() {
    const { hero } = this.scene;
    if (hero) Object.assign(this.camera, { x: hero.x, y: hero.y });
    this.clientMoves = Boolean(hero?.ghost.confirmed.ClientAuthority);
    this.sendInput();
    this.panels.update();
  }

  sendInput() {
    const { controls, client } = this;
    const steer = controls.direction();
    // Without a mouse, a hero faces the way that they walk.
    const [x, y] = controls.pointer ? [controls.pointer.x - innerWidth / 2, controls.pointer.y - innerHeight / 2] : [steer.X, steer.Y];
    const length = Math.hypot(x, y);
    if (length > 0) this.aim = { x: x / length, y: y / length };
    const { hero, level } = this.scene;
    client.setInput("Steer", hero && level ? roundCorners(steer, hero.ghost.shown.Position, level) : steer);
    client.setInput("Fight", {
      AimX: this.aim.x, AimY: this.aim.y, Sword: controls.held("Space", "Mouse0"), Fire: controls.held("KeyF", "Mouse2"),
    });
  }

  /** @returns {Prompt | null} */
  prompt() {
    const { hero, things } = this.scene;
    if (hero?.kind !== "hero" || this.panels.open) return null;
    let nearest = null;
    let least = REACH;
    for (const thing of things.values()) {
      const at = thing.ghost.shown.Position;
      const distance = Math.hypot(at.X - hero.x, at.Y - hero.y) - (thing.kind === "raft" ? 0.5 : 0);
      const offer = distance < least && offerOf(thing);
      if (!offer) continue;
      least = distance;
      nearest = { thing, text: `E · ${offer[0]}`, use: () => this.client.call(offer[1], offer[2], thing.ghost) };
    }
    return nearest;
  }
}

/**
 * Bends a walk that would just miss a gap towards it. With keys alone, a doorway is hard to hit.
 * @param {Pair} steer
 * @param {Pair} at
 * @param {Level} level
 * @returns {Pair}
 */
function roundCorners(steer, at, level) {
  if (Math.abs(steer.X) + Math.abs(steer.Y) !== 1) return steer;
  const [sideX, sideY] = [Math.abs(steer.Y), Math.abs(steer.X)];
  const open = (/** @type {number} */ aside) =>
    level.at(Math.floor(at.X + steer.X * 0.7 + sideX * aside), Math.floor(at.Y + steer.Y * 0.7 + sideY * aside)) !== WALL;
  if (open(-SHOULDER) && open(SHOULDER)) return steer;
  const bend = [SHOULDER, -SHOULDER, 2 * SHOULDER, -2 * SHOULDER].find(open) ?? 0;
  return { X: steer.X + sideX * Math.sign(bend) * 0.6, Y: steer.Y + sideY * Math.sign(bend) * 0.6 };
}

/**
 * What can be done with a thing: the words for it, the call, and the call's arguments.
 * @param {Thing} thing
 * @returns {[string, string, object?] | null}
 */
function offerOf({ kind, ghost }) {
  const { Door, Corpse, Mount } = ghost.confirmed;
  if (Door?.Locked) return ["Unlock", "Unlock"];
  if (Door) return Door.Open ? ["Close", "UseDoor", { Action: 2 }] : ["Open", "UseDoor", { Action: 1 }];
  if (Corpse && !Corpse.Empty) return ["Loot", "BeginLoot"];
  if (Mount && !Mount.Rider) return ["Board the raft", "Ride"];
  if (kind === "stairsDown") return ["Down to the crypt", "TakeStairs"];
  if (kind === "stairsUp") return ["Up to the keep", "TakeStairs"];
  return null;
}
