import * as vscode from "vscode";

interface GitApi {
  state: "uninitialized" | "initialized";
  onDidChangeState: vscode.Event<unknown>;
  repositories: { status(): Promise<void> }[];
}

/** Bring git's marks on files up to date now. By itself it would do so 1 to 6 s after a change. */
export async function refreshGit(): Promise<void> {
  type Exports = { enabled: boolean; getAPI(version: 1): GitApi };
  try {
    const git = await vscode.extensions.getExtension<Exports>("vscode.git")?.activate();
    if (!git?.enabled) return;
    const api = git.getAPI(1);
    if (api.state !== "initialized") await new Promise((resolve) => api.onDidChangeState(resolve));
    await Promise.all(api.repositories.map((repository) => repository.status()));
  } catch {
    // A broken repository is for git's own extension to report.
  }
}
