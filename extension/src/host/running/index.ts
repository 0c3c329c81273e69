/** Debugging, profiling and SQL. */
import type * as vscode from "vscode";
import type { Tools } from "../tools";
import { debug } from "./debug/action";
import { provideDebuggers } from "./debug/launch";
import { trackRuns } from "./debug/tracker";
import { profile, profileCommands } from "./profile";
import { provideReports } from "./reports";
import { sqlQuery, sqlSchema } from "./sql";
import { sqlCommands } from "./sqlCommands";

export function startRunning(context: vscode.ExtensionContext) {
  context.subscriptions.push(
    ...provideDebuggers(),
    ...trackRuns(),
    ...provideReports(),
    ...profileCommands(),
    ...sqlCommands(),
  );
  return { debug, profile, sql_schema: sqlSchema, sql_query: sqlQuery } satisfies Partial<Tools>;
}
