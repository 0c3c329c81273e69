/** V8's bytecode for the IDE's scripts, which `setup` puts beside them. */
import fs from "node:fs";
import vm from "node:vm";

export const cacheOf = (script: string): string => `${script}.v8`;

/** As Node compiles a CommonJS module. V8 ignores a cache that was made with other flags. */
export function compile(source: string, filename: string, options: vm.CompileFunctionOptions) {
  return vm.compileFunction(source, ["exports", "require", "module", "__filename", "__dirname"], {
    ...options,
    filename,
    importModuleDynamically: vm.constants.USE_MAIN_CONTEXT_DEFAULT_LOADER,
  });
}

/** `mountPoint` is where sandboxes see the working folder. */
export function writeCache(script: string, mountPoint: string): void {
  const source = fs.readFileSync(script, "utf8");
  const { cachedData } = compile(source, `${mountPoint}/${script}`, { produceCachedData: true });
  fs.writeFileSync(cacheOf(script), cachedData!);
}
