/** The workbench's own services, which no extension API reaches. Their shapes are those of the pinned VS Code. */

interface Instantiation {
  _services: { _entries: Map<{ toString(): string }, unknown> };
  invokeFunction(use: (accessor: { get(id: unknown): unknown }) => unknown): unknown;
}

let commandService: { _instantiationService: Instantiation } | undefined;

/** The command service is the one object with this field, and sets it as it is made. */
export function catchServices(): void {
  const field = "_starActivation";
  Object.defineProperty(Object.prototype, field, {
    configurable: true,
    set(this: Record<string, unknown>, value: unknown) {
      Reflect.deleteProperty(Object.prototype, field);
      this[field] = value;
      commandService = this as typeof commandService;
    },
  });
}

export function service(name: string): unknown {
  const instantiation = commandService?._instantiationService;
  const id = [...(instantiation?._services._entries.keys() ?? [])].find((key) => String(key) === name);
  if (!instantiation || !id) throw new Error(`The workbench has no ${name}.`);
  return instantiation.invokeFunction((accessor) => accessor.get(id));
}
