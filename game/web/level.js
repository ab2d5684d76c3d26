// A room's tiles, as the server sent them.

export const FLOOR = ".";
export const WALL = "#";
export const WATER = "~";
export const LAVA = "^";

export class Level {
  /**
   * @param {{Width: number, Height: number, Tiles: string}} map the TileMap component
   * @param {boolean} deep whether this is the crypt
   */
  constructor(map, deep) {
    this.width = map.Width;
    this.height = map.Height;
    this.tiles = map.Tiles;
    this.deep = deep;
    this.liquids = Array.from(this.tiles, (_, i) => this.findLiquid(i % this.width, Math.floor(i / this.width)));
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  contains(x, y) {
    return x >= 0 && y >= 0 && x < this.width && y < this.height;
  }

  /**
   * Everything outside the map is wall.
   * @param {number} x
   * @param {number} y
   */
  at(x, y) {
    return this.contains(x, y) ? this.tiles[y * this.width + x] : WALL;
  }

  /**
   * Whether a tile is a wall that shows its bricks.
   * @param {number} x
   * @param {number} y
   */
  isFace(x, y) {
    return this.at(x, y) === WALL && this.at(x, y + 1) !== WALL;
  }

  /**
   * The liquid on or beside a tile, or FLOOR.
   * @param {number} x
   * @param {number} y
   */
  liquidNear(x, y) {
    return this.contains(x, y) ? this.liquids[y * this.width + x] : FLOOR;
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  findLiquid(x, y) {
    if (this.at(x, y) !== FLOOR) return this.at(x, y) === WALL ? FLOOR : this.at(x, y);
    for (let i = 0; i < 9; i++) {
      const tile = this.at(x - 1 + (i % 3), y - 1 + Math.floor(i / 3));
      if (tile === LAVA || tile === WATER) return tile;
    }
    return FLOOR;
  }
}
