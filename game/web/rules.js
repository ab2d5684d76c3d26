// One predicted tick of what this player owns: the page's copy of the server's predicted systems.

import { LAVA, WATER } from "./level.js";
import { isClear, squaredLength, steerVelocity, stepBody } from "./step.js";

/** @import { State } from "/haunt/haunt.js" */
/** @import { Solid } from "./step.js" */

/**
 * @typedef {object} Surroundings
 * @property {number} tickRate
 * @property {Solid} solid
 * @property {(x: number, y: number) => string} tile
 * @property {(state: State) => void} spawn
 * @property {() => void} despawn of the thing being stepped
 */

const f = Math.fround;

// In tenths of a second.
const SWING_PAUSE = 4;
const BOLT_PAUSE = 9;
const BOLT_LIFE = 9;
const BOLT_SPEED = 13;

/**
 * @param {State} state changed in place
 * @param {State} inputs
 * @param {number} tick
 * @param {Surroundings} world
 */
export function step(state, inputs, tick, world) {
  if (state.Bolt) {
    if (tick >= state.Bolt.Until || !isClear(state.Position, world.solid)) world.despawn();
    else fly(state, world);
  } else if (state.Steering) {
    fight(state, inputs.Fight, tick, world);
    walk(state, inputs.Steer, world);
  }
}

/**
 * @param {State} bolt
 * @param {Surroundings} world
 */
function fly(bolt, world) {
  stepBody(bolt.Position, bolt.Velocity, 0, f(1 / world.tickRate), () => false);
}

/**
 * @param {State} hero
 * @param {{X: number, Y: number}} steer
 * @param {Surroundings} world
 */
function walk(hero, steer, world) {
  const speed = hero.Health.Dead ? 0 : (hero.Riding ?? hero.Steering).Speed;
  Object.assign(hero.Velocity, steerVelocity(steer, speed));
  stepBody(hero.Position, hero.Velocity, hero.Collider.Radius, f(1 / world.tickRate), world.solid);
  const tile = world.tile(Math.floor(hero.Position.X), Math.floor(hero.Position.Y));
  hero.InLiquid.Liquid = hero.Riding ? 0 : [WATER, LAVA].indexOf(tile) + 1;
}

/**
 * @param {State} hero
 * @param {{AimX: number, AimY: number, Sword: boolean, Fire: boolean}} input
 * @param {number} tick
 * @param {Surroundings} world
 */
function fight(hero, input, tick, world) {
  const length = f(Math.sqrt(squaredLength(f(input.AimX), f(input.AimY))));
  if (hero.Health.Dead || length <= 1 / 1024) return;
  const after = (/** @type {number} */ tenths) => tick + Math.max(1, Math.floor((tenths * world.tickRate) / 10));
  const [X, Y] = [f(f(input.AimX) / length), f(f(input.AimY) / length)];
  Object.assign(hero.Pose, { X, Y });
  if (input.Sword && tick >= hero.Arms.NextSwing) {
    hero.Arms.NextSwing = after(SWING_PAUSE);
    hero.Pose.Blows = (hero.Pose.Blows + 1) % 256;
  }
  if (input.Fire && tick >= hero.Arms.NextBolt) {
    hero.Arms.NextBolt = after(BOLT_PAUSE);
    const bolt = {
      Bolt: { Until: after(BOLT_LIFE) },
      Position: { X: hero.Position.X, Y: hero.Position.Y, Jumps: 0 },
      Velocity: { X: f(X * BOLT_SPEED), Y: f(Y * BOLT_SPEED) },
      Pose: { X, Y, Blows: 0 },
    };
    fly(bolt, world); // On the server it is there in time for this tick's physics.
    world.spawn(bolt);
  }
}
