// Who a player is to a host that does not authenticate. Storage may be missing or forbidden.

const KEY = "haunt.guest";
const SEAT = "haunt.seat";
/** How long a seat is remembered across a reload, in milliseconds. */
const SEAT_LIFE = 30_000;

/** @returns {{guest: string, transient?: boolean}} */
export function guestKey() {
  const made = Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
  try {
    const guest = localStorage.getItem(KEY) ?? made;
    localStorage.setItem(KEY, guest);
    return { guest };
  } catch {
    return { guest: made, transient: true };
  }
}

/**
 * Call it only as the page goes: any earlier, and a duplicated tab would inherit the seat.
 * @param {number | undefined} seat
 */
export function leaveSeat(seat) {
  try {
    sessionStorage.setItem(SEAT, JSON.stringify({ seat, at: Date.now() }));
  } catch {
    // The next page takes the lowest free seat instead.
  }
}

/** @returns {number | undefined} the seat that this tab's last page left just now */
export function takeSeat() {
  try {
    const { seat, at } = JSON.parse(sessionStorage.getItem(SEAT) ?? "{}");
    sessionStorage.removeItem(SEAT);
    return Date.now() - at < SEAT_LIFE ? seat : undefined;
  } catch {
    return undefined;
  }
}
