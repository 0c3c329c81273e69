/** Navigating and refactoring code. */
import type * as vscode from "vscode";
import type { Tools } from "../tools";
import { watchDisk } from "./disk";
import { offerRefactorings } from "./menu";
import { definition, hover, open, outline, references } from "./navigate";
import { diagnostics, quickFix } from "./problems";
import { extract, format, moveToFile, rename } from "./refactor";
import { search } from "./search";
import { startServersOnDemand } from "./servers";
import { tree } from "./tree";
import { followChecks } from "./typescript";

export function startLanguage(context: vscode.ExtensionContext) {
  context.subscriptions.push(
    ...startServersOnDemand(),
    ...followChecks(),
    ...watchDisk(),
    ...offerRefactorings(),
  );
  return {
    tree,
    open,
    outline,
    search,
    definition,
    references,
    hover,
    diagnostics,
    rename,
    extract,
    move_to_file: moveToFile,
    format,
    quick_fix: quickFix,
  } satisfies Partial<Tools>;
}
