import processes from "node:child_process";
import * as vscode from "vscode";

interface Message {
  jsonrpc?: string;
  id?: number | string;
  method?: string;
}

/** Reports requests to the HTML, CSS, JSON and Markdown servers, which speak LSP over Node's IPC. */
export function followForkedServers(onRequest: (answered: Promise<void>) => void): vscode.Disposable {
  const { fork } = processes;
  processes.fork = ((...rest: Parameters<typeof fork>) => {
    const child = fork(...rest);
    const waiting = new Map<Message["id"], () => void>();
    const send = child.send.bind(child) as (...all: unknown[]) => boolean;
    child.send = (sent: unknown, ...others: unknown[]) => {
      const message = sent as Message | null;
      const isRequest = message?.jsonrpc && message.method && message.id !== undefined;
      if (isRequest) onRequest(new Promise((resolve) => waiting.set(message.id, resolve)));
      return send(message, ...others);
    };
    child.on("message", (message: Message | null) => {
      const end = message && !message.method && waiting.get(message.id);
      if (!end) return;
      waiting.delete(message.id);
      // The client takes a few turns of the event loop to act on it.
      setImmediate(() => setImmediate(() => setImmediate(end)));
    });
    child.on("exit", () => waiting.forEach((end) => end()));
    return child;
  }) as typeof fork;
  return new vscode.Disposable(() => void (processes.fork = fork));
}
