// Not the global one, which is followed.
import { setTimeout } from "node:timers";
import * as vscode from "vscode";
import type { AwaitHost, HostRest } from "../protocol";
import { followForkedServers } from "./forked";
import { refreshGit } from "./git";
import { followShortTimers } from "./timers";

/** How long the file watcher may take to report what a terminal command changed. */
const WATCHER_MS = 250;

let current: HostWork | undefined;
const servers = new Set<string>();

/** Keep the step from ending until `promise` has, for work whose result will show on screen. */
export function during<Result>(label: string, promise: Promise<Result>): Promise<Result> {
  return current?.follow(label, promise) ?? promise;
}

/** The same for a language server's work, which is given longer. */
export function whileServing<Result>(label: string, promise: Promise<Result>): Promise<Result> {
  servers.add(label);
  return during(label, promise);
}

export function watchWork(): HostWork {
  return (current = new HostWork());
}

/** Work that only the extension host can see: shells, commands that just began, git and extensions' timers. */
class HostWork implements vscode.Disposable {
  private readonly pending = new Map<unknown, string>();
  private readonly subscriptions: vscode.Disposable[];
  private wake?: () => void;
  private filesChanged = true;

  constructor() {
    const { window, workspace } = vscode;
    const changed = () => this.noteFilesChanged();
    this.subscriptions = [
      window.onDidOpenTerminal((terminal) => {
        const { creationOptions: options, shellIntegration } = terminal;
        if (!("pty" in options) && !shellIntegration) this.pending.set(terminal, "a shell to start");
      }),
      window.onDidChangeTerminalShellIntegration(({ terminal }) => {
        if (this.pending.get(terminal) === "a shell to start") this.end(terminal);
      }),
      window.onDidCloseTerminal((terminal) => this.end(terminal)),
      window.onDidStartTerminalShellExecution(({ terminal }) =>
        this.pending.set(terminal, "a terminal command"),
      ),
      window.onDidEndTerminalShellExecution(({ terminal, execution }) => {
        changed();
        this.pending.set(execution, "the file watcher");
        this.end(terminal);
        setTimeout(() => this.end(execution), WATCHER_MS);
      }),
      workspace.onDidSaveTextDocument(changed),
      workspace.onDidCreateFiles(changed),
      workspace.onDidDeleteFiles(changed),
      workspace.onDidRenameFiles(changed),
      followForkedServers((answer) => void whileServing("a built-in language server", answer)),
      followShortTimers(
        (timer) => this.pending.set(timer, "an extension's timer"),
        (timer) => this.end(timer),
      ),
    ];
  }

  /** Resolves with what is unfinished at the deadline. That is then forgotten: a server may run for ever. */
  async finished({ seconds, grace }: AwaitHost): Promise<HostRest> {
    let deadline = performance.now() + seconds * 1000;
    let used_grace = false;
    while (this.pending.size || this.filesChanged) {
      if (performance.now() >= deadline) {
        if (used_grace || ![...this.pending.values()].some((label) => servers.has(label))) break;
        used_grace = true;
        deadline = performance.now() + grace * 1000;
      }
      if (!this.pending.size) {
        this.filesChanged = false;
        void this.follow("git", refreshGit());
      }
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => {
        this.wake = resolve;
        timer = setTimeout(resolve, deadline - performance.now());
      });
      clearTimeout(timer);
    }
    const busy = [...new Set(this.pending.values())];
    this.pending.clear();
    return { busy, used_grace };
  }

  noteFilesChanged(): null {
    this.filesChanged = true;
    return null;
  }

  follow<Result>(label: string, promise: Promise<Result>): Promise<Result> {
    const end = () => this.end(promise);
    this.pending.set(promise, label);
    promise.then(end, end);
    return promise;
  }

  private end(key: unknown): void {
    if (this.pending.delete(key) && !this.pending.size) this.wake?.();
  }

  dispose(): void {
    this.subscriptions.forEach((subscription) => void subscription.dispose());
  }
}
