// The errors that a game can meet.

/** Why a connection ended, or never began. */
export class Reason extends Error {
  name = "Reason";

  /**
   * @param {string} code a goodbye's code, a refusal's, or "unreachable"
   * @param {string} [text] for people; it may come from the server, so show it as text
   */
  constructor(code, text = "") {
    super(text ? `${code}: ${text}` : code);
    this.code = code;
    this.text = text;
  }
}

const CALL_FAILURES = {
  "refused": "refused",
  "stale-id": "the entity is gone or out of scope",
  "wrong-entity": "not addressed to an entity that takes it",
  "not-owner": "only the entity's owner may make it",
  "rate-limited": "made too often",
  "malformed": "malformed arguments",
  "too-large": "too large",
  "timeout": "no reply in time",
  "outcome-unknown": "outcome unknown",
  "disconnected": "not connected",
};

/** @typedef {keyof typeof CALL_FAILURES} CallFailure */

/** Why a call did not run. After "timeout" or "outcome-unknown" it may have. */
export class CallError extends Error {
  name = "CallError";

  /**
   * @param {string} call the call's name
   * @param {CallFailure} code
   * @param {string} [detail]
   */
  constructor(call, code, detail = "") {
    super(`call ${call}: ${CALL_FAILURES[code]}${detail && `: ${detail}`}`);
    this.call = call;
    this.code = code;
    /** The game's own words if it gave any, and otherwise the code's. */
    this.reason = detail || CALL_FAILURES[code];
  }
}

/** An id names nothing now: its entity is gone, or is out of scope. */
export class StaleIdError extends Error {
  name = "StaleIdError";
  code = "stale-id";

  /** @param {string} id */
  constructor(id) {
    super(`${id}: ${CALL_FAILURES["stale-id"]}`);
  }
}

/**
 * The reason for ending a connection over bytes that do not follow the protocol.
 * @param {string} text
 */
export function malformed(text) {
  return new Reason("protocol", text);
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
