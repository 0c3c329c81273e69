/** The line to the server. Messages are numbered and kept until it has them, so a drop loses and doubles none. */
import { socketAt } from "./dom.js";

const REPLACED = 4000;
const RETRY_MS = 500;
/** The server speaks twice a second. */
const SILENCE_MS = 8000;

export class Connection {
  #page = crypto.getRandomValues(new Uint32Array(2)).join("-");
  #sent = 0;
  #unconfirmed = [];
  #socket;
  #online = false;
  #silence;
  #on;

  /** `on` has `news(message)`, `online(isOnline)` and `over(why)`. */
  constructor(on) {
    this.#on = on;
    this.#open();
  }

  send(scene, request) {
    const message = { number: ++this.#sent, scene, request };
    this.#unconfirmed.push(message);
    if (this.#online) this.#socket.send(JSON.stringify(message));
  }

  #open() {
    this.#socket = new WebSocket(socketAt(`control?page=${this.#page}&again=${Number(!!this.#socket)}`));
    this.#socket.onmessage = ({ data }) => this.#hear(JSON.parse(data));
    this.#socket.onclose = ({ code }) => this.#lost(code);
    this.#expectNews();
  }

  #expectNews() {
    clearTimeout(this.#silence);
    this.#silence = setTimeout(() => this.#lost(), SILENCE_MS);
  }

  #hear(news) {
    this.#expectNews();
    this.#unconfirmed = this.#unconfirmed.filter(({ number }) => number > news.received);
    if (!this.#online) {
      for (const message of this.#unconfirmed) this.#socket.send(JSON.stringify(message));
      this.#on.online((this.#online = true));
    }
    this.#on.news(news);
  }

  async #lost(code) {
    clearTimeout(this.#silence);
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.#online = false;
    if (code === REPLACED) return this.#on.over("replaced");
    this.#on.online(false);
    // A refused websocket does not say why.
    const reply = await fetch("./", { method: "HEAD", signal: AbortSignal.timeout(SILENCE_MS) }).catch(
      () => null,
    );
    if (reply?.status === 403) return this.#on.over("revoked");
    setTimeout(() => this.#open(), RETRY_MS);
  }
}
