/** Navigating and refactoring code. */
import type * as vscode from "vscode";
import type { Tools } from "../tools";

export function startLanguage(context: vscode.ExtensionContext) {
  void context;
  return {} satisfies Partial<Tools>;
}
