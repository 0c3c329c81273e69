/** The parts of the Debug Adapter Protocol that are read here. */

export interface Stopped {
  reason: string;
  threadId: number;
  preserveFocusHint?: boolean;
}

export interface Message {
  type: "request" | "response" | "event";
  seq: number;
  request_seq?: number;
  command?: string;
  event?: string;
  success?: boolean;
  message?: string;
  body?: Partial<Stopped> & { category?: string; output?: string; exitCode?: number };
}

export interface Frame {
  id: number;
  name: string;
  line: number;
  /** On its way through the workbench, a path may become a vscode-remote: URI. */
  source?: { path?: string; name?: string; sourceReference?: number };
}

export interface Variable {
  name: string;
  value: string;
  variablesReference: number;
}

export interface Breakpoint {
  verified?: boolean;
  line?: number;
  message?: string;
}

export interface Responses {
  threads: { threads: { id: number }[] };
  stackTrace: { stackFrames: Frame[] };
  scopes: { scopes: { name: string; variablesReference: number; expensive: boolean }[] };
  variables: { variables: Variable[] };
  evaluate: { result: string; variablesReference: number };
  exceptionInfo: { exceptionId: string; description?: string };
  continue: unknown;
  next: unknown;
  stepIn: unknown;
  stepOut: unknown;
  pause: unknown;
}
