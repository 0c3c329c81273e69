/** Where elements are drawn, and what lies over them. */
import { parentOf } from "./frames";

export type Point = [number, number];
export type Box = [number, number, number, number];

export function overlap(a: Box, b: Box): Box {
  return [Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])];
}

export function holds(box: Box, [x, y]: Point): boolean {
  return box[0] <= x && x < box[2] && box[1] <= y && y < box[3];
}

export function topmost(document: Document, [x, y]: Point): Element | null {
  let element = document.elementFromPoint(x, y);
  // The Refactor and Quick Fix menus lie under this until the pointer moves, as it does before a click.
  if (element?.matches(".context-view-pointerBlock")) element = document.elementsFromPoint(x, y)[1] ?? null;
  for (let inner; (inner = element?.shadowRoot?.elementFromPoint(x, y)) && inner !== element;)
    element = inner;
  return element;
}

function remembered<Value>(find: (element: Element) => Value): (element: Element) => Value {
  const known = new Map<Element, Value>();
  return (element) => {
    if (!known.has(element)) known.set(element, find(element));
    return known.get(element) as Value;
  };
}

/** One document's layout at one moment. Controls share most of their ancestors, so each is read once. */
export class Layout {
  readonly viewport: Box;

  constructor(readonly view: Window) {
    this.viewport = [0, 0, view.innerWidth, view.innerHeight];
  }

  readonly box = remembered((element): Box => {
    const { left, top, right, bottom } = element.getBoundingClientRect();
    return [left, top, right, bottom];
  });

  private readonly style = remembered((element) => this.view.getComputedStyle(element));
  private readonly position = remembered((element) => this.style(element).position);

  /** The room that an element's scrolling ancestors and the viewport leave it. */
  private readonly room = remembered((element): Box => {
    const position = this.position(element);
    if (position === "fixed") return this.viewport;
    const { body } = this.view.document;
    for (let parent = parentOf(element); parent && parent !== body; parent = parentOf(parent)) {
      const passed = position === "absolute" && this.position(parent) === "static";
      if (!passed || this.style(parent).transform !== "none") return this.roomInside(parent);
    }
    return this.viewport;
  });

  private readonly roomInside = remembered((element): Box =>
    this.style(element).overflow === "visible" ? this.room(element) : this.visible(element),
  );

  visible(element: Element): Box {
    return overlap(this.box(element), this.room(element));
  }

  /** Given that `hit` takes a click meant for `control`, the boxes in which no click can reach that either. */
  covers(control: Element, hit: Element | null): Box[] {
    if (!hit || control.contains(hit) || hit.getRootNode() !== control.getRootNode()) return [];
    const found = [];
    for (let over: Element | null = hit; over && !over.contains(control); over = over.parentElement) {
      const { zIndex, pointerEvents, visibility, display } = this.style(over);
      // What is stacked as one is above the control as one.
      const whole = over === hit || (zIndex !== "auto" && this.position(over) !== "static");
      if (whole && pointerEvents !== "none" && visibility === "visible" && display !== "inline")
        found.push(this.visible(over));
    }
    return found;
  }
}
