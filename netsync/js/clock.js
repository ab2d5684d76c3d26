// Keeps a timeline in step with the server's ticks.

/** The error, in ticks, that is jumped and not eased. */
const SNAP_BEYOND = 10;
/** How many samples in a row must be far from the estimate to replace it. */
const OUTLIERS = 3;
/** The error, in ticks, that is left alone, so that a steady link gives a steady pace. */
const DEADBAND = 0.2;

/** Estimates the difference between a remote timeline and local time as the greatest of its recent samples. */
export class Offset {
  #window;
  /** @type {number[]} */
  #samples = [];
  /** @type {number[]} */
  #odd = [];

  /** @param {number} window how many samples to keep */
  constructor(window) {
    this.#window = window;
  }

  get known() { return this.#samples.length > 0; }
  get value() { return Math.max(...this.#samples); }

  /**
   * A far sample is ignored unless more follow: it is a spike, or else the server has stalled or the route has changed.
   * @param {number} sample
   */
  add(sample) {
    if (this.known && Math.abs(sample - this.value) > SNAP_BEYOND) {
      if (Math.abs(sample - this.#odd[0]) > SNAP_BEYOND / 2) this.#odd = [];
      if (this.#odd.push(sample) === OUTLIERS) [this.#samples, this.#odd] = [this.#odd, []];
      return;
    }
    this.#odd = [];
    if (this.#samples.push(sample) > this.#window) this.#samples.shift();
  }
}

/** A position in ticks that follows a target without jerks. */
export class Follower {
  position = 0;
  #started = false;
  #faster;
  #slower;

  /**
   * @param {number} faster the most that the pace rises, as a fraction of real time
   * @param {number} slower the most that it falls
   */
  constructor(faster, slower) {
    this.#faster = faster;
    this.#slower = slower;
  }

  /**
   * @param {number} elapsed
   * @param {number} target
   * @returns {boolean} whether it had to jump
   */
  advance(elapsed, target) {
    this.position += elapsed;
    const error = target - this.position;
    if (!this.#started || Math.abs(error) > SNAP_BEYOND) {
      this.position = target;
      return (this.#started = true);
    }
    if (error > DEADBAND) this.position += Math.min(error, elapsed * Math.min(this.#faster, error / 8));
    if (error < -DEADBAND) this.position -= Math.min(-error, elapsed * Math.min(this.#slower, -error / 8));
    return false;
  }
}
