// The player's name, which the browser remembers.

const KEY = "cinder-keep.name";
const STARTS = ["Al", "Bran", "Cor", "Dag", "El", "Fen", "Gar", "Hal", "Is", "Mor", "Os", "Ro", "Sig", "Tor", "Wyn"];
const ENDS = ["a", "dric", "wen", "mund", "ith", "ric", "lin", "gar", "na", "wyn"];

/** @param {string[]} choices */
const pick = (choices) => choices[Math.floor(Math.random() * choices.length)];

/** The remembered name, or a new one. */
export function playerName() {
  const invented = pick(STARTS) + pick(ENDS);
  try {
    const name = localStorage.getItem(KEY) ?? invented;
    localStorage.setItem(KEY, name);
    return name;
  } catch {
    return invented; // The browser blocks storage.
  }
}

/**
 * Joins again under another name.
 * @param {string} name
 */
export function rename(name) {
  const url = new URL(location.href);
  try {
    localStorage.setItem(KEY, name);
    url.searchParams.delete("name");
  } catch {
    url.searchParams.set("name", name);
  }
  history.replaceState(null, "", url);
  location.reload();
}
