// The log of messages and loot, and the box for typing.

import { cloak } from "../draw/sprites.js";
import { find, notify, show } from "./dom.js";

/** @import { Client } from "/haunt/haunt.js" */
/** @import { Controls } from "../controls.js" */
/** @import { Scene } from "../scene.js" */

const MOST_LINES = 40;
const FRESH_MS = 15_000;

/**
 * @param {string} className
 * @param {...(Node | string)} parts
 */
function log(className, ...parts) {
  const line = Object.assign(document.createElement("li"), { className });
  line.append(...parts);
  find("#log").append(line);
  if (find("#log").childElementCount > MOST_LINES) find("#log li").remove();
  setTimeout(() => line.classList.add("old"), FRESH_MS);
}

/**
 * @param {Client} client
 * @param {Scene} scene
 * @param {Controls} controls
 * @param {{teleport: (point: {x: number, y: number}) => void, rename: (name: string) => void}} commands
 */
export function startChat(client, scene, controls, commands) {
  client.onCall("ChatLine", ({ From, Name, Text }) => {
    const speaker = Object.assign(document.createElement("b"), { textContent: `${Name}: ` });
    speaker.style.color = `rgb(${cloak(From).join()})`;
    log("said", speaker, Text);
    scene.speak(From, Text);
  });
  client.onCall("LootLine", ({ Looter, Corpse, Credits, Item }) => {
    const prize = Item ? `${/^[aeiou]/.test(Item) ? "an" : "a"} ${Item}` : `${Credits} credit${Credits === 1 ? "" : "s"}`;
    log("loot", `${Looter} takes ${prize} from ${Corpse}`);
  });

  const input = /** @type {HTMLInputElement} */ (find("#chat input"));
  controls.actions.set("Enter", () => {
    show("#chat", true);
    input.focus();
  });
  input.addEventListener("blur", () => show("#chat", false));
  input.addEventListener("keydown", (event) => event.code === "Escape" && input.blur());
  find("#chat").addEventListener("submit", (event) => {
    event.preventDefault();
    const text = input.value.trim();
    const place = /^\/tp\s+(\d+(?:\.\d+)?)[\s,]+(\d+(?:\.\d+)?)$/.exec(text);
    if (place) commands.teleport({ x: Number(place[1]), y: Number(place[2]) });
    else if (text.startsWith("/name ")) commands.rename(text.slice("/name ".length).trim());
    else if (text.startsWith("/")) notify("The commands are /name NAME and /tp X Y");
    else if (text) client.call("Say", { Text: text });
    input.value = "";
    input.blur();
  });
}
