/** Python's extract and move for mouse and keyboard. They ask for a name, which LSP has no way to do. */
import * as vscode from "vscode";
import { during } from "../work";
import { extractRange, moveFrom, type Kind } from "./refactor";

const { window, commands, CodeActionKind } = vscode;

const OFFERS = [
  {
    title: "Extract Function...",
    command: "pixelide.extract.function",
    kind: CodeActionKind.RefactorExtract.append("function"),
  },
  {
    title: "Extract Variable...",
    command: "pixelide.extract.variable",
    kind: CodeActionKind.RefactorExtract.append("variable"),
  },
  {
    title: "Move to File...",
    command: "pixelide.move_to_file",
    kind: CodeActionKind.RefactorMove.append("file"),
  },
];

export function offerRefactorings(): vscode.Disposable[] {
  return [
    register("pixelide.extract.function", (editor) => askToExtract(editor, "function")),
    register("pixelide.extract.variable", (editor) => askToExtract(editor, "variable")),
    register("pixelide.move_to_file", askToMove),
    vscode.languages.registerCodeActionsProvider(
      { language: "python", scheme: "file" },
      { provideCodeActions },
      { providedCodeActionKinds: OFFERS.map(({ kind }) => kind) },
    ),
  ];
}

function provideCodeActions(
  _: unknown,
  range: vscode.Range,
  context: vscode.CodeActionContext,
): vscode.CodeAction[] {
  // Only when asked: otherwise every line would have a light bulb.
  if (context.triggerKind !== vscode.CodeActionTriggerKind.Invoke) return [];
  return OFFERS.filter(({ kind }) => !range.isEmpty || CodeActionKind.RefactorMove.contains(kind))
    .filter(({ kind }) => context.only?.contains(kind) ?? true)
    .map(({ title, command, kind }) => ({ title, kind, command: { title, command } }));
}

function register(id: string, run: (editor: vscode.TextEditor) => Promise<void>): vscode.Disposable {
  return commands.registerCommand(id, () => {
    const editor = window.activeTextEditor;
    // Not awaited: the Refactor menu would show a spinner, and so never rest, until the person has answered.
    if (editor) run(editor).catch((error: Error) => void window.showErrorMessage(error.message));
  });
}

async function askToExtract({ document, selection }: vscode.TextEditor, kind: Kind): Promise<void> {
  const text = document.getText(selection);
  if (!text.trim()) throw new Error("Select the code to extract first.");
  const start = document.offsetAt(selection.start) + text.length - text.trimStart().length;
  const range = new vscode.Range(document.positionAt(start), document.positionAt(start + text.trim().length));
  const name = await window.showInputBox({ prompt: `Name of the new ${kind}` });
  if (name) await during("a refactoring", extractRange(document, range, kind, name.trim()));
}

async function askToMove({ document, selection }: vscode.TextEditor): Promise<void> {
  const path = await window.showInputBox({ prompt: "File to move it to, relative to the workspace" });
  if (path) await during("a refactoring", moveFrom(document, selection.start, path.trim()));
}
