// A body's step, to the bit as the server's stock systems take it. Each operation there is one on
// float32, so each here is rounded by Math.fround. Golden traces hold the two together.

const f = Math.fround;
const SKIN = 1 / 64;

/** @typedef {{X: number, Y: number}} Pair */
/** @typedef {(x: number, y: number) => boolean} Solid */

/**
 * @param {number} x
 * @param {number} y
 */
export function squaredLength(x, y) {
  return f(f(x * x) + f(y * y));
}

/**
 * The velocity of a body with a top speed, under the Steer input.
 * @param {Pair} steer
 * @param {number} speed
 * @returns {Pair}
 */
export function steerVelocity(steer, speed) {
  const [x, y] = [f(steer.X), f(steer.Y)];
  const squared = squaredLength(x, y);
  const scale = squared > 1 ? f(speed / f(Math.sqrt(squared))) : speed;
  return { X: f(x * scale), Y: f(y * scale) };
}

/**
 * Moves a square body, sliding it along solid tiles.
 * @param {Pair} position
 * @param {Pair} velocity
 * @param {number} radius
 * @param {number} seconds
 * @param {Solid} solid
 */
export function stepBody(position, velocity, radius, seconds, solid) {
  let dx = f(velocity.X * seconds);
  let dy = f(velocity.Y * seconds);
  let steps = Math.ceil(Math.max(Math.abs(dx), Math.abs(dy)) * 2);
  [dx, dy] = [f(dx / steps), f(dy / steps)];
  for (const size = Math.max(radius, SKIN); steps > 0 && (dx !== 0 || dy !== 0); steps--) {
    const stopX = wallAhead(position.X, position.Y, dx, size, solid);
    position.X = stopX ?? f(position.X + dx);
    if (stopX !== null) dx = velocity.X = 0;
    const stopY = wallAhead(position.Y, position.X, dy, size, (y, x) => solid(x, y));
    position.Y = stopY ?? f(position.Y + dy);
    if (stopY !== null) dy = velocity.Y = 0;
  }
}

/**
 * Whether a point is clear of solid tiles.
 * @param {Pair} at
 * @param {Solid} solid
 */
export function isClear(at, solid) {
  return !blocked(at.X, SKIN, (x) => blocked(at.Y, SKIN, (y) => solid(x, y)));
}

/**
 * Whether any line of tiles that a body covers on one axis is solid.
 * @param {number} centre
 * @param {number} radius
 * @param {(line: number) => boolean} solid
 */
function blocked(centre, radius, solid) {
  for (let line = Math.floor(f(centre - radius)); line < Math.ceil(f(centre + radius)); line++) {
    if (solid(line)) return true;
  }
  return false;
}

/**
 * Where a solid tile stops a body that moves along one axis, or null if none does.
 * @param {number} along
 * @param {number} across
 * @param {number} delta
 * @param {number} radius
 * @param {Solid} solid
 */
function wallAhead(along, across, delta, radius, solid) {
  const target = f(along + delta);
  const reach = f(radius + SKIN);
  if (delta > 0) {
    for (let line = Math.ceil(f(along + radius)); line <= Math.floor(f(target + reach)); line++) {
      if (blocked(across, radius, (i) => solid(line, i))) return Math.max(along, f(line - reach));
    }
  } else if (delta < 0) {
    for (let line = Math.floor(f(along - radius)) - 1; line >= Math.floor(f(target - reach)); line--) {
      if (blocked(across, radius, (i) => solid(line, i))) return Math.min(along, f(line + 1 + reach));
    }
  }
  return null;
}
