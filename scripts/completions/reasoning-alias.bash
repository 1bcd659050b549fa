# shellcheck shell=bash

_reasoning_alias() {
    local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} words
    # Bash makes a word of each "=", as in --format=json and --request GLOB=MODE.
    local at=$((COMP_CWORD - 1))
    if [[ $word == = ]]; then word=; fi
    if [[ $option == = || ${COMP_WORDS[COMP_CWORD]} == = ]]; then
        while ((at > 0)) && [[ ${COMP_WORDS[at]} != -* ]]; do at=$((at - 1)); done
        option=${COMP_WORDS[at]}
    fi
    COMPREPLY=()
    case $option in
    --response) words='off duplicate reasoning reasoning_content tags strip' ;;
    --request) words='off reasoning reasoning_content tags parts strip' ;;
    -f | --format) words='wire json text events summary' ;;
    -x | --exec)
        mapfile -t COMPREPLY < <(compgen -c -- "$word")
        return
        ;;
    *)
        [[ $word == -* && ! " ${COMP_WORDS[*]:0:COMP_CWORD} " =~ \ (-x|--exec)\  ]] || return 0
        words='--duplicate --response --request --rules --fill-text --extract --tag --starts-open
            --in-place --output --check --pace --first-timeout --idle-timeout --token-timeout
            --watchdog --heartbeat --drop-comments --exec --retries
            --help --version --format --max-size --no-fail --quiet'
        ;;
    esac
    if [[ $word == *+* ]]; then
        words="${word%+*}+only"
        [[ $option == --request ]] && words+=" ${word%+*}+fill ${word%+*}+fill-all"
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _reasoning_alias reasoning-alias
