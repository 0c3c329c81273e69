// An episode's steps, as a list and as a strip. A position is 0 for the start, a step's number, or "end".

import { html } from "./dom.js";

const FLAGS = { restored: "↺", note: "✎", edit: "±", error: "!" };

function entry(outline, position) {
  const [first, ...rest] = outline.actions;
  const more = rest.length + (outline.more ?? 0);
  const flags = Object.entries(FLAGS)
    .filter(([name]) => outline[name])
    .map(([name, sign]) => html(`span.flag.${name}`, { title: name }, sign));
  return [
    html("span.position", {}, position),
    html("b", {}, first?.type ?? (outline.damaged ? "damaged" : "no action")),
    html("span.about", {}, first?.about),
    more > 0 && html("small", { title: rest.map(({ type }) => type).join(", ") }, `+${more}`),
    flags,
  ];
}

export class Timeline {
  list = html("ol.timeline", { "aria-label": "Steps" });
  strip = html("div.strip");
  #elements = new Map();
  #current = [];
  #choose;

  constructor(choose) {
    this.#choose = choose;
    this.#add(0, "control", "Start", html("b", {}, "Start"));
    this.#add("end", "control", "Result", html("b", {}, "Result"));
  }

  /** A draft is put again each time that it grows. */
  put(outline, position) {
    this.remove(position);
    const kind = outline.error || outline.damaged ? "failed" : (outline.actions[0]?.kind ?? "control");
    const title = `${position}: ${outline.actions.map(({ type }) => type).join(", ")}`;
    this.#add(position, kind, title, entry(outline, position));
  }

  remove(position) {
    for (const element of this.#elements.get(position) ?? []) element.remove();
    this.#elements.delete(position);
  }

  #add(position, kind, title, content) {
    const onclick = () => this.#choose(position);
    const [item, tick] = [html(`li.${kind}`, { onclick }, content), html(`i.${kind}`, { onclick, title })];
    const [lastItem, lastTick] = this.#elements.get("end") ?? [null, null];
    this.list.insertBefore(item, lastItem);
    this.strip.insertBefore(tick, lastTick);
    this.strip.classList.toggle("dense", this.#elements.size > 80);
    this.#elements.set(position, [item, tick]);
  }

  nameEnd(name) {
    const [item, tick] = this.#elements.get("end");
    item.firstChild.textContent = tick.title = name;
  }

  select(position) {
    for (const element of this.#current) element.removeAttribute("aria-current");
    this.#current = this.#elements.get(position);
    for (const element of this.#current) element.setAttribute("aria-current", "step");
    this.#current[0].scrollIntoView({ block: "nearest" });
  }
}
