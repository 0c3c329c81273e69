/** Which server serves which language. Each starts when a file of its language first opens. */
import * as vscode from "vscode";
import { helper, OWN_PYTHON } from "../places";
import { Server, type ServerSpec } from "./server";

const servers = [
  ...(JSON.parse(process.env.PIXELIDE_SERVERS ?? "[]") as ServerSpec[]),
  { languages: ["python"], command: [OWN_PYTHON, "-I", helper("language_server")], watched: "**/*.{py,pyi}" },
].map((spec) => new Server(spec));

export function serverOf({ languageId, uri }: vscode.TextDocument): Server | undefined {
  return uri.scheme === "file" ? servers.find(({ spec }) => spec.languages.includes(languageId)) : undefined;
}

export async function stopServers(): Promise<null> {
  await Promise.all(servers.map((server) => server.stop()));
  return null;
}

export function startServersOnDemand(): vscode.Disposable[] {
  // The client tells the person of a failure, and an action that needs the server tries again.
  const start = (document: vscode.TextDocument) =>
    void serverOf(document)
      ?.start()
      .catch(() => undefined);
  vscode.workspace.textDocuments.forEach(start);
  return [vscode.workspace.onDidOpenTextDocument(start), ...servers];
}
