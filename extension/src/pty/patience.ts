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
const left = new WeakMap<Terminal, { jobs: Job[]; inputs?: number }>();

/** Wait until the programs have dealt with their input or prove slow. Returns those still at work. */
export async function awaitJobs(terminal: Terminal, seconds: number): Promise<Job[]> {
  const { inputs } = terminal._terminalProcess;
  const last = left.get(terminal);
  const hasInput = inputs !== last?.inputs;
  const known = (last?.jobs ?? []).filter(({ group }) => group !== null || !hasInput);
  const jobs = (await follow(terminal, seconds * 1000, known, hasInput)).filter(isRunning);
  left.set(terminal, { jobs, inputs });
  return jobs;
}

export function isRunning({ state }: Job): boolean {
  return state !== "reading";
}

/** The `known` jobs have had their time. */
async function follow(terminal: Terminal, ms: number, known: Job[], hasInput: boolean): Promise<Job[]> {
  const process = terminal._terminalProcess;
  const began = performance.now();
  const isAwaited = (job: Job) => job.group === null || !known.some(({ group }) => group === job.group);
  const knownFront = known.find(({ group }) => group === null);
  let [worked, slept, then] = [0, 0, began];
  let before: Job[] = [];
  while (process._ptyProcess) {
    const shell = process._ptyProcess.pid;
    const wasQuiet = isQuiet(before);
    const isPumped = await pump(terminal, hasInput && wasQuiet);
    const jobs = jobsOf(shell);
    const awaited = jobs.filter(isAwaited);
    const quiet = isQuiet(awaited);
    // Twice alike, since one process may wake another while they are read in turn.
    if (wasQuiet && isPumped && quiet && turnsOf(awaited) === turnsOf(before)) return jobs;

    const [front] = awaited;
    const isBackInShell = front?.leader === shell && knownFront?.leader !== shell;
    if (knownFront && front && isRunning(front) && !isBackInShell) return jobs;

    const now = performance.now();
    const isWorking = !front || (!knownFront && awaited.some(({ state }) => state === "working"));
    if (isWorking) worked += now - then - queuedSince(before, awaited);
    // A longer gap was our own wait for a processor.
    else slept += Math.min(now - then, 2 * LONGEST_POLL_MS);
    const isSlow = !quiet && (worked > ms * WORKING_SHARE || now - began > ms * TOTAL_SHARE);
    if (isSlow || slept > ms * SLEEPING_SHARE) return jobs;

    if (!front) await closeIfExited(terminal);
    if (wasQuiet || !quiet) await sleep(Math.min(LONGEST_POLL_MS, (now - began) / 8));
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
