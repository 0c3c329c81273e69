/** How long a step waits for a terminal's programs. */
import { setTimeout as sleep } from "node:timers/promises";
import { type Job, jobsOf } from "./jobs";
import { closeIfExited, pump, type Terminal } from "./terminal";

/** Shares of the step's time. Waiting for a processor is not working, and counts only towards the last. */
const WORKING_SHARE = 1 / 3;
const SLEEPING_SHARE = 1 / 20;
const TOTAL_SHARE = 3 / 4;
const LONGEST_POLL_MS = 10;

/** The jobs that a step has left running, and how many inputs the terminal had had by then. */
const left = new WeakMap<Terminal, { groups: Job["group"][]; inputs?: number }>();

/** Wait until the programs have dealt with their input or prove slow. Returns those still at work. */
export async function awaitJobs(terminal: Terminal, seconds: number): Promise<Job[]> {
  const { inputs } = terminal._terminalProcess;
  const last = left.get(terminal);
  const hasInput = inputs !== last?.inputs;
  const known = (last?.groups ?? []).filter((group) => group !== null || !hasInput);
  const running = (await follow(terminal, seconds * 1000, known, hasInput)).filter(isRunning);
  left.set(terminal, { groups: running.map(({ group }) => group), inputs });
  return running;
}

export function isRunning({ state }: Job): boolean {
  return state !== "reading";
}

async function follow(
  terminal: Terminal,
  ms: number,
  known: Job["group"][],
  hasInput: boolean,
): Promise<Job[]> {
  const process = terminal._terminalProcess;
  const began = performance.now();
  const isAwaited = ({ group }: Job) => group === null || !known.includes(group);
  let [worked, slept, then] = [0, 0, began];
  let before: Job[] = [];
  while (process._ptyProcess) {
    const shell = process._ptyProcess.pid;
    const wasQuiet = isQuiet(before);
    const isPumped = await pump(terminal, hasInput && wasQuiet);
    const jobs = jobsOf(shell);
    const awaited = jobs.filter(isAwaited);
    // Twice alike, since one process may wake another while they are read in turn.
    if (wasQuiet && isPumped && isQuiet(awaited) && turnsOf(awaited) === turnsOf(before)) return jobs;

    const now = performance.now();
    const isAsleep = awaited.length > 0 && awaited.every(({ state }) => state !== "working");
    const [front] = awaited;
    // A command that was left running has had its time. Its shell gets a moment to draw the prompt.
    if (known.includes(null) && front && isRunning(front) && front.leader !== shell) return jobs;
    if (isAsleep || known.includes(null)) slept += now - then;
    else worked += now - then - queuedSince(before, awaited);
    if (worked > ms * WORKING_SHARE || slept > ms * SLEEPING_SHARE || now - began > ms * TOTAL_SHARE)
      return jobs;

    if (!jobs.length) await closeIfExited(terminal);
    if (wasQuiet || !isQuiet(awaited)) await sleep(Math.min(LONGEST_POLL_MS, (now - began) / 8));
    [before, then] = [awaited, now];
  }
  return [];
}

function isQuiet(jobs: Job[]): boolean {
  return jobs.length > 0 && jobs.every(({ state }) => state === "reading" || state === "listening");
}

function turnsOf(jobs: Job[]): string {
  return jobs.flatMap(({ threads }) => threads.map(({ path, turns }) => `${path} ${turns}`)).join();
}

/** The longest that any thread has waited for a processor in between. */
function queuedSince(before: Job[], after: Job[]): number {
  if (!before.length) return 0;
  const earlier = new Map(before.flatMap(({ threads }) => threads.map((each) => [each.path, each.queuedMs])));
  const waits = after.flatMap(({ threads }) =>
    threads.map((each) => each.queuedMs - (earlier.get(each.path) ?? 0)),
  );
  return Math.max(0, ...waits);
}
