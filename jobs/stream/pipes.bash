# shellcheck shell=bash
# Makes of the command $1 the text $__command, which runs as under sh, but fails if a pipe does
# anywhere.
#
# pipefail would not do: it changes what `if` sees, and it blames a grep that found nothing and a
# program that could not write. So each program runs within a function that can still see why it
# failed, and turns those two failures into a status that is false to `if` but no fault.

readonly __HARMLESS=213 __BROKEN_PIPE=141
__text=$1

# A pipe with no reader left counts as ready.
__has_lost_reader() {
    [[ -p /dev/stdout ]] && read -r -t 0 <&1
}

# A command that looks at $? gets grep's own status.
__found_nothing() {
    [[ $1 == *grep && $2 == 1 && $__text != *'$?'* ]]
}

__watch() {
    local status=0
    command "$@" || status=$?
    if ((status != 0)) && { __found_nothing "$1" "$status" || __has_lost_reader; }; then
        return "$__HARMLESS"
    fi
    return $((status == __HARMLESS ? 1 : status))
}

# Takes a pipe's statuses. The last is for the command itself to act on.
__judge() {
    while (($# > 1)); do
        if (($1 != 0 && $1 != __HARMLESS && $1 != __BROKEN_PIPE)); then
            trap - DEBUG RETURN EXIT
            ((BASHPID == $$)) || kill -s USR1 $$
            exit "$1"
        fi
        shift
    done
}

# A subshell does not inherit the trap on its exit.
__before_command() {
    (($# == 1)) || __judge "$@"
    [[ $BASHPID == "$__judged_shell" ]] && return
    __judged_shell=$BASHPID
    trap '__judge "${PIPESTATUS[@]}"' EXIT
}

__finish() {
    exit $(($1 == __HARMLESS || $1 == 0 ? __status_of_subshells : $1))
}

for __word in ${__text//[^[:alnum:]_.\/+-]/ }; do
    type -P -- "$__word" >/dev/null && ! compgen -b -k -X "!$__word" >/dev/null &&
        eval "function $__word { __watch $__word \"\$@\"; }"
done
set --
__command=$__text$'\n\n''__finish $?'
__judged_shell=$BASHPID
__status_of_subshells=0
shopt -s xpg_echo
set +o braceexpand -o functrace
trap '__status_of_subshells=1' USR1
trap '__before_command "${PIPESTATUS[@]}"' DEBUG RETURN
