/** Asking whatever serves a language, once it can give a whole answer. */
import { extname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { pathOf, uriOf } from "../documents";
import { existingFile } from "../tools";
import { changesReported, reloaded } from "./disk";
import { filesMentioning } from "./ripgrep";
import { GATHER_MS } from "./server";
import { serverOf } from "./servers";
import { isTypeScript, problemsShown, projectLoaded, TYPESCRIPT } from "./typescript";

/** TypeScript's extension gathers the watcher's reports for 100 ms. */
const TYPESCRIPT_GATHER_MS = 150;
const MAX_OPENED = 200;
const C_SOURCE = /^\.(c|h|cc|hh|cpp|hpp|cxx|hxx)$/;
/** The files of languages whose servers, without a project file, know only open files and their imports. */
const SOURCES: Record<string, RegExp> = {
  c: C_SOURCE,
  cpp: C_SOURCE,
  ...Object.fromEntries(TYPESCRIPT.map((language) => [language, /^\.[cm]?[jt]sx?$/])),
};

export async function openCurrent(path: string): Promise<vscode.TextDocument> {
  const document = await vscode.workspace.openTextDocument(await existingFile(path));
  await reloaded(document);
  return document;
}

/** Open a file for a question about it alone. */
export async function openServed(path: string): Promise<vscode.TextDocument> {
  const document = await openCurrent(path);
  await served(document);
  return document;
}

/** Open a file for a question whose answer depends on other files. */
export async function openInProject(path: string): Promise<vscode.TextDocument> {
  const changed = await changesReported();
  await Promise.all(vscode.workspace.textDocuments.map(reloaded));
  const document = await openCurrent(path);
  if (changed) await sleep(isTypeScript(document) ? TYPESCRIPT_GATHER_MS : 2 * GATHER_MS);
  await served(document);
  return document;
}

/** Make the server see every file that may use `name`. Gives a warning if there are too many. */
export async function openMentions(document: vscode.TextDocument, name: string): Promise<string[]> {
  const family = SOURCES[document.languageId];
  if (!family) return [];
  const paths = (await filesMentioning(name)).filter((path) => family.test(extname(path)));
  // One that is not text cannot use the name.
  const opening = paths.slice(0, MAX_OPENED).map((path) => vscode.workspace.openTextDocument(uriOf(path)));
  await Promise.allSettled(opening);
  await served(document);
  if (paths.length <= MAX_OPENED) return [];
  return [`[${paths.length} files mention ${name}. Any that no project file covers may have been missed.]`];
}

function extensionsFor({ languageId }: vscode.TextDocument): vscode.Extension<unknown>[] {
  return vscode.extensions.all.filter(({ packageJSON }) =>
    (packageJSON as { activationEvents?: string[] }).activationEvents?.includes(`onLanguage:${languageId}`),
  );
}

async function served(document: vscode.TextDocument): Promise<void> {
  await Promise.allSettled(extensionsFor(document).map((extension) => extension.activate()));
  await serverOf(document)?.ready();
  if (isTypeScript(document)) await projectLoaded(document);
}

/** Whether an empty answer can be believed, since we know when this language's server is ready. */
export function hasKnownServer(document: vscode.TextDocument): boolean {
  return serverOf(document) !== undefined || isTypeScript(document);
}

export function noServer({ languageId, uri }: vscode.TextDocument, what: string): Error {
  return new Error(
    `No language server gives ${what} for ${pathOf(uri)} (${languageId}). Use search or read.`,
  );
}

/** Wait until the problems shown for a document that has a tab are current. */
export async function checked(document: vscode.TextDocument): Promise<void> {
  await serverOf(document)?.checkAgain(document);
  if (isTypeScript(document)) await problemsShown(document);
}

interface Answers {
  documentSymbol: vscode.DocumentSymbol;
  definition: vscode.Location | vscode.LocationLink;
  references: vscode.Location;
  hover: vscode.Hover;
  formatting: vscode.TextEdit;
  codeAction: vscode.CodeAction;
}

const PROVIDERS: Record<keyof Answers, [command: string, what: string]> = {
  documentSymbol: ["vscode.executeDocumentSymbolProvider", "an outline"],
  definition: ["vscode.executeDefinitionProvider", "definitions"],
  references: ["vscode.executeReferenceProvider", "references"],
  hover: ["vscode.executeHoverProvider", "hovers"],
  formatting: ["vscode.executeFormatDocumentProvider", "formatting"],
  codeAction: ["vscode.executeCodeActionProvider", "quick fixes"],
};

/** What VS Code's providers answer. It is empty only if a server that works has said so. */
export async function provided<Method extends keyof Answers>(
  method: Method,
  document: vscode.TextDocument,
  ...rest: unknown[]
): Promise<Answers[Method][]> {
  const [command, what] = PROVIDERS[method];
  const found = await vscode.commands.executeCommand<Answers[Method][] | undefined>(
    command,
    document.uri,
    ...rest,
  );
  serverOf(document)?.requireAnswer(`textDocument/${method}`);
  const offered = serverOf(document)?.offers(`textDocument/${method}`, document) ?? isTypeScript(document);
  if (!found?.length && !offered) throw noServer(document, what);
  return found ?? [];
}
