import * as vscode from "vscode";
import { shortened } from "../dispatch";
import type { IdeEvent } from "../protocol";
import { isUsers, pathOf } from "./documents";

export function watchEvents(report: (event: IdeEvent) => void): vscode.Disposable[] {
  const { workspace, window, debug } = vscode;
  const emit = (name: string, subject: string) => report({ name, subject: shortened(subject) });
  const about = (name: string) => (document?: vscode.TextDocument) => {
    if (document && isUsers(document)) emit(name, pathOf(document.uri));
  };
  return [
    workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (contentChanges.length) about("edit")(document);
    }),
    workspace.onDidSaveTextDocument(about("save")),
    workspace.onDidCreateFiles(({ files }) => files.forEach((uri) => emit("create", pathOf(uri)))),
    workspace.onDidDeleteFiles(({ files }) => files.forEach((uri) => emit("delete", pathOf(uri)))),
    workspace.onDidRenameFiles(({ files }) => files.forEach(({ newUri }) => emit("rename", pathOf(newUri)))),
    window.onDidChangeActiveTextEditor((editor) => about("focus")(editor?.document)),
    window.onDidOpenTerminal(({ name }) => emit("terminal_open", name)),
    window.onDidCloseTerminal(({ name }) => emit("terminal_close", name)),
    window.onDidStartTerminalShellExecution(({ execution }) =>
      emit("terminal_start", execution.commandLine.value),
    ),
    window.onDidEndTerminalShellExecution(({ execution }) =>
      emit("terminal_end", execution.commandLine.value),
    ),
    debug.onDidStartDebugSession(({ name }) => emit("debug_start", name)),
    debug.onDidTerminateDebugSession(({ name }) => emit("debug_end", name)),
  ];
}
