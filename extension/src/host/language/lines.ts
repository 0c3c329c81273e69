/** Places in a file, as an agent names them and as the editor shows them. */
import * as vscode from "vscode";
import { pathOf } from "../documents";

const LONGEST_LINE = 200;

export function lineAt(document: vscode.TextDocument, line: number): vscode.TextLine {
  if (line > document.lineCount) {
    throw new Error(`${pathOf(document.uri)} has ${document.lineCount} lines, so there is no line ${line}.`);
  }
  return document.lineAt(line - 1);
}

/** From 1, in code points. */
export function columnOf(lineText: string, { character }: vscode.Position): number {
  return Array.from(lineText.slice(0, character)).length + 1;
}

export function excerpt(text: string): string {
  const line = text.trim();
  return line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…` : line;
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}

export function show(
  document: vscode.TextDocument,
  where?: vscode.Position | vscode.Range,
): Thenable<vscode.TextEditor> {
  const selection = where instanceof vscode.Position ? new vscode.Range(where, where) : where;
  return vscode.window.showTextDocument(document, { selection, preview: false });
}
