// All the episodes, and those of them that the address's filters choose.

import { askLines } from "./api.js";
import { notify } from "./dom.js";
import { outcome, player } from "./words.js";

export const FACETS = {
  run: (row) => row.run,
  condition: (row) => row.condition,
  person: (row) => row.person,
  category: (row) => row.category,
  family: (row) => row.family,
  mode: (row) => row.mode,
  outcome: (row) => outcome(row.score),
  status: (row) => row.status,
  review: (row) => row.review ?? "not_reviewed",
};
const SEARCHED = ["id", "task", "condition", "agent", "person"];
const byName = new Intl.Collator("en", { numeric: true }).compare;

export function compare(a, b) {
  return typeof a === "number" && typeof b === "number" ? a - b : byName(a, b);
}

class Catalog {
  rows = [];
  whole = false;
  onchange = () => {};
  #watching = false;

  /** Reads the list, and goes on reading it for as long as the page is open. */
  async watch() {
    if (this.#watching) return;
    this.#watching = true;
    for (;;) {
      const began = performance.now();
      if (!document.hidden || !this.whole) await this.#read().catch((error) => notify(error.message));
      // A large run is asked less often, so that watching it takes a tenth of a core at most.
      const pause = Math.max(2000, 10 * (performance.now() - began));
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }

  async #read() {
    const rows = [];
    let toldAt = -Infinity;
    for await (const line of askLines("episodes")) {
      if (line.problem) notify(`The list is not whole. ${line.problem}`);
      rows.push(...(line.rows ?? []));
      // In a large run, rows arrive faster than it is worth drawing them.
      if (!this.whole && performance.now() - toldAt > 500) {
        this.#set(rows);
        toldAt = performance.now();
      }
    }
    const changed = !this.whole || JSON.stringify(rows) !== JSON.stringify(this.rows);
    this.whole = true;
    if (changed) this.#set(rows);
  }

  #set(rows) {
    this.rows = rows;
    this.onchange();
  }

  update(id, fields) {
    this.#set(this.rows.map((row) => (row.id === id ? { ...row, ...fields } : row)));
  }

  remove(id) {
    this.#set(this.rows.filter((row) => row.id !== id));
  }

  /** The episode that is open stays among them, so that reviewing it does not lose the way to the next. */
  chosen(place) {
    const terms = (place.search ?? "").toLowerCase().split(/\s+/).filter(Boolean);
    const facets = Object.entries(FACETS).filter(([name]) => place[name]);
    const text = (row) => SEARCHED.map((name) => row[name] ?? "").join(" ");
    const fits = (row) =>
      facets.every(([name, of]) => of(row) === place[name]) &&
      terms.every((term) => text(row).toLowerCase().includes(term));
    const [, minus, key] = /^(-?)(.*)/.exec(place.sort ?? "task");
    const order = (a, b) => {
      if (a[key] == null || b[key] == null) return (a[key] == null) - (b[key] == null);
      return compare(a[key], b[key]) * (minus ? -1 : 1);
    };
    const tie = (a, b) => byName(a.task, b.task) || byName(player(a), player(b)) || a.seed - b.seed;
    const rows = this.rows.filter((row) => row.id === place.episode || fits(row));
    return rows.sort((a, b) => order(a, b) || tie(a, b));
  }
}

export const catalog = new Catalog();

/** The id of the trace in which a checkpoint was taken. It lies beside the one that used it. */
export function originOf(id, branch) {
  return id.replace(/[^/]*$/, () => branch.trace);
}
