/**
 * Input on its way to the IDE. A modifier goes down only with the key or click that it modifies, so those
 * that serve the person's own desktop or layout are never recorded.
 */
export class Hands {
  #held = [];
  #buttons = new Set();
  #place = { x: 0, y: 0 };
  #send;

  constructor(send) {
    this.#send = (event) => send({ ...event, time: (performance.timeOrigin + performance.now()) / 1000 });
  }

  hold(modifiers) {
    this.keepOnly(modifiers);
    for (const key of modifiers) if (!this.#held.includes(key)) this.#send({ kind: "key_down", key });
    this.#held = modifiers;
  }

  keepOnly(modifiers) {
    for (const key of this.#held) if (!modifiers.includes(key)) this.#send({ kind: "key_up", key });
    this.#held = this.#held.filter((key) => modifiers.includes(key));
  }

  /** Up follows down at once, since macOS reports no release while Cmd is held. */
  tap({ modifiers, key }) {
    this.hold(modifiers);
    this.#send({ kind: "key_down", key });
    this.#send({ kind: "key_up", key });
  }

  chord(meaning) {
    this.tap(meaning);
    this.hold([]);
  }

  type(text) {
    for (const key of text) this.tap({ modifiers: [], key });
  }

  paste(text) {
    this.hold([]);
    this.#send({ kind: "paste", text });
  }

  move([x, y]) {
    this.#place = { x, y };
    this.#send({ kind: "move", x, y });
  }

  /** Make `wanted` the buttons that are down. */
  press(wanted) {
    const change = (kind, button) => this.#send({ kind, button, ...this.#place });
    for (const button of this.#buttons) if (!wanted.has(button)) change("button_up", button);
    for (const button of wanted) if (!this.#buttons.has(button)) change("button_down", button);
    this.#buttons = wanted;
  }

  turnWheel(direction) {
    this.#send({ kind: "wheel", direction, notches: 1, ...this.#place });
  }

  releaseAll() {
    this.#send({ kind: "release" });
    this.#held = [];
    this.#buttons = new Set();
  }
}
