#compdef ibweave
# The words come from the program itself, by --help=words.

local program=${~words[1]} word value meaning
local -a command flags operands
if (( CURRENT > 2 )); then
    command=($words[2])
    shift words
    (( CURRENT-- ))
fi

$program $command --help=words 2>/dev/null | while IFS=$'\t' read -r word value meaning; do
    if [[ $word != -* ]]; then
        operands+=("$word${meaning:+:$meaning}")
    elif [[ $value == - ]]; then
        flags+=("${word}[${meaning//\]/\\]}]")
    else
        flags+=("*${word}[${meaning//\]/\\]}]:${value//:/\\:}:_files")
    fi
done

if (( $#operands )); then
    _arguments -S $flags '1: :{_describe operand operands}' '*: :_files'
else
    _arguments -S $flags '*: :_files'
fi
