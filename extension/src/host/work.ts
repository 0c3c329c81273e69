import * as vscode from "vscode";

/** How long the file watcher may take to report what a terminal command changed. */
const WATCHER_MS = 250;

/** Work that only the extension host can see: shells that are starting, and commands that just began. */
export class HostWork implements vscode.Disposable {
  private readonly pending = new Map<unknown, string>();
  private readonly subscriptions: vscode.Disposable[];
  private wake?: () => void;

  constructor() {
    const { window } = vscode;
    this.subscriptions = [
      window.onDidOpenTerminal((terminal) => {
        const { creationOptions: options, shellIntegration } = terminal;
        if (!("pty" in options) && !shellIntegration) this.pending.set(terminal, "a shell to start");
      }),
      window.onDidChangeTerminalShellIntegration(({ terminal }) => this.end(terminal)),
      window.onDidCloseTerminal((terminal) => this.end(terminal)),
      window.onDidStartTerminalShellExecution(({ execution }) =>
        this.pending.set(execution, "a terminal command"),
      ),
      window.onDidEndTerminalShellExecution(({ execution }) => {
        this.pending.set(execution, "the file watcher");
        setTimeout(() => this.end(execution), WATCHER_MS);
      }),
    ];
  }

  /** Resolves with what is unfinished after `seconds`. That is then forgotten: a server may run for ever. */
  async finished(seconds: number): Promise<string[]> {
    if (this.pending.size) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => {
        this.wake = resolve;
        timer = setTimeout(resolve, seconds * 1000);
      });
      clearTimeout(timer);
    }
    const unfinished = [...new Set(this.pending.values())];
    this.pending.clear();
    return unfinished;
  }

  private end(key: unknown): void {
    this.pending.delete(key);
    if (!this.pending.size) this.wake?.();
  }

  dispose(): void {
    this.subscriptions.forEach((subscription) => void subscription.dispose());
  }
}
