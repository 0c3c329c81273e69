import * as vscode from "vscode";

interface GitApi {
  state: "uninitialized" | "initialized";
  onDidChangeState: vscode.Event<unknown>;
  repositories: { status(): Promise<void> }[];
  openRepository(root: vscode.Uri): Promise<unknown>;
}

async function withGit(use: (api: GitApi) => Promise<unknown>): Promise<null> {
  type Exports = { enabled: boolean; getAPI(version: 1): GitApi };
  try {
    const git = await vscode.extensions.getExtension<Exports>("vscode.git")?.activate();
    if (!git?.enabled) return null;
    const api = git.getAPI(1);
    if (api.state !== "initialized") await new Promise((resolve) => api.onDidChangeState(resolve));
    await use(api);
  } catch {
    // A broken repository is for git's own extension to report.
  }
  return null;
}

/** Bring git's marks on files up to date now. By itself it would do so 1 to 6 s after a change. */
export function refreshGit(): Promise<null> {
  return withGit((api) => Promise.all(api.repositories.map((repository) => repository.status())));
}

export function findRepositories(folders: string[]): Promise<null> {
  return withGit((api) => Promise.all(folders.map((folder) => api.openRepository(vscode.Uri.file(folder)))));
}
