/** Finding the controls that a click can reach, in every frame and shadow root. */
import type { Element as Control, Spot } from "../protocol";
import { controlAround, CONTROLS, isControl, nameOf, receives, roleOf } from "./controls";
import { hear, isFrame, tell } from "./frames";
import { type Box, holds, Layout, overlap, type Point, topmost } from "./geometry";
import { sleep } from "./native";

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

function allIn(root: Document | ShadowRoot, selector: string): Element[] {
  // The workbench is large, and keeps its shadow roots in hosts of one class.
  const hosts = root.querySelectorAll(window === window.top && root === document ? ".shadow-root-host" : "*");
  const nested = [...hosts].flatMap(({ shadowRoot }) => (shadowRoot ? allIn(shadowRoot, selector) : []));
  return [...root.querySelectorAll(selector), ...nested];
}

function isShown(element: Element): boolean {
  return element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
}

function isLarge([left, top, right, bottom]: Box): boolean {
  return right - left >= MIN_SIDE && bottom - top >= MIN_SIDE;
}

function reachable(element: Element, layout: Layout): Found[] {
  const { view } = layout;
  if (!isLarge(overlap(layout.box(element), layout.viewport))) return [];
  const box = layout.visible(element);
  if (!isLarge(box)) return [];
  const points: Point[] = [];
  const covered: Box[] = [];
  for (const [across, down] of SPOTS) {
    const point: Point = [
      Math.floor(box[0] + (box[2] - box[0]) * across),
      Math.floor(box[1] + (box[3] - box[1]) * down),
    ];
    if (covered.some((cover) => holds(cover, point))) continue; // Hit tests are most of a look's time.
    const hit = topmost(view.document, point);
    if (receives(element, hit)) points.push(point);
    else covered.push(...layout.covers(element, hit));
    // A frame's controls keep spare points, since the page around it may cover some.
    if (points.length && view === view.top) break;
  }
  return points.length ? [{ role: roleOf(element), name: nameOf(element), box, points }] : [];
}

async function findIn(view: Window): Promise<Found[]> {
  const layout = new Layout(view);
  const shown = allIn(view.document, `${CONTROLS}, a, iframe`).filter(isShown);
  const own = shown
    .filter((element) => !isFrame(element) && (element.localName !== "a" || isControl(element)))
    .flatMap((element) => reachable(element, layout));
  const frames = shown.filter(isFrame).filter((frame) => isLarge(layout.visible(frame)));
  const framed = await Promise.all(frames.map((frame) => findInFrame(frame, view)));
  return [...own, ...framed.flat()].slice(0, MAX_CONTROLS);
}

async function findInFrame(frame: HTMLIFrameElement, view: Window): Promise<Found[]> {
  const inner = frame.contentWindow;
  if (!inner) return [];
  const found = await (frame.contentDocument ? findIn(inner) : askForeign(inner));
  const layout = new Layout(view);
  const [left, top] = layout.box(frame);
  const [dx, dy] = [left + frame.clientLeft, top + frame.clientTop];
  const clip = layout.visible(frame);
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
    const innermost = (await findInFrame(element, window)).findLast(({ box }) => holds(box, point));
    return innermost ? onScreen({ ...innermost, points: [point] }) : null;
  }
  const control = controlAround(element);
  return (
    control &&
    onScreen({
      role: roleOf(control),
      name: nameOf(control),
      box: new Layout(window).visible(control),
      points: [point],
    })
  );
}
