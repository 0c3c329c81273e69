/** Refactorings. The actions and the menu's commands share `extractRange` and `moveFrom`. */
import * as vscode from "vscode";
import type { WorkspaceEdit } from "vscode-languageclient/node";
import type { ToolActions } from "../../protocol";
import { pathOf, uriOf } from "../documents";
import { applyEdit, savingChanges } from "./edits";
import { lineAt, show } from "./lines";
import { openInProject, openMentions, openServed, provided } from "./providers";
import { filesMentioning } from "./ripgrep";
import { serverOf } from "./servers";
import { locate, partsOf } from "./symbols";
import { extraction, isTypeScript } from "./typescript";

export type Kind = ToolActions["extract"]["kind"];

const MAX_LEFTOVERS = 10;

export async function rename(action: ToolActions["rename"]): Promise<string> {
  const { path, symbol, new_name } = action;
  const name = partsOf(symbol).at(-1)!;
  if (name === new_name) throw new Error(`${symbol} already has that name. Give another.`);
  const document = await openInProject(path);
  const at = await locate(document, action);
  const warnings = await openMentions(document, name);
  await show(document, at);
  const changes = await savingChanges(() => renameAt(document, at, new_name), "rename");
  return [`Renamed ${symbol} to ${new_name}. ${changes}`, ...warnings, ...(await leftovers(name))].join("\n");
}

/** No server finds every use, so the agent is told where the old name remains. */
async function leftovers(name: string): Promise<string[]> {
  const paths = await filesMentioning(name);
  if (!paths.length) return [];
  const more = paths.length > MAX_LEFTOVERS ? ` and ${paths.length - MAX_LEFTOVERS} more` : "";
  return [`The word ${name} remains in ${paths.slice(0, MAX_LEFTOVERS).join(", ")}${more}.`];
}

async function renameAt({ uri }: vscode.TextDocument, at: vscode.Position, name: string): Promise<void> {
  let edit;
  try {
    // As F2 does. This is where a server refuses a keyword or a library's name.
    await vscode.commands.executeCommand("vscode.prepareRename", uri, at);
    const command = "vscode.executeDocumentRenameProvider";
    edit = await vscode.commands.executeCommand<vscode.WorkspaceEdit | undefined>(command, uri, at, name);
  } catch (error) {
    throw new Error(`The language server refused to rename that: ${(error as Error).message}`);
  }
  if (!edit?.size)
    throw new Error("The language server found nothing to rename there. Give the symbol's line.");
  await applyEdit(edit);
}

export async function extract(action: ToolActions["extract"]): Promise<string> {
  const document = await openInProject(action.path);
  return extractRange(document, rangeOf(document, action), action.kind, action.name);
}

function rangeOf(
  document: vscode.TextDocument,
  { line, end_line, expression }: ToolActions["extract"],
): vscode.Range {
  const lines = lineAt(document, line).range.union(lineAt(document, end_line ?? line).range);
  const text = document.getText(lines);
  const wanted =
    expression.replace(/\r?\n/g, document.eol === vscode.EndOfLine.CRLF ? "\r\n" : "\n") || text.trim();
  if (!wanted) throw new Error("Those lines are blank. Give lines that hold code.");
  const count = text.split(wanted).length - 1;
  if (count !== 1) {
    throw new Error(
      `The expression is in those lines ${count} times and must be there once. They hold:\n${text}`,
    );
  }
  const start = document.offsetAt(lines.start) + text.indexOf(wanted);
  return new vscode.Range(document.positionAt(start), document.positionAt(start + wanted.length));
}

export async function extractRange(
  document: vscode.TextDocument,
  range: vscode.Range,
  kind: Kind,
  name: string,
): Promise<string> {
  await show(document, range);
  const changes = await savingChanges(async () => {
    if (isTypeScript(document)) {
      const { edit, nameAt } = await extraction(document, range, kind);
      await applyEdit(edit);
      await renameAt(document, nameAt, name);
    } else if (document.languageId === "python") {
      const plain = { start: plainly(range.start), end: plainly(range.end) };
      await refactorPython(document, "pixelide/extract", { range: plain, kind, name });
    } else {
      throw new Error(
        `Extracting works in Python, TypeScript and JavaScript. Edit ${document.languageId} directly.`,
      );
    }
  }, "extract");
  return `Extracted ${kind} ${name}. ${changes}`;
}

export async function moveToFile(action: ToolActions["move_to_file"]): Promise<string> {
  const document = await openInProject(action.path);
  if (document.languageId !== "python") {
    throw new Error(`move_to_file works only in Python. Edit ${document.languageId} directly.`);
  }
  const changes = await moveFrom(document, await locate(document, action), action.destination);
  return `Moved ${action.symbol} to ${pathOf(uriOf(action.destination))}. ${changes}`;
}

export async function moveFrom(
  document: vscode.TextDocument,
  at: vscode.Position,
  path: string,
): Promise<string> {
  const destination = uriOf(path);
  const changes = await savingChanges(
    () =>
      refactorPython(document, "pixelide/move", { position: plainly(at), destination: String(destination) }),
    "move_to_file",
  );
  await show(await vscode.workspace.openTextDocument(destination));
  return changes;
}

function plainly({ line, character }: vscode.Position) {
  return { line, character };
}

async function refactorPython(document: vscode.TextDocument, method: string, params: object): Promise<void> {
  const client = await serverOf(document)?.ready();
  if (!client) throw new Error("This is not a file yet. Save it first.");
  const edit = await client.sendRequest<WorkspaceEdit>(method, { uri: String(document.uri), ...params });
  await applyEdit(await client.protocol2CodeConverter.asWorkspaceEdit(edit));
}

export async function format({ path }: ToolActions["format"]): Promise<string> {
  const document = await openServed(path);
  const { tabSize, insertSpaces } = (await show(document)).options;
  const edits = await provided("formatting", document, { tabSize, insertSpaces });
  if (!edits.length) return `The formatter left ${path} as it was.`;
  const edit = new vscode.WorkspaceEdit();
  edit.set(document.uri, edits);
  return `Formatted. ${await savingChanges(() => applyEdit(edit), "format")}`;
}
