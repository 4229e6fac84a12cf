# shellcheck shell=bash
# The words come from the program itself, by --help=words.

_ibweave() {
    local typed=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local command=() word value has_operand='' i
    local -A values=()
    COMPREPLY=()
    ((COMP_CWORD == 1)) || command=("${COMP_WORDS[1]}")
    while IFS=$'\t' read -r word value _; do
        values[$word]=$value
    done < <("${1/#\~/$HOME}" "${command[@]}" --help=words 2>/dev/null)

    for ((i = 2; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]:-none}
        case $word in
        --) return ;;
        -*) [[ ${values[$word]:--} == - ]] || ((++i)) ;;
        *) has_operand=yes ;;
        esac
    done
    # With nothing offered, the shell completes a file's name.
    [[ $previous != -* || ${values[$previous]:--} == - ]] || return 0
    for word in "${!values[@]}"; do
        if [[ $word == "$typed"* ]] &&
            [[ $typed == -* || ($word != -* && -z $has_operand) ]]; then
            COMPREPLY+=("$word")
        fi
    done
}

complete -o default -F _ibweave ibweave
