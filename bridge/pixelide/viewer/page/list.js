// The table of episodes, with its filters.

import { catalog, compare, FACETS } from "./catalog.js";
import { button, fill, html, menu } from "./dom.js";
import { adjust, go, linkToEpisode, place } from "./place.js";
import { chip, count, dollars, duration, moment, reviewChip, scoreChip, statusChip, words } from "./words.js";

const ROWS_AT_ONCE = 100;
// The values of these are ours. The others' are names, which are shown as they are.
const WORDED = ["outcome", "status", "review"];
const COLUMNS = {
  task: (row) => [html("a", { href: linkToEpisode(row.id) }, row.task), row.branch && chip("Branch")],
  run: null,
  condition: null,
  agent: null,
  person: null,
  attempt: null,
  mode: null,
  seed: null,
  score: (row) => scoreChip(row.score),
  status: statusChip,
  review: reviewChip,
  steps: null,
  errors: (row) => row.errors || null,
  seconds: (row) => duration(row.seconds),
  cost: (row) => dollars(row.cost),
  started: (row) => moment(row.started),
};
const NUMBERS = ["attempt", "seed", "steps", "errors", "seconds", "cost"];

function valuesOf(read) {
  return [...new Set(catalog.rows.map(read))].filter((value) => value != null);
}

function isWorthAColumn(name) {
  const values = valuesOf((row) => row[name]);
  return ["task", "score"].includes(name) || values.length > (["run", "seed"].includes(name) ? 1 : 0);
}

function facetMenu(name, chosen) {
  const values = new Set([...valuesOf(FACETS[name]), ...(chosen ? [chosen] : [])]);
  if (values.size < 2 && (!chosen || name === "run")) return null;
  const choices = [...values].sort(compare).map((each) => [each, WORDED.includes(name) ? words(each) : each]);
  const choose = (value) => adjust({ [name]: value });
  return menu(words(name), [["", `Any ${name}`], ...choices], chosen ?? "", choose);
}

function heading(name, sort = "task") {
  const order = sort === name ? "ascending" : sort === `-${name}` ? "descending" : null;
  const reorder = () => adjust({ sort: sort === name ? `-${name}` : name });
  const label = name === "seconds" ? "Time" : words(name);
  const tag = NUMBERS.includes(name) ? "th.number" : "th";
  return html(tag, { "aria-sort": order }, button(label, "Sort", reorder));
}

function tableRow(row, columns) {
  const cell = (name) => (COLUMNS[name] ? COLUMNS[name](row) : row[name]);
  const onclick = (event) => event.target.closest("a") || go(linkToEpisode(row.id));
  const cells = columns.map((name) =>
    html(NUMBERS.includes(name) ? "td.number" : `td.${name}`, {}, cell(name)),
  );
  return html("tr", { onclick }, cells);
}

export class ListPage {
  #search = html("input", {
    type: "search",
    placeholder: "Search tasks, conditions, people",
    "aria-label": "Search",
    oninput: () => adjust({ search: this.#search.value }),
  });
  #facets = html("span.facets");
  #count = html("span.count");
  #table = html("table");
  #end = html("p.end");
  #limit = ROWS_AT_ONCE;
  #unlisted = 0;
  #tools;
  #scrolling = new IntersectionObserver((entries) => entries.at(-1).isIntersecting && this.#more());
  keys = {
    "/": () => this.#search.focus(),
    j: () => this.#moveFocus(1),
    k: () => this.#moveFocus(-1),
  };

  constructor(view, tools) {
    this.#tools = tools;
    const filters = html("div.filters", {}, this.#search, this.#facets, this.#count);
    fill(view, html("div.list", {}, filters, html("div.rows", {}, this.#table, this.#end)));
    document.title = "Episodes · pixelide";
    catalog.watch();
  }

  show() {
    if (document.activeElement !== this.#search) this.#search.value = place().search ?? "";
    this.#limit = ROWS_AT_ONCE;
    this.#draw();
  }

  catalogChanged() {
    this.#draw();
  }

  close() {
    this.#scrolling.disconnect();
  }

  #more() {
    if (!this.#unlisted) return;
    this.#limit += ROWS_AT_ONCE;
    this.#draw();
  }

  #links() {
    return [...this.#table.querySelectorAll("a")];
  }

  #moveFocus(by) {
    const links = this.#links();
    links[Math.max(0, links.indexOf(document.activeElement) + by)]?.focus();
  }

  #draw() {
    const now = place();
    const rows = catalog.chosen(now);
    const columns = Object.keys(COLUMNS).filter(isWorthAColumn);
    const focused = this.#links().indexOf(document.activeElement);
    const headings = columns.map((name) => heading(name, now.sort));
    const body = rows.slice(0, this.#limit).map((row) => tableRow(row, columns));
    fill(this.#table, html("thead", {}, html("tr", {}, headings)), html("tbody", {}, body));
    this.#links()[focused]?.focus({ preventScroll: true });
    this.#unlisted = rows.length - body.length;
    this.#scrolling.disconnect(); // Observing anew also tells if the end is still in view.
    this.#scrolling.observe(this.#end);

    // A menu that is open would close.
    if (!this.#facets.contains(document.activeElement)) {
      const menus = Object.keys(FACETS).map((name) => facetMenu(name, now[name]));
      fill(this.#facets, menus);
    }
    const all = count(catalog.rows.length, "episode");
    const part = rows.length < catalog.rows.length ? `${rows.length.toLocaleString("en")} of ` : "";
    const clear = part && html("a", { href: "#" }, "Show all");
    fill(this.#count, part, all, catalog.whole ? "" : ", still reading", clear);
    const empty = catalog.rows.length ? "No episode fits these filters." : "No episode has begun yet.";
    fill(this.#end, catalog.whole && !rows.length && empty);

    const runs = valuesOf(FACETS.run);
    const run = now.run ?? (runs.length === 1 ? runs[0] : null);
    fill(this.#tools, run && html("a.button", { href: `report?${new URLSearchParams({ run })}` }, "Report"));
  }
}
