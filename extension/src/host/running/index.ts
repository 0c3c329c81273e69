/** Debugging, profiling and SQL. */
import type * as vscode from "vscode";
import type { Tools } from "../tools";

export function startRunning(context: vscode.ExtensionContext) {
  void context;
  return {} satisfies Partial<Tools>;
}
