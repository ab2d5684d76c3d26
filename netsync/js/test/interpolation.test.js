import assert from "node:assert/strict";
import { test } from "node:test";
import { BAD, CLEAN, join } from "./sim.js";

const STRIDE = 0.02;

async function watch(t, link) {
  const sim = await join(t, link);
  const ghost = await sim.spawn({ Position: {}, Facing: {} });
  await sim.run(60);
  const place = { X: 0, Jumps: 0 };
  const drift = (ticks) => sim.run(ticks, () => sim.edit(ghost, { Position: Object.assign(place, { X: place.X + STRIDE }) }));
  return { sim, ghost, place, drift };
}

test("a steady ghost never steps back, and stalls in under 1% of frames", async (t) => {
  const { sim, ghost, drift } = await watch(t, BAD);
  await drift(30);
  const places = [];
  sim.onFrame = () => places.push(ghost.shown.Position.X);
  await drift(1800);
  const steps = places.slice(1).map((x, i) => x - places[i]);
  const stalls = steps.filter((step) => step < STRIDE / 8).length;
  t.diagnostic(`${stalls} stalls in ${steps.length} frames`);
  assert.ok(Math.min(...steps) >= 0 && Math.max(...steps) < STRIDE, `steps from ${Math.min(...steps)} to ${Math.max(...steps)}`);
  assert.ok(stalls < steps.length / 100);
});

test("a ghost that has rested does not drift early, and one that stops does not overshoot", async (t) => {
  const { sim, ghost, drift } = await watch(t, CLEAN);
  const restedUntil = sim.server.Tick;
  sim.onFrame = () => {
    const want = STRIDE * Math.min(Math.max(sim.world.shownTick - restedUntil, 0), 20);
    assert.ok(Math.abs(ghost.shown.Position.X - want) < 1e-4, `shown at ${ghost.shown.Position.X}, want ${want}`);
  };
  await drift(20);
  await sim.run(30);
  assert.equal(ghost.shown.Position.X, Math.fround(0.4));
});

test("extrapolation is bounded", async (t) => {
  const { sim, ghost, drift } = await watch(t, CLEAN);
  await drift(30);
  sim.link = { ...CLEAN, loss: 1 };
  await drift(30);
  assert.ok(Math.abs(ghost.shown.Position.X - ghost.confirmed.Position.X - 3 * STRIDE) < 1e-4);
});

test("angles turn the short way round", async (t) => {
  const { sim, ghost } = await watch(t, BAD);
  const angles = [];
  sim.onFrame = () => angles.push(ghost.shown.Facing.Radians);
  await sim.run(60, (i) => sim.edit(ghost, { Facing: { Radians: i % 6 < 3 ? -0.2 : 0.2 } }));
  assert.ok(angles.every((angle) => Math.cos(angle) > 0.3));
  assert.ok(angles.filter((angle) => angle !== 0 && Math.abs(Math.sin(angle)) < 0.15).length > 10);
});

test("a teleport whose datagram is lost is shown as a jump", async (t) => {
  const { sim, ghost, place, drift } = await watch(t, CLEAN);
  sim.onFrame = () => assert.ok(ghost.shown.Position.X < 1 || ghost.shown.Position.X >= 30, `shown at ${ghost.shown.Position.X}`);
  await drift(10);
  Object.assign(place, { X: 30, Jumps: 1 });
  sim.link = { ...CLEAN, loss: 1 };
  await drift(2);
  sim.link = CLEAN;
  await drift(30);
  assert.ok(ghost.shown.Position.X > 30);
});

test("the delay follows the jitter", async (t) => {
  const { sim } = await watch(t, CLEAN);
  const behind = async (jitter) => {
    sim.link = { ...CLEAN, jitter };
    await sim.run(300);
    return sim.server.Tick - sim.world.shownTick;
  };
  const [calm, rough, again] = [await behind(0), await behind(150), await behind(0)];
  assert.ok(rough > calm + 3 && again < calm + 0.5, `${calm}, ${rough}, ${again}`);
});

test("an interpolated call plays when its tick is shown, and before its ghost departs", async (t) => {
  const { sim, ghost } = await watch(t, CLEAN);
  const heard = [];
  sim.session.hooks.calls.add("Thud", ({ Tick }, on) => heard.push({ late: sim.world.shownTick - Tick, present: on === ghost && on.present }));
  sim.call("Poke", {}, ghost);
  await sim.until(() => heard.length === 1);
  assert.ok(heard[0].late >= 0 && heard[0].late < 0.6 && heard[0].present, JSON.stringify(heard));

  sim.hidden = true; // so that the shown timeline never gets there
  sim.call("Poke", {}, ghost);
  await sim.run(20);
  assert.equal(heard.length, 1);
  sim.edit(ghost, {}, { despawn: true });
  await sim.until(() => !ghost.present);
  assert.equal(heard[1]?.present, true);
});

test("a hurried call runs before any of its snapshot's departures", async (t) => {
  const { sim, ghost: first } = await watch(t, CLEAN);
  const second = await sim.spawn({ Position: {} });
  const present = [];
  sim.session.hooks.calls.add("Thud", () => present.push(first.present, second.present));
  sim.hidden = true;
  sim.call("Poke", {}, second);
  await sim.run(30);
  for (const ghost of [first, second]) sim.edit(ghost, {}, { despawn: true });
  await sim.until(() => !second.present);
  assert.deepEqual(present, [true, true]);
});
