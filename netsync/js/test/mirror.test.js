import assert from "node:assert/strict";
import { test } from "node:test";
import { BitWriter } from "../bits.js";
import { Mirror } from "../mirror.js";
import { Schema } from "../schema.js";

test("a snapshot that names one NetID twice is refused", () => {
  const snapshot = (arrivals) => {
    const bits = new BitWriter();
    bits.put(0, 16);
    // No gap, Arrive, then zero for the generation, the NetID, the owner and the number of components.
    for (const bit of ["1", "00100", "1111"].join("").repeat(arrivals)) bits.put(Number(bit), 1);
    return new Mirror({ peer: 1, origin: 5n, schema: new Schema(new Map()) }).snapshot(Uint8Array.from(bits.bytes), 1);
  };
  assert.deepEqual([...snapshot(1).updated].map(({ netId }) => netId), [5]);
  assert.throws(() => snapshot(2), { code: "protocol", text: "a snapshot has entity 5 twice" });
});
