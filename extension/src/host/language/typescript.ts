/** VS Code's own support for TypeScript and JavaScript, which does not speak LSP. */
import * as vscode from "vscode";
import { during } from "../work";
import { until } from "./waiting";

export const TYPESCRIPT = ["typescript", "typescriptreact", "javascript", "javascriptreact"];
const ACTION_MS = 10_000;
const STEP_MS = 3000;
/** A pause in typing, after which it is worth checking. */
const PAUSE_MS = 100;

interface Problem {
  code: number;
  start: { line: number; offset: number };
}

export function isTypeScript({ languageId }: vscode.TextDocument): boolean {
  return TYPESCRIPT.includes(languageId);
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

/** Whether, within `ms`, the problems shown are those that tsserver finds now. It reports them late. */
async function caughtUp(document: vscode.TextDocument, ms: number): Promise<boolean> {
  const { version } = document;
  // The last gives the faded hints. Working them out now lets them come with the rest.
  const kinds = ["syntacticDiagnosticsSync", "semanticDiagnosticsSync", "suggestionDiagnosticsSync"];
  const [syntax = [], meaning = []] = await Promise.all(kinds.map((kind) => ask<Problem[]>(kind, document)));
  const summary = (problems: string[]) => String([...new Set(problems)].sort());
  const expected = summary(
    [...syntax, ...meaning].map(({ code, start }) => `${code}@${start.line}:${start.offset}`),
  );
  const shown = () =>
    vscode.languages
      .getDiagnostics(document.uri)
      .filter(({ source, severity }) => source === "ts" && severity !== vscode.DiagnosticSeverity.Hint)
      .map(({ code, range: { start } }) => `${code as number}@${start.line + 1}:${start.character + 1}`);
  const done = () => document.version !== version || summary(shown()) === expected;
  return until(vscode.languages.onDidChangeDiagnostics, done, ms);
}

export async function problemsShown(document: vscode.TextDocument): Promise<void> {
  if (!(await caughtUp(document, ACTION_MS))) {
    throw new Error("TypeScript has not finished checking. Try again, or turn its validation on.");
  }
}

/** Make steps wait for the squiggles of the files in view. */
export function followChecks(): vscode.Disposable[] {
  // Those for which they never came, as when validation is off.
  const unchecked = new Set<string>();
  const inView = () =>
    vscode.window.visibleTextEditors
      .map(({ document }) => document)
      .filter((document) => isTypeScript(document) && !unchecked.has(document.uri.path));
  const follow = async (document: vscode.TextDocument) => {
    await vscode.extensions.getExtension("vscode.typescript-language-features")?.activate();
    if (!(await caughtUp(document, STEP_MS))) unchecked.add(document.uri.path);
  };
  let timer: NodeJS.Timeout | undefined;
  const schedule = () => {
    clearTimeout(timer);
    if (!inView().length) return;
    timer = setTimeout(
      () => void during("TypeScript's checks", Promise.allSettled(inView().map(follow))),
      PAUSE_MS,
    );
  };
  schedule();
  return [
    vscode.window.onDidChangeVisibleTextEditors(schedule),
    vscode.languages.onDidChangeDiagnostics(({ uris }) => uris.forEach(({ path }) => unchecked.delete(path))),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (contentChanges.length && isTypeScript(document)) schedule();
    }),
  ];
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
