/** The preview of an HTML page: a frame on the preview server. */
import { setTimeout as sleep } from "node:timers/promises";
import { during } from "../work";
import { escaped, type Pane } from "./pane";
import { onRequest } from "./server";

const LOAD_LIMIT_MS = 10_000;

/** The probe in the page does the reloading, and keeps steps waiting once the page has begun to load. */
const frameOn = (url: string) => `
<style>
  html, body, iframe { display: block; width: 100%; height: 100%; margin: 0; padding: 0; border: 0 }
  iframe { background: white; color-scheme: light }
</style>
<iframe title="Preview" sandbox="allow-scripts allow-same-origin allow-forms"></iframe>
<script>
  const host = acquireVsCodeApi();
  const frame = document.querySelector("iframe");
  addEventListener("message", ({ data }) => {
    if (data === "reload") frame.contentWindow.postMessage({ __pixelide: "reload" }, "*");
  });
  // Not before: VS Code shows this document only once it has loaded, which would wait for the page.
  addEventListener("load", () => setTimeout(() => {
    frame.onload = () => host.postMessage("loaded");
    frame.src = "${escaped(url)}";
  }));
</script>`;

export function showPage(pane: Pane, url: string): void {
  const { webview } = pane.panel;
  let onLoad = Promise.withResolvers<void>();
  const loaded = () => {
    onLoad.resolve();
    onLoad = Promise.withResolvers();
  };
  const nextLoad = () => Promise.race([onLoad.promise, sleep(LOAD_LIMIT_MS, undefined, { ref: false })]);
  pane.subscriptions.push(
    onRequest((path) => pane.inputs.add(path)),
    webview.onDidReceiveMessage(loaded),
    { dispose: loaded },
  );
  pane.html = frameOn(url);
  let loading = during("the preview to load", nextLoad());
  // In turn, so that one load is never taken for the next.
  pane.refresh = () =>
    (loading = loading.then(() => {
      if (pane.closed) return;
      void webview.postMessage("reload");
      return nextLoad();
    }));
}
