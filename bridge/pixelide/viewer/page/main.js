// Shows the page that the address names, and gives it the keyboard.

import { ask } from "./api.js";
import { catalog } from "./catalog.js";
import { notify } from "./dom.js";
import { EpisodePage } from "./episode.js";
import { ListPage } from "./list.js";
import { place } from "./place.js";

addEventListener("unhandledrejection", ({ reason }) => notify(reason.message));

const [view, tools, help] = ["view", "tools", "keys"].map((id) => document.getElementById(id));
const folder = await ask("folder");
let page = null;
let opened = null;

function show() {
  const { episode = folder.is_trace ? "." : null, beside } = place();
  const ids = episode ? [episode, beside].filter(Boolean) : [];
  if (JSON.stringify(ids) !== opened) {
    page?.close();
    opened = JSON.stringify(ids);
    page = episode ? new EpisodePage(view, tools, folder, ids) : new ListPage(view, tools);
    notify("");
  }
  page.show();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, select")) {
    if (event.key === "Escape" || (event.key === "Enter" && event.target.matches("input")))
      event.target.blur();
    return;
  }
  if (event.key === "?") help.togglePopover();
  if (help.matches(":popover-open") || !Object.hasOwn(page.keys, event.key)) return;
  event.preventDefault();
  page.keys[event.key]();
}

document.getElementById("folder").textContent = folder.name;
catalog.onchange = () => page.catalogChanged();
addEventListener("hashchange", show);
addEventListener("keydown", onKey);
show();
