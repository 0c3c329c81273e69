// One episode on screen. It follows its trace for as long as that may grow.

import { address, ask, Unreachable } from "./api.js";
import { button, fill, html, notify, toggle } from "./dom.js";
import { resultCards, startCards } from "./ends.js";
import { frameOf, saveFrame } from "./frame.js";
import { adjust, place } from "./place.js";
import { stepCards } from "./step.js";
import { Timeline } from "./timeline.js";
import { chip, player, scoreChip, statusChip, withCode } from "./words.js";

const POLL_MS = 700;

export const switches = {
  side: () => adjust({ side: place().side === "after" ? null : "after" }),
  marks: () => adjust({ marks: place().marks ? null : "on" }),
};

export class Pane {
  /** The server's last answer about the episode. */
  about = null;
  #outlines = [];
  #key;
  #controls;
  #timeline = new Timeline((position) => adjust({ [this.#key]: position }));
  #summary = html("header.summary");
  #toolbar = html("div.toolbar");
  #screen = html("div.screen");
  #below = html("div.below");
  #aside = html("aside");
  #opensAt = null;
  #closed = false;
  #refreshing = Promise.resolve();
  #drawings = 0;
  #drawn = null;

  /** `key` names this pane's position in the address. `controls` gives what stands beside its title. */
  constructor(id, key, controls) {
    [this.id, this.#key, this.#controls] = [id, key, controls];
    const stage = html("div.stage", {}, this.#toolbar, this.#timeline.strip, this.#screen);
    const middle = html("div.middle", {}, stage, this.#below);
    this.element = html("article.pane", {}, this.#summary, this.#timeline.list, middle, this.#aside);
    this.ready = this.#follow();
  }

  close() {
    this.#closed = true;
  }

  async #follow() {
    if (this.#closed) return;
    try {
      await this.refresh();
    } catch (error) {
      if (this.about && error instanceof Unreachable) notify(error.message);
      else return void fill(this.element, html("p.problem", {}, error.message));
    }
    if (!this.about.row.complete) setTimeout(() => this.#follow(), POLL_MS);
  }

  /** One at a time, since each asks only for the steps after those that are known. */
  refresh() {
    this.#refreshing = this.#refreshing.catch(() => {}).then(() => this.#refresh());
    return this.#refreshing;
  }

  async #refresh() {
    const known = this.#outlines.length;
    const { outlines, ...about } = await ask("episode", { episode: this.id, known });
    if (JSON.stringify(about) === JSON.stringify(this.about)) return;
    for (const outline of outlines) {
      this.#timeline.put(outline, this.#outlines.push(outline));
    }
    if (about.draft) this.#timeline.put(about.draft, about.row.steps);
    else this.#timeline.remove(this.#outlines.length + 1);
    this.#opensAt ??= about.row.status === "running" ? "end" : 0;
    this.about = about;
    this.#timeline.nameEnd(this.#isLive ? "Follow live" : "Result");
    this.#drawSummary();
    await this.show();
  }

  get #steps() {
    return this.about.row.steps;
  }

  get #isLive() {
    return this.about.row.status === "running";
  }

  get position() {
    const asked = place()[this.#key] ?? this.#opensAt;
    return asked === "end" ? asked : Math.min(Math.max(parseInt(asked) || 0, 0), this.#steps);
  }

  /** The change of address that moves this pane by some steps. */
  moved(by) {
    const last = this.#steps;
    const from = this.position === "end" ? last + (this.#isLive ? 0 : 1) : this.position;
    return { [this.#key]: from + by > last ? "end" : Math.max(from + by, 0) };
  }

  /** The change of address to the next step with this flag, going round. */
  movedToNext(flag) {
    const flagged = this.#outlines.flatMap((outline, index) => (outline[flag] ? [index + 1] : []));
    return { [this.#key]: flagged.find((each) => each > this.position) ?? flagged[0] ?? this.position };
  }

  #drawSummary() {
    const { row, header } = this.about;
    const chips = [
      row.score != null && scoreChip(row.score, "Score "),
      statusChip(row),
      [player(row), row.mode].map((text) => text && chip(text)),
      row.seed != null && chip(`seed ${row.seed}`),
      row.branch && chip("Branch", "branch"),
    ];
    const title = html("div.title", {}, html("h1", {}, row.task), chips, this.#controls(this));
    const onclick = ({ currentTarget }) => currentTarget.classList.toggle("whole");
    fill(this.#summary, title, html("p.instruction", { onclick }, withCode(header.instruction)));
  }

  /** What is already on screen is left alone, with its scrolling and selection, unless `again`. */
  async show({ again = false } = {}) {
    if (!this.about) return;
    const { position } = this;
    const { side, marks } = place();
    const { steps, status } = this.about.row;
    const mayGrow = position === "end" ? [steps, status] : position > this.#outlines.length;
    const wanted = JSON.stringify([position, side, marks, mayGrow, mayGrow && this.about.draft]);
    this.element.querySelector(".total")?.replaceChildren(` of ${steps}`);
    if (wanted === this.#drawn && !again) return;
    this.#drawn = wanted;
    this.#timeline.select(position);
    const drawing = ++this.#drawings;
    const parts = await this.#parts(position, side ?? "before", Boolean(marks)).catch((error) => ({
      screen: html("p.problem", {}, error.message),
    }));
    if (drawing !== this.#drawings) return;
    fill(this.#toolbar, this.#heading(position), parts.tools);
    fill(this.#screen, parts.screen);
    fill(this.#below, parts.below);
    fill(this.#aside, parts.aside);
    this.element.dataset.position = position;
  }

  #heading(position) {
    const total = html("span.total", {}, ` of ${this.#steps}`);
    const following = [`Following step ${this.#steps}`];
    const name = { 0: "Start", end: this.#isLive ? following : "Result" }[position] ?? [
      `Step ${position}`,
      total,
    ];
    const move = (sign, title, by) =>
      button(sign, title, () => adjust(this.moved(by)), { "aria-label": title });
    const arrows = html("span.group", {}, move("‹", "The step before", -1), move("›", "The next step", 1));
    return [arrows, html("h2", {}, name)];
  }

  async #parts(position, asked, withMarks) {
    const { id: episode } = this;
    const { row, header } = this.about;
    const at = position === "end" ? this.#steps : position;
    const isResult = position === "end" && !this.#isLive;
    const [step, changes] = await Promise.all([
      // The result is worth showing even if the last step is damaged.
      ask("step", { episode, step: at }).catch((error) => (isResult ? { after: {} } : Promise.reject(error))),
      isResult && ask("changes", { episode }).catch((error) => error),
    ]);
    const hasSides = at > 0 && position !== "end";
    const side = hasSides && asked !== "after" ? "before" : "after";
    const seen = step[side];
    const cards = isResult
      ? resultCards(row, header, changes)
      : at
        ? stepCards(episode, step, at)
        : startCards(episode, header, seen);
    if (!seen.frame) return cards;

    const marks = withMarks ? seen.marks : null;
    const source = marks
      ? address("marked", { episode, step: at, side })
      : address("picture", { episode, frame: seen.frame });
    const screen = await frameOf(source, side === "before" ? step : null, marks);
    const sides = [
      toggle("Before", "The screen that was acted on (b)", side === "before", () => adjust({ side: null })),
      toggle("After", "The screen that resulted (b)", side === "after", () => adjust({ side: "after" })),
    ];
    const save = () => saveFrame(screen, `${row.task.split("/").at(-1)}-${position}`);
    const tools = [
      hasSides && html("span.group", {}, sides),
      seen.marks && toggle("Marks", "The numbered controls (m)", withMarks, switches.marks),
      screen instanceof SVGElement && button("Save figure", "Save this frame and its drawing as SVG", save),
    ];
    return { ...cards, screen, tools };
  }
}
