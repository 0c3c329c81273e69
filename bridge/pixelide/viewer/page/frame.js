// A frame with a step's input drawn on it. It is one SVG with no outside styles, so it can be saved whole.

import { html, svg } from "./dom.js";
import { withKeysShown } from "./words.js";

const INK = "#f02d65";
const KEYS_SHOWN = 4;
const WHEEL = { up: [0, -1], down: [0, 1], left: [-1, 0], right: [1, 0] };

/** The shape on a white copy of itself, which shows on any theme. */
function stroked(tag, shape, unit, width = 3) {
  const line = { ...shape, fill: "none", "stroke-linecap": "round", "stroke-linejoin": "round" };
  return [
    svg(tag, { ...line, stroke: "#fff", "stroke-width": (width + 3) * unit, "stroke-opacity": 0.9 }),
    svg(tag, { ...line, stroke: INK, "stroke-width": width * unit }),
  ];
}

function ring([cx, cy], radius, unit, width) {
  return stroked("circle", { cx, cy, r: radius * unit }, unit, width);
}

function dot([cx, cy], unit) {
  return svg("circle", { cx, cy, r: 4 * unit, fill: INK, stroke: "#fff", "stroke-width": 1.5 * unit });
}

function arrow([x1, y1], [x2, y2], unit) {
  const angle = Math.atan2(y2 - y1, x2 - x1);
  const barb = (turn) =>
    `${x2 - 16 * unit * Math.cos(angle + turn)} ${y2 - 16 * unit * Math.sin(angle + turn)}`;
  return stroked("path", { d: `M${x1} ${y1}L${x2} ${y2}M${barb(0.5)}L${x2} ${y2}L${barb(-0.5)}` }, unit);
}

function shapeOf({ point, origin }, action, unit) {
  if (origin) return [arrow(origin, point, unit), dot(origin, unit * 1.5)];
  if (action.type === "scroll") {
    const [dx, dy] = WHEEL[action.direction];
    const along = (length) => [point[0] + dx * length * unit, point[1] + dy * length * unit];
    return [arrow(along(13), along(70), unit), ring(point, 13, unit), dot(point, unit)];
  }
  if (action.type === "move") return dot(point, unit * 1.5);
  const rings = [17, 25, 33].slice(0, action.count ?? 1);
  return [rings.map((radius, index) => ring(point, radius, unit, index ? 1.5 : 3)), dot(point, unit)];
}

/** `place` gives the top left corner for a label of some width and height. */
function label(text, unit, place) {
  const [width, height] = [(text.length * 9.1 + 16) * unit, 25 * unit];
  const [left, top] = place(width, height);
  const font = { "font-family": "monospace", "font-size": 15 * unit, "font-weight": 700, fill: "#fff" };
  const middle = { x: left + width / 2, y: top + 17.5 * unit, "text-anchor": "middle" };
  return [
    svg("rect", { x: left, y: top, width, height, rx: 6 * unit, fill: INK }),
    svg("text", { ...middle, ...font }, text),
  ];
}

function numberOf(step, index) {
  return step.actions.length > 1 ? `${index + 1} ` : "";
}

/** Keys have no place, so the first few stand above the status bar. */
function keyLabels(step, size, unit) {
  const texts = step.actions.flatMap(({ type, keys, text }, index) => {
    const what = type === "type" ? withKeysShown(text).replaceAll("\n", "") : keys;
    return what ? [`${numberOf(step, index)}${type} ${what}`.replace(/^(.{60}).+/su, "$1…")] : [];
  });
  if (texts.length > KEYS_SHOWN)
    texts.splice(KEYS_SHOWN - 1, Infinity, `and ${texts.length - KEYS_SHOWN + 1} more`);
  const top = (index) => size[1] - (36 + 30 * (texts.length - index)) * unit;
  return texts.map((text, index) => label(text, unit, (width) => [(size[0] - width) / 2, top(index)]));
}

function nameOf(gesture, action) {
  const times = { 2: "double", 3: "triple" }[action.count];
  const button = action.button === "left" ? null : action.button;
  const type = gesture.origin ? "drag" : action.type.replace("_", " ");
  return [...(action.modifiers ?? []), times, button, type, action.direction].filter(Boolean).join(" ");
}

function rectangle([left, top, right, bottom]) {
  return { x: left, y: top, width: right - left, height: bottom - top };
}

function isOnFrame([x, y], size) {
  return x >= 0 && y >= 0 && x < size[0] && y < size[1];
}

function drawn(gesture, step, size, unit) {
  const action = step.actions[gesture.action];
  const target = step.targets[gesture.action];
  // An editor or a terminal fills much of the screen, and tinting it would only hide its text.
  const box = (target?.area ?? "control") === "control" && target?.element?.box;
  const hit = { fill: INK, "fill-opacity": 0.16, stroke: INK, "stroke-width": 1.5 * unit, rx: 3 * unit };
  const beside = (...extent) =>
    gesture.point.map((at, axis) => {
      const gap = [26, 14][axis] * unit;
      return at + gap + extent[axis] > size[axis] ? at - gap - extent[axis] : at + gap;
    });
  return svg(
    "g",
    { "data-gesture": action.type, "pointer-events": "none" },
    box && svg("rect", { ...rectangle(box), ...hit }),
    shapeOf(gesture, action, unit),
    label(numberOf(step, gesture.action) + nameOf(gesture, action), unit, beside),
  );
}

/** Unseen boxes that name a mark under the mouse. Small ones lie on top. */
function namesOf(marks) {
  const area = ({ box }) => (box[2] - box[0]) * (box[3] - box[1]);
  return marks
    .toSorted((a, b) => area(b) - area(a))
    .map(({ id, role, name, box }) => {
      const title = svg("title", {}, `${id}: ${role} ${name}`);
      return svg("rect", { ...rectangle(box), class: "mark", fill: "none", "pointer-events": "all" }, title);
    });
}

/** Resolves once the picture can be shown, so that stepping never flickers. */
export async function frameOf(source, step, marks) {
  const image = html("img", { src: source });
  try {
    await image.decode();
  } catch {
    return html("p.problem", {}, "This frame is missing or damaged.");
  }
  const size = [image.naturalWidth, image.naturalHeight];
  const unit = size[0] / 1280;
  const gestures = (step?.gestures ?? []).filter(({ point }) => isOnFrame(point, size));
  const frame = svg(
    "svg",
    { class: "frame", viewBox: `0 0 ${size.join(" ")}`, role: "img", "aria-label": "The screen" },
    svg("image", { href: source, width: size[0], height: size[1] }),
    namesOf(marks ?? []),
    gestures.map((gesture) => drawn(gesture, step, size, unit)),
    step && keyLabels(step, size, unit),
  );
  frame.style.setProperty("--shape", size[0] / size[1]);
  return frame;
}

export async function saveFrame(frame, name) {
  const copy = frame.cloneNode(true);
  const image = copy.querySelector("image");
  const png = await (await fetch(image.getAttribute("href"))).blob();
  const reader = new FileReader();
  await new Promise((resolve) => {
    reader.onload = resolve;
    reader.readAsDataURL(png);
  });
  image.setAttribute("href", reader.result);
  for (const mark of copy.querySelectorAll(".mark")) mark.remove();
  const file = new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" });
  const href = URL.createObjectURL(file);
  html("a", { href, download: `${name}.svg` }).click();
  URL.revokeObjectURL(href);
}
