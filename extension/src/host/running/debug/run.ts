/** The state of one debugged program. js-debug and subprocesses give a program several sessions. */
import { EventEmitter, once } from "node:events";
import { clearTimeout, setTimeout } from "node:timers";
import type * as vscode from "vscode";
import { Tail } from "../programs";
import type { Responses, Stopped } from "./protocol";

const MAX_OUTPUT = 4000;
const ANSWER_SECONDS = 15;

export interface Stop extends Stopped {
  session: vscode.DebugSession;
}

export class Run {
  readonly output = new Tail(MAX_OUTPUT);
  readonly sessions = new Set<vscode.DebugSession>();
  readonly stops = new Map<vscode.DebugSession, Stop>();
  stopCount = 0;
  breakpointUpdates = 0;
  ended = false;
  /** Ended from the IDE, and not by itself. */
  aborted = false;
  exitCode?: number;
  failure?: string;
  /** The action's last word was that it runs, so its caller does not know of a stop since. */
  leftRunning = false;
  private timeouts = 0;
  private readonly events = new EventEmitter().setMaxListeners(0);

  constructor(readonly root: vscode.DebugSession) {}

  get stop(): Stop | undefined {
    return [...this.stops.values()].at(-1);
  }

  changed(): void {
    this.events.emit("change");
  }

  /** Resolves once `condition` holds or the program has ended. */
  async until(condition: () => unknown): Promise<void> {
    while (!this.ended && !condition()) await once(this.events, "change");
  }

  /** Resolves at the next stop or the end, or once the action has given up waiting for one. */
  nextStop(): Promise<void> {
    const [stops, timeouts] = [this.stopCount, this.timeouts];
    return this.until(() => this.stopCount > stops || this.timeouts > timeouts);
  }

  leaveRunning(): void {
    this.leftRunning = true;
    this.timeouts++;
    this.changed();
  }
}

/** The promise's result, or undefined after `seconds`. */
export async function within<Result>(
  seconds: number,
  promise: PromiseLike<Result>,
): Promise<Result | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<undefined>(
    (resolve) => (timer = setTimeout(() => resolve(undefined), seconds * 1000)),
  );
  return Promise.race([promise, late]).finally(() => clearTimeout(timer));
}

export async function ask<Command extends keyof Responses>(
  session: vscode.DebugSession,
  command: Command,
  args: object,
  seconds = ANSWER_SECONDS,
): Promise<Responses[Command]> {
  const request = session.customRequest(command, args).then((body: Responses[Command]) => ({ body }));
  const answer = await within(seconds, request);
  if (!answer) throw new Error(`The debugger did not answer ${command} in ${seconds} s. Wait, or stop it.`);
  return answer.body;
}
