#pragma once

#include <string_view>

// These only hand over the line typed so far, so they never go out of date, and no shell ever expands a name that it is
// offered.
namespace roux::cli {

constexpr std::string_view bash_script = R"sh(# In ~/.bashrc: eval "$(roux completion bash)"
_roux() {
  local kind rest
  COMPREPLY=()
  {
    read -r kind
    while IFS= read -r rest; do COMPREPLY+=("$2$rest"); done
  } < <(printf %s "${COMP_LINE:0:COMP_POINT}" | "${1/#\~/$HOME}" completion bash --answer 2>/dev/null)
  case $kind in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    prefixes) compopt -o nospace ;;
  esac
}
complete -F _roux roux
)sh";

constexpr std::string_view zsh_script = R"sh(#compdef roux
# In ~/.zshrc, after compinit: eval "$(roux completion zsh)". Or save this as _roux in a folder of $fpath.
_roux() {
  local -a offers
  local program=${(Q)words[1]}
  offers=("${(@f)$(print -rn -- "${(j: :)words[1,CURRENT]}" | ${program/#\~/$HOME} completion zsh --answer 2>/dev/null)}")
  local kind=$offers[1]
  shift offers
  compset -P 1 '--*='
  case $kind in
    files) compadd -a offers || _files ;;
    folders) _files -/ ;;
    prefixes) compadd -S '' -a offers ;;
    *) compadd -a offers ;;
  esac
}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _roux "$@"; else compdef _roux roux; fi
)sh";

}  // namespace roux::cli
