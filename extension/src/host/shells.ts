import type * as vscode from "vscode";
import { helper } from "./places";

/** Have each terminal's shell note its variables, for checkpoints. */
export function followShells({ environmentVariableCollection }: vscode.ExtensionContext): void {
  const script = helper("workspace/terminal.sh");
  environmentVariableCollection.replace("PROMPT_COMMAND", `{ . ${script} || :; } 2>/dev/null`);
}
