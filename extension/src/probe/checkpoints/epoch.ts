/**
 * A window can be put back without a reload only as far as this folder's code knows its state. An *epoch* is
 * a stretch in which nothing else was touched, so within one, that is exact. What is not listed here ends it.
 */
const KNOWN_COMMANDS = new RegExp(
  `^(${[
    "_?setContext|noop|runCommands|_execute\\w+|vscode\\.execute\\w+|vscode\\.open|_workbench\\.open",
    // An editor keeps these to itself, and is made anew.
    "(default:)?(type|paste|cut|undo|redo)|tab|outdent|lineBreakInsert|expandLineSelection|revealLine",
    "composition\\w+|replacePreviousChar|(_?move|cursor|delete(Left|Right|Word|All|Inside)|scroll)\\w*",
    "cancelSelection|removeSecondaryCursors|editorScroll|editor\\.(un)?fold\\w*",
    "editor\\.action\\.(?!.*(oggle|Zoom|ndentUsing|ndentation|changeTab|inspect|reference)).+",
    "actions\\.find\\w*|closeFindWidget|toggleFind\\w+|history\\.show\\w+",
    "\\w+(Suggestion|SuggestWidget|ParameterHints?|SnippetPlaceholder|RenameInput|CodeAction)|leaveSnippet",
    "editor\\.debug\\.action\\.toggleBreakpoint",
    "list\\.(focus\\w+|select|clear|expand|collapse|toggleExpand)|quickInput\\.\\w+",
    "explorer\\.(newFile|newFolder|openToSide)|renameFile|deleteFile|moveFileToTrash",
    "workbench\\.view\\.explorer|workbench\\.files\\.action\\.(focus|refresh)FilesExplorer",
    "workbench\\.action\\.(quickOpen|closeQuickOpen|showCommands|gotoLine|gotoSymbol|navigate(Back|Forward))",
    "workbench\\.action\\.files\\.(save|saveAll|saveFiles|revert|newUntitledFile)|saveAll",
    "workbench\\.action\\.(close|split|focus|next|previous|keep|open|reopen)(?!\\w*(Window|Setting))\\w*Editor\\w*",
    "workbench\\.action\\.(toggleSidebarVisibility|closeSidebar|togglePanel|closePanel)",
    "workbench\\.action\\.terminal\\.(toggleTerminal|new|focus|kill|split|clear|paste|copySelection|scroll\\w+)",
    "workbench\\.action\\.terminal\\.(sendSequence|deleteWord\\w+|deleteToLineStart)",
  ].join("|")})$`,
);
const KNOWN_PLACES = `.editor-group-container > .title .tabs-container, .editor-group-container .editor-actions,
  .editor-instance > .monaco-editor, .editor-group-container.empty, .quick-input-widget, .menubar,
  .explorer-folders-view, .pane:has(.explorer-folders-view) > .pane-header > .actions, .terminal-wrapper,
  .part.editor .monaco-sash, .context-view:not(:has(input)), .shadow-root-host, .command-center`;
/** These only show a view. Their context menus, and dragging them, change the layout. */
const VIEW_TABS = ".composite-bar .action-item";

let epoch = newEpoch();
let paused = false;

export function newEpoch(): string {
  return Math.random().toString(36).slice(2);
}

export function currentEpoch(): string {
  return epoch;
}

export function enterEpoch(name: string): void {
  [epoch, paused] = [name, false];
}

/** Until an epoch is entered, commands are those of a restore. */
export function pauseEpochs(): void {
  paused = true;
}

export function epochCommand(command: string): void {
  if (!paused && !KNOWN_COMMANDS.test(command)) epoch = `${command} ${newEpoch()}`.slice(-200);
}

export function watchEpochs(): void {
  const heard = ({ target, type, button }: Event & { button?: number }) => {
    const known = type === "pointerdown" && !button ? `${KNOWN_PLACES}, ${VIEW_TABS}` : KNOWN_PLACES;
    // With the focus on nothing, a key can only run a command.
    if (!(target instanceof Element) || (type === "keydown" && target === document.body)) return;
    if (!target.closest(known) && !(type === "keydown" && target.closest(VIEW_TABS)))
      epoch = `${type} ${newEpoch()}`;
  };
  for (const type of ["pointerdown", "keydown", "wheel", "dragstart", "drop"])
    window.addEventListener(type, heard, { capture: true, passive: true });
}
