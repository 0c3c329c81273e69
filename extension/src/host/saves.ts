/** Most saves are of a file that git already shows as changed, and a step need not wait for its status. */
import { basename } from "node:path";
import * as vscode from "vscode";

interface Change {
  uri: vscode.Uri;
  status: number;
}

interface Git {
  enabled: boolean;
  getAPI(version: 1): {
    getRepository(uri: vscode.Uri): { state: { workingTreeChanges: Change[] } } | null;
  };
}

const MODIFIED = 5;
const UNTRACKED = 7;

/** Should this be wrong, git's extension still reads the status by itself a second later. */
export function mayChangeGitStatus(saved: vscode.TextDocument): boolean {
  const extension = vscode.extensions.getExtension<Git>("vscode.git");
  const { uri } = saved;
  if (!extension?.isActive || !extension.exports.enabled || basename(uri.path).startsWith(".git"))
    return true;
  const changes = extension.exports.getAPI(1).getRepository(uri)?.state.workingTreeChanges;
  const status = changes?.find((change) => change.uri.path === uri.path)?.status;
  if (status !== MODIFIED) return status !== UNTRACKED;
  // The index's version, which the editor's gutter compares with.
  const query = JSON.stringify({ path: uri.fsPath, ref: "" });
  const staged = vscode.workspace.textDocuments.find(
    (each) => each.uri.scheme === "git" && each.uri.query === query,
  );
  return !staged || lines(staged) === lines(saved);
}

function lines(document: vscode.TextDocument): string {
  return document.getText().replaceAll("\r\n", "\n");
}
