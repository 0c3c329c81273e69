# A terminal's Bash reads this before each prompt, to leave what a checkpoint needs to start another like it.
# The state is a list of commands, each ended by a NUL. This runs in a function, hence `declare -g`.
builtin export -n PROMPT_COMMAND

if [[ ${PIXELIDE_RESUME-} ]]; then
  while IFS= builtin read -r -d '' __pixelide_each; do
    builtin eval -- "${__pixelide_each/#declare /declare -g }"
  done <"$PIXELIDE_RESUME"
  builtin unset PIXELIDE_RESUME
fi

[[ -d /tmp/vscode-terminals ]] || command mkdir /tmp/vscode-terminals
{
  for __pixelide_first in _ {A..Z} {a..z}; do
    builtin eval "__pixelide_names=(\"\${!$__pixelide_first@}\")"
    for __pixelide_each in "${__pixelide_names[@]}"; do
      case $__pixelide_each in
        _ | __pixelide* | __vsc* | BASH* | BROWSER | COLUMNS | COMP_* | DIRSTACK | EPOCH* | EUID | FUNCNAME) ;;
        GROUPS | HISTCMD | LINENO | LINES | PIPESTATUS | PPID | PROMPT_COMMAND | PS[0-4] | PWD | *RANDOM) ;;
        SECONDS | SHELLOPTS | SHLVL | UID | VSCODE_* | vsc_* | cmd) ;;
        *) builtin declare -p "$__pixelide_each" && builtin printf '\0' ;;
      esac
    done
  done
  # VS Code wraps the prompt in marks of its own, and will again.
  [[ $PS1 == "${__vsc_custom_PS1-}" ]] && __pixelide_each=$__vsc_original_PS1 || __pixelide_each=$PS1
  builtin printf 'PS1=%q\0' "$__pixelide_each"
  builtin declare -f
  builtin printf '\0'
  builtin alias -p
  builtin umask -p
  builtin printf '\0'
} >|"/tmp/vscode-terminals/$$"
