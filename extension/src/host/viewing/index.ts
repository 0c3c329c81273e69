/** Previews and other ways to see. */
import type * as vscode from "vscode";
import type { Tools } from "../tools";

export function startViewing(context: vscode.ExtensionContext) {
  void context;
  return {} satisfies Partial<Tools>;
}
