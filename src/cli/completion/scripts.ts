/** Each script hands the line to `clawscope complete`, so it stays right after an upgrade. */
export const COMPLETION_SCRIPTS = {
  bash: `_clawscope() {
  local candidate
  COMPREPLY=()
  while IFS= read -r candidate; do
    COMPREPLY+=("$candidate")
  done < <(clawscope complete -- "\${COMP_LINE:0:COMP_POINT}" "$2" 2>/dev/null)
}
complete -o default -F _clawscope clawscope
`,
  zsh: `#compdef clawscope
_clawscope() {
  local -a candidates
  candidates=(\${(f)"$(clawscope complete -- "\${words[1,CURRENT-1]} $QIPREFIX$PREFIX" 2>/dev/null)"})
  compadd -a candidates || _files
}
if [[ $funcstack[1] == _clawscope ]]; then _clawscope; else compdef _clawscope clawscope; fi
`,
};
