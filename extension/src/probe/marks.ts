/** Finding the controls that a click can reach, in every frame and shadow root. */
import type { Element as Control, Spot } from "../protocol";
import { controlAround, CONTROLS, isControl, nameOf, receives, roleOf } from "./controls";
import { hear, isFrame, parentOf, tell } from "./frames";
import { sleep } from "./native";

type Point = [number, number];
type Box = [number, number, number, number];

/** A control in its document's coordinates, with points at which that document would give it the click. */
interface Found {
  role: string;
  name: string;
  box: Box;
  points: Point[];
}

const MAX_CONTROLS = 5000;
const FOREIGN_FRAME_MS = 200;
const MIN_SIDE = 3;
/** Where in a box to try clicking, the centre first. */
const SPOTS = [0.5, 0.25, 0.75, 0.06, 0.94].flatMap((y) =>
  [0.5, 0.25, 0.75, 0.06, 0.94].map((x): Point => [x, y]),
);

function topmost(document: Document, [x, y]: Point): Element | null {
  let element = document.elementFromPoint(x, y);
  // The Refactor and Quick Fix menus lie under this until the pointer moves, as it does before a click.
  if (element?.matches(".context-view-pointerBlock")) element = document.elementsFromPoint(x, y)[1] ?? null;
  for (let inner; (inner = element?.shadowRoot?.elementFromPoint(x, y)) && inner !== element;)
    element = inner;
  return element;
}

function allIn(root: Document | ShadowRoot, selector: string): Element[] {
  // The workbench is large, and keeps its shadow roots in hosts of one class.
  const hosts = root.querySelectorAll(window === window.top && root === document ? ".shadow-root-host" : "*");
  const nested = [...hosts].flatMap(({ shadowRoot }) => (shadowRoot ? allIn(shadowRoot, selector) : []));
  return [...root.querySelectorAll(selector), ...nested];
}

function boxOf(element: Element): Box {
  const { left, top, right, bottom } = element.getBoundingClientRect();
  return [left, top, right, bottom];
}

function overlap(a: Box, b: Box): Box {
  return [Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])];
}

/** The part of an element that its scrolling ancestors and the viewport leave in view. */
function visibleBox(element: Element, view: Window): Box {
  let box = overlap(boxOf(element), [0, 0, view.innerWidth, view.innerHeight]);
  let position = view.getComputedStyle(element).position;
  const { body } = view.document;
  for (
    let parent = parentOf(element);
    parent && parent !== body && position !== "fixed";
    parent = parentOf(parent)
  ) {
    const style = view.getComputedStyle(parent);
    if (position === "absolute" && style.position === "static" && style.transform === "none") continue;
    if (style.overflow !== "visible") box = overlap(box, boxOf(parent));
    position = style.position;
  }
  return box;
}

function isShown(element: Element, view: Window): boolean {
  if (!element.checkVisibility({ opacityProperty: true, visibilityProperty: true })) return false;
  return isLarge(overlap(boxOf(element), [0, 0, view.innerWidth, view.innerHeight]));
}

function isLarge([left, top, right, bottom]: Box): boolean {
  return right - left >= MIN_SIDE && bottom - top >= MIN_SIDE;
}

function reachable(element: Element, view: Window): Found[] {
  const box = visibleBox(element, view);
  if (!isLarge(box)) return [];
  const points: Point[] = [];
  for (const [across, down] of SPOTS) {
    const point: Point = [
      Math.floor(box[0] + (box[2] - box[0]) * across),
      Math.floor(box[1] + (box[3] - box[1]) * down),
    ];
    if (receives(element, topmost(view.document, point))) points.push(point);
    // A frame's controls keep spare points, since the page around it may cover some.
    if (points.length && view === view.top) break;
  }
  return points.length ? [{ role: roleOf(element), name: nameOf(element), box, points }] : [];
}

async function findIn(view: Window): Promise<Found[]> {
  const shown = allIn(view.document, `${CONTROLS}, a, iframe`).filter(
    (element) => (isFrame(element) || isControl(element)) && isShown(element, view),
  );
  const own = shown.filter((element) => !isFrame(element)).flatMap((element) => reachable(element, view));
  const framed = await Promise.all(shown.filter(isFrame).map((frame) => findInFrame(frame, view)));
  return [...own, ...framed.flat()].slice(0, MAX_CONTROLS);
}

async function findInFrame(frame: HTMLIFrameElement, view: Window): Promise<Found[]> {
  const inner = frame.contentWindow;
  if (!inner) return [];
  const found = await (frame.contentDocument ? findIn(inner) : askForeign(inner));
  const [left, top] = boxOf(frame);
  const [dx, dy] = [left + frame.clientLeft, top + frame.clientTop];
  const clip = visibleBox(frame, view);
  return found
    .map(({ role, name, box, points }) => ({
      role,
      name,
      box: overlap([box[0] + dx, box[1] + dy, box[2] + dx, box[3] + dy], clip),
      points: points
        .map(([x, y]): Point => [x + dx, y + dy])
        .filter((point) => topmost(view.document, point) === frame),
    }))
    .filter(({ points }) => points.length);
}

function askForeign(frame: Window): Promise<Found[]> {
  const { port1, port2 } = new MessageChannel();
  const reply = new Promise<Found[]>((resolve) => (port1.onmessage = ({ data }) => resolve(data as Found[])));
  tell(frame, "controls", undefined, [port2]);
  return Promise.race([reply, sleep(FOREIGN_FRAME_MS).then(() => [])]);
}

export function answerParentFrame(): void {
  hear("controls", (_, port) => void findIn(window).then((found) => port?.postMessage(found)));
}

function onScreen({ role, name, box, points: [point = [0, 0]] }: Found): Control {
  const scale = (value: number) => Math.round(value * devicePixelRatio);
  return { role, name, box: box.map(scale) as Box, point: point.map(scale) as Point };
}

export async function findControls(): Promise<Control[]> {
  return (await findIn(window)).map(onScreen);
}

/** What takes clicks without being a control. */
const AREAS: [Spot["area"], string][] = [
  ["webview", "iframe"],
  ["editor", ".monaco-editor, .monaco-diff-editor"],
  ["terminal", ".xterm"],
  ["control", ".monaco-sash:not(.disabled), .scrollbar.visible, .monaco-inputbox"],
];

export async function spotAt(screenX: number, screenY: number): Promise<Spot> {
  const point: Point = [screenX / devicePixelRatio, screenY / devicePixelRatio];
  const target = topmost(document, point);
  const element = await controlAt(target, point);
  const [area] = AREAS.find(([, selector]) => target?.closest(selector)) ?? [];
  const invites = target && getComputedStyle(target).cursor === "pointer";
  return { area: area ?? (element || invites ? "control" : "nothing"), element };
}

async function controlAt(element: Element | null, point: Point): Promise<Control | null> {
  if (element && isFrame(element)) {
    const holds = ({ box }: Found) =>
      box[0] <= point[0] && point[0] < box[2] && box[1] <= point[1] && point[1] < box[3];
    const innermost = (await findInFrame(element, window)).findLast(holds);
    return innermost ? onScreen({ ...innermost, points: [point] }) : null;
  }
  const control = controlAround(element);
  return (
    control &&
    onScreen({
      role: roleOf(control),
      name: nameOf(control),
      box: visibleBox(control, window),
      points: [point],
    })
  );
}
