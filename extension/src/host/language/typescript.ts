/** VS Code's own support for TypeScript and JavaScript, which does not speak LSP. */
import * as vscode from "vscode";
import { until } from "./waiting";

export const TYPESCRIPT = ["typescript", "typescriptreact", "javascript", "javascriptreact"];
const CHECK_MS = 10_000;

interface Problem {
  code: number;
  start: { line: number };
}

async function ask<Body>(
  command: string,
  { uri }: vscode.TextDocument,
  more = {},
): Promise<Body | undefined> {
  const response = await vscode.commands.executeCommand<{ type: string; body?: Body } | undefined>(
    "typescript.tsserverRequest",
    command,
    { file: uri, ...more },
  );
  if (response?.type === "noServer") throw new Error("TypeScript's server is not running. Try again.");
  return response?.body;
}

/** tsserver answers in order, so any answer means that the file's project has loaded. */
export async function projectLoaded(document: vscode.TextDocument): Promise<void> {
  await ask("quickinfo", document, { line: 1, offset: 1 });
}

/** Wait until the problems shown are those that tsserver finds now. It reports them after a delay. */
export async function problemsShown(document: vscode.TextDocument): Promise<void> {
  const kinds = ["syntacticDiagnosticsSync", "semanticDiagnosticsSync"];
  const found = await Promise.all(kinds.map((kind) => ask<Problem[]>(kind, document)));
  const summary = (problems: string[]) => String([...new Set(problems)].sort());
  const expected = summary(
    found.flatMap((some = []) => some.map(({ code, start }) => `${code}@${start.line}`)),
  );
  const shown = () =>
    vscode.languages
      .getDiagnostics(document.uri)
      .filter(({ source, severity }) => source === "ts" && severity !== vscode.DiagnosticSeverity.Hint)
      .map(({ code, range }) => `${code as number}@${range.start.line + 1}`);
  if (
    !(await until(vscode.languages.onDidChangeDiagnostics, () => summary(shown()) === expected, CHECK_MS))
  ) {
    throw new Error("TypeScript has not finished checking. Try again, or turn its validation on.");
  }
}

/** The edit that extracts `range`, and where the name that TypeScript made up will be. */
export async function extraction(
  document: vscode.TextDocument,
  range: vscode.Range,
  kind: "function" | "variable",
): Promise<{ edit: vscode.WorkspaceEdit; nameAt: vscode.Position }> {
  const offers = await vscode.commands.executeCommand<vscode.CodeAction[]>(
    "vscode.executeCodeActionProvider",
    document.uri,
    new vscode.Selection(range.start, range.end),
    kind === "function" ? "refactor.extract.function" : "refactor.extract.constant",
    Number.MAX_SAFE_INTEGER,
  );
  // They come innermost scope first. A function goes to the outermost that can hold it.
  const possible = offers.filter(({ edit }) => edit?.size);
  const offer = possible.at(kind === "function" ? -1 : 0);
  const nameAt = positionIn(offer?.command);
  if (!offer?.edit || !nameAt) {
    throw new Error(`TypeScript cannot make a ${kind} of that. Give whole statements or one expression.`);
  }
  return { edit: offer.edit, nameAt };
}

/** The refactoring's command would open the rename box, at a position among its nested arguments. */
function positionIn(value: unknown): vscode.Position | undefined {
  if (value instanceof vscode.Position) return value;
  const parts = Array.isArray(value) ? value : (value as vscode.Command | undefined)?.arguments;
  return parts?.map(positionIn).find(Boolean);
}
