/** The live picture. noVNC only draws: all input takes the page's own connection. */
import { socketAt } from "./dom.js";
import RFB from "./novnc/core/rfb.js";

const RETRY_MS = 500;

export class Picture {
  #area;
  #onShown;
  #client = null;
  #scene = null;
  #retry;

  constructor(area, onShown) {
    this.#area = area;
    this.#onShown = onShown;
  }

  /** Show this scene's IDE, or with null, none. */
  follow(scene) {
    if (scene === this.#scene) return;
    this.#scene = scene;
    this.reconnect();
  }

  reconnect() {
    clearTimeout(this.#retry);
    const old = this.#client;
    this.#client = null;
    old?.disconnect();
    this.#area.replaceChildren();
    this.#onShown(false);
    if (!this.#scene) return;
    const client = (this.#client = new RFB(this.#area, socketAt("picture")));
    Object.assign(client, { viewOnly: true, scaleViewport: true, qualityLevel: 9, background: "none" });
    client.addEventListener("connect", () => client === this.#client && this.#onShown(true));
    client.addEventListener("disconnect", () => {
      if (client !== this.#client) return;
      this.#client = null;
      this.#onShown(false);
      this.#retry = setTimeout(() => this.reconnect(), RETRY_MS);
    });
  }
}
