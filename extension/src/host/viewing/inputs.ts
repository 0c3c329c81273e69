/** Watches the files that a preview was made from. VS Code's watcher reports too late for a step to wait. */
import { type FSWatcher, watch } from "node:fs";
import { dirname, join } from "node:path";
import type * as vscode from "vscode";

export class Inputs implements vscode.Disposable {
  /** The files, and the folders above them, which may appear or be replaced. */
  private readonly paths = new Set<string>();
  private readonly watchers = new Map<string, FSWatcher>();

  constructor(private readonly onChange: () => void) {}

  add(path: string): void {
    const folder = dirname(path);
    if (folder === path) return;
    this.paths.add(path);
    this.add(folder);
    if (this.watchers.has(folder)) return;
    try {
      // The folder, since a save may put a new file in the old one's place.
      const watcher = watch(folder, (_, name) => this.changed(join(folder, name ?? "")));
      this.watchers.set(
        folder,
        watcher.on("error", () => this.unwatch(folder)),
      );
    } catch {
      // It is not there yet, and the folder above will tell when it is.
    }
  }

  private changed(path: string): void {
    if (!this.paths.has(path)) return;
    for (const folder of this.watchers.keys()) if (`${folder}/`.startsWith(`${path}/`)) this.unwatch(folder);
    for (const known of [...this.paths]) if (known.startsWith(`${path}/`)) this.add(known);
    this.onChange();
  }

  private unwatch(folder: string): void {
    this.watchers.get(folder)?.close();
    this.watchers.delete(folder);
  }

  dispose(): void {
    [...this.watchers.keys()].forEach((folder) => this.unwatch(folder));
    this.paths.clear();
  }
}
