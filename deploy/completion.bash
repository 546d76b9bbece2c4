# shellcheck shell=bash
# Completion for mrctl, mr-master and mr-worker. The words come from their help, so it knows every
# job that was linked in.

# The names in the Nth paragraph of `mrctl help`: 1 for commands, 2 for jobs.
_minimr_topics() {
    "$1" help | awk -v n="$2" '/^$/ { at++ } at == n && /^  [^ ]/ { print $1 }'
}

# Reads help. Prints the flags, or what may follow the flag that is named if it has a few choices.
_minimr_options() {
    awk -v flag="$1" '
        /^  -/ {
            sub(/^  (-., )?/, "")
            if (flag == "") print $1
            else if ($1 == flag && $2 ~ /^[a-z-]+(\|[a-z-]+)+$/ && gsub(/\|/, " ", $2)) print $2
        }'
}

_minimr_words() {
    local program=$1 current=$2 previous=$3 command=() job_at=2
    if [[ ${program##*/} == mrctl ]]; then
        ((COMP_CWORD > 1)) || { _minimr_topics "$program" 1; return; }
        command=("${COMP_WORDS[1]}")
        [[ ${command[0]} != pipe ]] || job_at=3
        [[ ${command[0]} != sql ]] || job_at=1
    fi
    if [[ $current == -* ]]; then
        "$program" "${command[@]}" --help | _minimr_options ""
    elif [[ $previous == -p || $previous == --param ]]; then
        "$program" help "${COMP_WORDS[job_at]}" | sed -nE 's/^  ([a-z_]+=).*/\1/p'
    elif [[ $previous == -* ]]; then
        "$program" "${command[@]}" --help | _minimr_options "$previous"
    elif [[ $COMP_CWORD == 3 && ${command[0]:-} == priority ]]; then
        echo low normal high
    elif ((COMP_CWORD == 2 && job_at == 3)); then
        echo map reduce
    elif ((COMP_CWORD == job_at)); then
        case ${command[0]:-} in
        run | submit | pipe) _minimr_topics "$program" 2 ;;
        help) { _minimr_topics "$program" 1 && _minimr_topics "$program" 2; } | sort -u ;;
        esac
    fi
}

_minimr() {
    mapfile -t COMPREPLY < <(compgen -W "$(_minimr_words "$@" 2>/dev/null)" -- "$2")
    [[ ${COMPREPLY[0]:-} != *= ]] || compopt -o nospace 2>/dev/null
    return 0
}

complete -o default -F _minimr mrctl mr-master mr-worker
