import assert from "node:assert/strict";
import { test } from "node:test";
import { PacketReader, PacketWriter } from "../haunt.js";
import { unpack } from "../msgpack.js";

test("a read past the end is a sticky error", () => {
  const reader = new PacketReader(Uint8Array.of(1, 2, 3));
  assert.deepEqual([reader.uint32(), reader.byte(), reader.shortString(), reader.more, reader.error.code], [0, 0, "", false, "short"]);
});

test("bytes that no writer makes are an error", () => {
  for (const [getter, bytes, code] of [["bool", [2], "malformed"], ["uvarint", Array(10).fill(255), "malformed"], ["longString", [0, 128], "too-long"]]) {
    const reader = new PacketReader(Uint8Array.from(bytes));
    reader[getter]();
    assert.equal(reader.error.code, code);
  }
});

test("a value that does not fit is an error, and is not cut", () => {
  const writer = new PacketWriter();
  assert.throws(() => writer.putShortString("é".repeat(128)).putByte(1).bytes(), { code: "too-long" });
  assert.throws(() => writer.reset().putUint16(65536).bytes(), /65536 is not a uint16/);
  assert.throws(() => writer.reset().putInt32(0.5).bytes(), { code: "malformed" });
  assert.deepEqual([...writer.reset().grow(1000).putByte(7).bytes()], [7]);
});

test("msgpack that claims a length or a depth beyond its bytes is refused", () => {
  for (const code of [0xdd, 0xdf, 0xc6, 0xdb]) assert.throws(() => unpack(Uint8Array.of(code, 255, 255, 255, 255)), /claims more/);
  assert.throws(() => unpack(new Uint8Array(1 << 20).fill(0x91)), /nested too deep/);
});
