// The page of one episode, or of two side by side.

import { ask } from "./api.js";
import { catalog } from "./catalog.js";
import { button, fill, html, menu, notify, toggle } from "./dom.js";
import { Pane, switches } from "./pane.js";
import { adjust, go, linkTo, linkToEpisode, NO_EPISODE, place } from "./place.js";
import { player, score, words } from "./words.js";

function countBranches() {
  return catalog.rows.filter((row) => row.branch).length;
}

function toList() {
  go(linkTo(NO_EPISODE));
}

export class EpisodePage {
  #panes;
  #tools;
  #folder;
  #branches = countBranches();
  keys = {
    ArrowRight: () => this.#move((pane) => pane.moved(1)),
    ArrowLeft: () => this.#move((pane) => pane.moved(-1)),
    Home: () => this.#move((pane) => pane.moved(-Infinity)),
    End: () => this.#move((pane) => pane.moved(Infinity)),
    e: () => this.#move((pane) => pane.movedToNext("error")),
    d: () => this.#move((pane) => pane.movedToNext("edit")),
    b: switches.side,
    m: switches.marks,
    j: () => this.#open(this.#neighbour(1)),
    k: () => this.#open(this.#neighbour(-1)),
    c: () => this.#compareWithNext(),
    a: () => this.#reviewByKey("accepted"),
    r: () => this.#reviewByKey("rejected"),
    u: () => this.#reviewByKey("none"),
    Escape: () => (place().beside ? this.#compare(null) : toList()),
  };

  constructor(view, tools, folder, ids) {
    [this.#tools, this.#folder] = [tools, folder];
    const controls = (pane) => !folder.read_only && this.#reviewButtons(pane);
    this.#panes = ids.map((id, index) => new Pane(id, index ? "beside_step" : "step", controls));
    const elements = this.#panes.map((pane) => pane.element);
    fill(view, html(ids.length > 1 ? "div.panes.two" : "div.panes.one", {}, elements));
    // The list can take seconds in a large run, and must not hold up the episode.
    Promise.all(this.#panes.map((pane) => pane.ready)).then(() => {
      document.title = `${this.#panes[0].about?.row.task ?? "Episode"} · pixelide`;
      catalog.watch();
      if (elements[0].isConnected) this.#drawTools();
    });
    this.#drawTools();
  }

  show() {
    for (const pane of this.#panes) pane.show();
  }

  catalogChanged() {
    const branches = countBranches();
    if (branches !== this.#branches) for (const pane of this.#panes) pane.show({ again: true });
    this.#branches = branches;
    this.#drawTools();
  }

  close() {
    for (const pane of this.#panes) pane.close();
  }

  #move(change) {
    adjust(Object.assign({}, ...this.#panes.filter((pane) => pane.about).map(change)));
  }

  #neighbour(by) {
    const rows = catalog.chosen(place());
    const at = rows.findIndex((row) => row.id === this.#panes[0].id);
    return at < 0 ? undefined : rows[at + by];
  }

  #open(row) {
    if (row) go(linkToEpisode(row.id));
  }

  #others() {
    const { id, about } = this.#panes[0];
    return catalog.rows.filter((row) => row.task === about?.row.task && row.id !== id);
  }

  #compare(beside) {
    const step = this.#panes[0].about ? this.#panes[0].position : null;
    go(linkTo({ beside, beside_step: beside ? step : null }));
  }

  #compareWithNext() {
    const others = this.#others();
    const next = others[(others.findIndex((row) => row.id === place().beside) + 1) % others.length];
    if (next) this.#compare(next.id);
  }

  #drawTools() {
    if (this.#folder.is_trace) return void fill(this.#tools);
    if (document.activeElement.matches("#tools select")) return; // It may be open.
    const { beside = "" } = place();
    const hash = this.#panes[0].about?.row.task_hash;
    const describe = (row) =>
      [
        player(row) || row.id.split("/").at(-1),
        row.seed != null && `seed ${row.seed}`,
        row.score == null ? words(row.status) : `score ${score(row.score)}`,
        row.task_hash !== hash && "another version of the task",
      ].filter(Boolean);
    const others = this.#others().map((row) => [row.id, describe(row).join(" · ")]);
    const choices = [["", beside ? "No comparison" : "Compare with…"], ...others];
    const turn = (label, title, row) => button(label, title, () => this.#open(row), { disabled: !row });
    const turns = [
      turn("Previous episode", "(k)", this.#neighbour(-1)),
      turn("Next episode", "(j)", this.#neighbour(1)),
    ];
    fill(
      this.#tools,
      others.length > 0 && menu("Compare with", choices, beside, (id) => this.#compare(id)),
      html("span.group", {}, turns),
      button("List", "Back to the list (Esc)", toList),
    );
  }

  #reviewButtons(pane) {
    const { row, why_kept } = pane.about;
    const verdict = (name, label, title) => {
      const given = row.review === name;
      const review = () => this.#review(pane, given ? "none" : name);
      return toggle(given ? words(name) : label, title, given, review, { class: name });
    };
    const remove = () => this.#delete(pane);
    return html(
      "span.review",
      {},
      html("span.group", {}, verdict("accepted", "Accept", "(a)"), verdict("rejected", "Reject", "(r)")),
      row.person &&
        button("Delete", why_kept || "Delete it for good", remove, { disabled: Boolean(why_kept) }),
    );
  }

  #reviewByKey(verdict) {
    if (this.#panes.length > 1) notify("With two episodes open, review with their buttons.");
    else this.#review(this.#panes[0], verdict);
  }

  async #review(pane, verdict) {
    await ask("review", { episode: pane.id, verdict }, "PUT");
    await pane.refresh();
    catalog.update(pane.id, { review: pane.about.row.review });
  }

  async #delete(pane) {
    const { row } = pane.about;
    if (!confirm(`Delete the demonstration of ${row.task} by ${player(row)}? This cannot be undone.`)) return;
    const next = this.#panes.find((each) => each !== pane) ?? this.#neighbour(1) ?? this.#neighbour(-1);
    await ask("episode", { episode: pane.id }, "DELETE");
    catalog.remove(pane.id);
    if (this.#folder.is_trace) fill(pane.element, html("p.problem", {}, "The demonstration was deleted."));
    else location.replace(next ? linkToEpisode(next.id) : linkTo(NO_EPISODE));
  }
}
