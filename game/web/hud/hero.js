// The panels of a hero: health and pack, the corpse being looted, and the death screen.

import { sprite } from "../draw/sprites.js";
import { LAVA } from "../level.js";
import { find, show, write } from "./dom.js";

/** @import { Client } from "/haunt/haunt.js" */
/** @import { Scene } from "../scene.js" */

/** A row of item buttons. It is rebuilt only when the items change, so that a click is never lost. */
class Slots {
  shown = "";

  /**
   * @param {string} selector
   * @param {(item: string) => string} hint
   * @param {(item: string, slot: number) => void} onClick
   */
  constructor(selector, hint, onClick) {
    this.element = find(selector);
    this.hint = hint;
    this.onClick = onClick;
  }

  /** @param {string[]} items an empty name is an empty slot */
  update(items) {
    if (JSON.stringify(items) === this.shown) return;
    this.shown = JSON.stringify(items);
    this.element.replaceChildren(...items.map((item, slot) => this.button(item, slot)));
  }

  /**
   * @param {string} item
   * @param {number} slot
   */
  button(item, slot) {
    const button = Object.assign(document.createElement("button"), { type: "button", disabled: !item });
    if (!item) return button;
    const picture = sprite(item);
    const icon = Object.assign(document.createElement("canvas"), { width: picture.width, height: picture.height });
    icon.getContext("2d")?.drawImage(picture, 0, 0);
    button.append(icon);
    button.title = button.ariaLabel = this.hint(item);
    button.addEventListener("click", () => this.onClick(item, slot));
    return button;
  }
}

export class HeroPanels {
  /**
   * @param {Client} client
   * @param {Scene} scene
   */
  constructor(client, scene) {
    this.client = client;
    this.scene = scene;
    this.pack = new Slots(
      "#items",
      (item) => `${item === "potion" ? "Drink" : "Sell"} the ${item}`,
      (Item) => scene.hero && client.call("UseItem", { Item }, scene.hero.ghost),
    );
    this.loot = new Slots("#loot .slots", (item) => `Take the ${item}`, (item, slot) => this.take(item, slot));
    find("#death button").addEventListener("click", () => client.call("Respawn"));
  }

  /** The LootPanel component, while its corpse has something left. */
  get open() {
    const panel = this.scene.hero?.ghost.confirmed.LootPanel;
    return panel?.Corpse && panel.Items.some(Boolean) ? panel : null;
  }

  /**
   * @param {string} Item
   * @param {number} Slot
   */
  take(Item, Slot) {
    if (this.open && Item) this.client.call("TakeItem", { Slot, Item }, this.open.Corpse);
  }

  /** Empties and closes the loot panel, and says whether it was open. */
  takeAll() {
    if (!this.open) return false;
    this.open.Items.forEach(this.take, this);
    this.client.call("EndLoot");
    return true;
  }

  update() {
    const { hero } = this.scene;
    show("#pack", hero);
    show("#death", hero?.kind === "grave");
    show("#loot", this.open);
    if (!hero) return;
    const { Health, Inventory, Name, Buffs } = hero.ghost.confirmed;
    write("#name", Name.Text);
    write("#credits", `${Inventory.Credits} credits`);
    write("#health span", `${Math.ceil(Health.Points)} / ${Health.Max}`);
    find("#health div").style.width = `${hero.health * 100}%`;
    this.pack.update(Array.from({ length: Inventory.Capacity }, (_, slot) => Inventory.Items[slot] ?? ""));
    if (!Health.Dead) {
      const fire = hero.liquid === LAVA ? "The lava took you." : "You burned. Water would have put it out.";
      write("#death p", Buffs.Active.length > 0 ? fire : "The keep's monsters got the better of you.");
    }
    if (this.open) {
      write("#loot h2", this.open.Corpse.confirmed.Name.Text);
      this.loot.update(this.open.Items);
    }
  }
}
