/** The mouse over the picture, in the IDE's own pixels however the picture is scaled. */
import { IS_MAC, modifiersOf } from "./layout.js";

const BUTTONS = { 1: "left", 2: "right", 4: "middle" };
/** How far a trackpad must go for one notch, which is about what the IDE then scrolls. */
const NOTCH_PIXELS = 50;
const NEW_GESTURE_MS = 200;

export function followPointer(area, box, hands) {
  let last = {};
  let dragging = false;
  let rightClick = false;

  /** Returns false outside the picture, unless a drag has left it. */
  function moveTo(event) {
    const canvas = area.querySelector("canvas");
    if (!canvas?.width) return false;
    const { left, top, width, height } = canvas.getBoundingClientRect();
    const x = Math.floor(((event.clientX - left) * canvas.width) / width);
    const y = Math.floor(((event.clientY - top) * canvas.height) / height);
    const point = [Math.min(Math.max(x, 0), canvas.width - 1), Math.min(Math.max(y, 0), canvas.height - 1)];
    if (!dragging && (point[0] !== x || point[1] !== y)) return false;
    // A new canvas may be a new IDE, whose pointer is elsewhere.
    if (last.canvas !== canvas || String(point) !== String(last.point)) hands.move(point);
    last = { canvas, point };
    return true;
  }

  function follow(event) {
    if (!moveTo(event)) return;
    if (event.type === "pointerdown") {
      dragging = true;
      rightClick = IS_MAC && event.ctrlKey && event.buttons === 1;
      area.setPointerCapture(event.pointerId);
      // An input method shows its choices beside the box.
      box.style.left = `min(${event.offsetX}px, 100% - 16em)`;
      box.style.top = `min(${event.offsetY + 24}px, 100% - 3em)`;
      box.focus({ preventScroll: true });
    }
    if (!dragging) return;
    const buttons = rightClick && event.buttons ? 2 : event.buttons;
    hands.hold(rightClick ? [] : modifiersOf(event));
    hands.press(new Set(Object.keys(BUTTONS).flatMap((bit) => (buttons & bit ? [BUTTONS[bit]] : []))));
    dragging = buttons !== 0;
  }

  for (const name of ["pointerdown", "pointermove", "pointerup"]) area.addEventListener(name, follow);
  area.addEventListener("lostpointercapture", () => {
    dragging = false;
    hands.press(new Set());
  });
  // These would move the focus, open the browser's menu, or paste the person's selection on Linux.
  for (const name of ["mousedown", "mouseup", "auxclick", "contextmenu"]) {
    area.addEventListener(name, (event) => event.preventDefault());
  }

  let travelled = 0;
  let gesture = { direction: "", time: -Infinity };
  function turnWheel(event) {
    event.preventDefault();
    // A pinch on a trackpad comes as Ctrl and the wheel.
    if (event.ctrlKey || !moveTo(event)) return;
    const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    const delta = sideways ? event.deltaX : event.deltaY;
    if (!delta) return;
    const direction = (sideways ? ["left", "right"] : ["up", "down"])[Number(delta > 0)];
    const isNew = direction !== gesture.direction || event.timeStamp - gesture.time > NEW_GESTURE_MS;
    gesture = { direction, time: event.timeStamp };
    travelled += isNew || event.deltaMode ? NOTCH_PIXELS : Math.abs(delta);
    if (travelled < NOTCH_PIXELS) return;
    travelled = 0;
    hands.hold(modifiersOf(event).filter((name) => !(sideways && name === "shift")));
    hands.turnWheel(direction);
  }
  area.addEventListener("wheel", turnWheel, { passive: false });
}
