# shellcheck shell=bash
# bash completion for probedex and probedex-index. Names come from the index.

# _probedex_offer TYPED WORD...: those that start with what is typed. They are data, and are not expanded.
_probedex_offer() {
	local word
	for word in "${@:2}"; do
		[[ $word != "$1"* || $word =~ [^[:alnum:]_\$:-] ]] || COMPREPLY+=("$word")
	done
}

# A definition so far: its point, or else its last argument. Within quotes bash replaces all of it.
_probedex_definition() {
	local text=$1 head=${1%"${1##*[ =]}"} point name
	local -a names
	if [[ $text != *' '* ]]; then
		mapfile -t names < <("${ask[@]}" --complete "function=${text#"$head"}" 2>/dev/null)
		[[ " ${COMP_WORDS[*]} " != *' '@(--trace|-V|--vars)' '* ]] ||
			mapfile -t -O "${#names[@]}" names < <("${ask[@]}" --complete "tracepoint=${text#"$head"}" 2>/dev/null)
	else
		point=${text%% *}
		# shellcheck disable=SC2016
		mapfile -t names < <("${ask[@]}" -V "$point" 2>/dev/null | awk -F'\t' 'NF == 4 { print $4 }' | sort -u && printf '%s\n' '$params' '$vars')
		# shellcheck disable=SC2016
		[[ $point != *%return ]] || names+=('$retval')
		[[ ${text#"$head"} != [[:upper:]_]* ]] ||
			mapfile -t -O "${#names[@]}" names < <("${ask[@]}" --complete "macro=${text#"$head"}" 2>/dev/null)
	fi
	_probedex_offer "${text#"$head"}" "${names[@]}"
	[[ $2 == quoted ]] || return 0
	for name in "${!COMPREPLY[@]}"; do
		COMPREPLY[name]=$head${COMPREPLY[name]}
	done
	# bash would close the quote after a single match.
	((${#COMPREPLY[@]} != 1)) || COMPREPLY+=("${COMPREPLY[0]} ")
}

_probedex() {
	local typed=$2 previous=$3 i value
	local -a ask=("$1" -q) names
	COMPREPLY=()
	[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	[[ $previous != @(struct|union|enum) ]] || previous=--type
	for ((i = 1; i < COMP_CWORD; i++)); do
		value=$((i + 1))
		[[ ${COMP_WORDS[value]:-} != = ]] || value=$((i + 2))
		case ${COMP_WORDS[i]} in
		--)
			((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$typed")
			compopt -o default 2>/dev/null || true
			return 0
			;;
		--trace) ask+=(--trace) ;;
		# -k is left out, since it may build an index.
		-i | --index | -m | --module)
			((value >= COMP_CWORD)) || ask+=("${COMP_WORDS[i]}" "${COMP_WORDS[value]/#\~/$HOME}")
			;;
		esac
	done
	[[ $typed == *' '* ]] || for i in "${!ask[@]}"; do [[ ${ask[i]} != --trace ]] || unset 'ask[i]'; done

	# The table of options gives the name of the option's value, and then its choices.
	[[ $previous != -* ]] || mapfile -t names < <("$1" --complete "value=$previous" 2>/dev/null)
	local wanted=${names[0]:-}
	[[ $wanted != \[* || $typed != -* ]] || wanted=
	case $wanted in
	FILE | '[FILE]' | DIR | INDEX) compopt -o default 2>/dev/null || true ;;
	MODULE)
		mapfile -t names < <("${ask[@]}" --complete "module=${typed//-/_}" 2>/dev/null)
		_probedex_offer '' "${names[@]}"
		compopt -o default 2>/dev/null || true
		;;
	TYPE)
		# Within quotes bash replaces all of it, with the keyword.
		mapfile -t names < <("${ask[@]}" --complete "type=${typed##* }" 2>/dev/null)
		_probedex_offer '' "${names[@]}"
		COMPREPLY=("${COMPREPLY[@]/#/"${typed%"${typed##* }"}"}")
		;;
	'[ERRNO]') _probedex_offer "$typed" EPERM ENOENT EIO EBADF EAGAIN ENOMEM EACCES EFAULT EBUSY EEXIST ENODEV EINVAL ENOSPC EOPNOTSUPP -- --pid --rerun --from ;;
	PATTERN | '[PATTERN]')
		mapfile -t names < <("$1" -q -l 2>/dev/null | sed -n 's/^  probe:\([^ ]*\) .*/\1/p' | sort -u)
		_probedex_offer "$typed" "${names[@]}"
		;;
	'' | DEF | POINT | RANGE | ADDRESS | FUNC* | '[FILTER]')
		if [[ $typed == -* ]]; then
			mapfile -t COMPREPLY < <("$1" --complete "option=$typed" 2>/dev/null)
		elif [[ ${COMP_WORDS[COMP_CWORD]} == [\'\"]* ]]; then
			_probedex_definition "$typed" quoted
		elif [[ $previous = : || ${COMP_WORDS[COMP_CWORD]} = : ]]; then
			# Outside quotes bash breaks a word at a colon, and replaces only what follows it.
			[[ $previous != : ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
			mapfile -t names < <("${ask[@]}" --complete "tracepoint=$previous:${typed#:}" 2>/dev/null)
			_probedex_offer '' "${names[@]#*:}"
		elif [[ $typed ]]; then
			_probedex_definition "$typed" bare
		fi
		;;
	*) _probedex_offer "$typed" "${names[@]:1}" ;;
	esac
	return 0
}

_probedex_index() {
	local -a options
	COMPREPLY=()
	[[ $2 == -* ]] || return 0
	mapfile -t options < <("$1" --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]+' | sort -u)
	_probedex_offer "$2" "${options[@]}"
}

complete -F _probedex probedex
complete -o default -F _probedex_index probedex-index probedex-publish
