/** Finding VS Code's Markdown preview on the screen. */
import { shortened } from "../dispatch";
import type { FindMarkdownPane, MarkdownPane } from "../protocol";

const MAX_IMAGES = 100;

function previewedPath(page: Document): string | undefined {
  const settings = page.getElementById("vscode-markdown-preview-data")?.dataset.settings;
  const source = settings && (JSON.parse(settings) as { source?: string }).source;
  return source && decodeURIComponent(new URL(source).pathname);
}

export function markdownPane({ path }: FindMarkdownPane): MarkdownPane | null {
  for (const webview of document.querySelectorAll<HTMLIFrameElement>("iframe.webview")) {
    const page = webview.contentDocument?.querySelector<HTMLIFrameElement>("#active-frame")?.contentDocument;
    if (!page || !webview.checkVisibility({ visibilityProperty: true })) continue;
    if (previewedPath(page) !== path) continue;
    const { left, top, right, bottom, height } = webview.getBoundingClientRect();
    const text = page.querySelector(".markdown-body")?.getBoundingClientRect();
    return {
      box: [left, top, right, bottom].map((side) =>
        Math.round(side * devicePixelRatio),
      ) as MarkdownPane["box"],
      whole: !text || (text.top >= 0 && text.bottom <= height),
      broken_images: [...page.images]
        .filter((image) => image.complete && !image.naturalWidth)
        .slice(0, MAX_IMAGES)
        .map((image) => shortened(image.dataset.src ?? image.src, 200)),
    };
  }
  return null;
}
