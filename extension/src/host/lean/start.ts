/** A theorem to prove may come after thousands of lines. */
import * as vscode from "vscode";

/** Once, for the first Lean editor, unless its cursor has been moved before. */
export function startAtSorry(): vscode.Disposable {
  const visit = (editor?: vscode.TextEditor) => {
    if (editor?.document.languageId !== "lean") return;
    listener.dispose();
    const { document, selection } = editor;
    const offset = document.getText().lastIndexOf("sorry");
    const wanted = vscode.workspace.getConfiguration("pixelide.lean").get("startAtSorry");
    if (!wanted || offset < 0 || document.offsetAt(selection.active)) return;
    const at = document.positionAt(offset);
    editor.selection = new vscode.Selection(at, at);
    editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
  };
  const listener = vscode.window.onDidChangeActiveTextEditor(visit);
  visit(vscode.window.activeTextEditor);
  return listener;
}
