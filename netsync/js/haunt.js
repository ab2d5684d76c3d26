// The entry of Haunt's browser client.

export { Client, connect } from "./client.js";
export { CallError, Reason, StaleIdError } from "./errors.js";
export { Ghost } from "./ghost.js";
export { FIRST_USER_OPCODE, PacketError, PacketReader, PacketWriter } from "./packet.js";
export { listRooms } from "./signalling.js";

/** @typedef {import("./connection.js").Options} Options */
/** @typedef {import("./hooks.js").Events} Events */
/** @typedef {import("./ghost.js").GhostId} GhostId */
/** @typedef {import("./ghost.js").State} State */
/** @typedef {import("./predictor.js").Step} Step */
/** @typedef {import("./predictor.js").StepContext} StepContext */
