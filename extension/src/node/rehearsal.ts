/** Bytecode for every function that ran in the rehearsal of `setup`. See ide/bytecode.py. */
import fs from "node:fs";
import type vm from "node:vm";

/** Read-only, and there once `setup` has rehearsed. */
declare const REHEARSED: string;
/** There only in the rehearsal. */
declare const RECORDING: string;

/** By content, since our own extension changes between rehearsals and V8 compares only lengths. */
function nameOf(source: string, filename: string): string {
  const { crc32 } = process.getBuiltinModule("node:zlib");
  return crc32(source, crc32(filename)).toString(16);
}

export class Rehearsal {
  readonly isUnderWay = fs.existsSync(RECORDING);
  private readonly stored = new Set(fs.existsSync(REHEARSED) ? fs.readdirSync(REHEARSED) : []);
  private readonly scripts = new Map<string, vm.Script>();

  constructor() {
    if (!this.isUnderWay) return;
    const sign = `${RECORDING}/running/${process.pid}`;
    fs.writeFileSync(sign, "");
    const { exit } = process; // The extension host disarms it.
    process.on("SIGTERM", () => exit());
    process.on("exit", () => {
      this.scripts.forEach(save);
      fs.rmSync(sign);
    });
  }

  cacheOf(source: string, filename: string): string | undefined {
    const name = this.stored.size && nameOf(source, filename);
    return name && this.stored.has(name) ? `${REHEARSED}/${name}` : undefined;
  }

  note(source: string, filename: string, script: vm.Script): void {
    if (this.isUnderWay) this.scripts.set(nameOf(source, filename), script);
  }
}

/** Of the processes that loaded a script, the one that ran most of it wins. */
function save(script: vm.Script, name: string): void {
  const [data, place, draft] = [
    script.createCachedData(),
    `${RECORDING}/made/${name}`,
    `${RECORDING}/${process.pid}`,
  ];
  if (data.length <= (fs.statSync(place, { throwIfNoEntry: false })?.size ?? 0)) return;
  fs.writeFileSync(draft, data);
  fs.renameSync(draft, place);
}
