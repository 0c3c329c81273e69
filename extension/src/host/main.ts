/** The half of the extension that runs in the extension host. It starts anew with every window. */
import * as vscode from "vscode";
import WebSocket from "ws";
import { answer, type Handlers } from "../dispatch";
import type { HostMethods, IdeEvent, Protocol, Request } from "../protocol";
import { askCommand, listCommands, openFiles, raiseCommandFailure, runCommand } from "./commands";
import { documents, isUnsaved, typingIsLiteral } from "./documents";
import { watchEvents } from "./events";
import { findRepositories, refreshGit } from "./git";
import { startLanguage } from "./language";
import { stopServers } from "./language/servers";
import { startLean } from "./lean";
import { startRunning } from "./running";
import { followShells } from "./shells";
import { useTool, type Tools } from "./tools";
import { endUses, watchUses } from "./uses";
import { startViewing } from "./viewing";
import { watchWork } from "./work";

declare const PROTOCOL_VERSION: number;

export function activate(context: vscode.ExtensionContext): void {
  const work = watchWork();
  followShells(context);
  const tools: Tools = {
    ...startLanguage(context),
    ...startLean(context),
    ...startRunning(context),
    ...startViewing(context),
  };
  const handlers: Handlers<HostMethods> = {
    documents,
    await_host: (call) => work.finished(call).finally(endUses),
    open: ({ paths, beside }) => openFiles(paths, beside),
    commands: listCommands,
    run_command: runCommand,
    raise_command_failure: raiseCommandFailure,
    is_unsaved: ({ path }) => isUnsaved(path),
    git_is_stale: () => work.noteFilesChanged(),
    find_repositories: ({ folders }) => findRepositories(folders),
    stop_servers: stopServers,
    refresh_git: () => (void work.follow("git", refreshGit()), null),
    use_tool: ({ action }) => useTool(tools, action),
    ask_command: askCommand,
    typing_is_literal: typingIsLiteral,
    literal_tab: ({ on }) =>
      vscode.commands.executeCommand("setContext", "pixelide.literalTab", on).then(() => null),
  };

  const socket = new WebSocket("ws+unix:///run/pixelide/channel", { perMessageDeflate: false });
  const send = (message: Protocol["incoming"]) => {
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
  };
  const report = (event: IdeEvent) => send({ kind: "notice", event });
  socket.on("open", () => send({ kind: "hello", version: PROTOCOL_VERSION }));
  socket.on(
    "message",
    (data: Buffer) => void answer(handlers, JSON.parse(data.toString()) as Request).then(send),
  );
  socket.on("error", (error) => console.error("pixelide lost the bridge:", error));

  context.subscriptions.push(
    work,
    ...watchEvents(report),
    ...watchUses(report),
    new vscode.Disposable(() => socket.close()),
  );
}
