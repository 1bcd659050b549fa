"""Other ways to do the job. The regexes are unsafe: they also edit what only looks like a field."""

STRING = r'("(?:[^"\\]|\\.)+")'
BOTH = r'"reasoning":{0},"reasoning_content":{0}'

JQ_DUPLICATE = """
def text: if type == "string" and . != "" then . else null end;
def both: ((.reasoning | text) // (.reasoning_content | text)) as $text
  | if $text then .reasoning = $text | .reasoning_content = $text else . end;
def body: if .choices then .choices[] |=
  ((if .delta then .delta |= both else . end) | (if .message then .message |= both else . end))
  else . end;
"""
JQ_STREAM = 'if startswith("data: {") then "data: " + (.[6:] | fromjson | body | tojson) else . end'
JQ_RENAME = """.messages[] |= (if has("reasoning")
  then .reasoning_content = .reasoning | del(.reasoning) else . end)"""


def for_duplicate(is_stream: bool) -> dict[str, list[str]]:
    return {
        "jq": ["jq", "-Rr", JQ_DUPLICATE + JQ_STREAM]
        if is_stream
        else ["jq", "-c", JQ_DUPLICATE + "body"],
        "rg": ["rg", "--passthru", "-r", BOTH.format("$1"), '"reasoning(?:_content)?": ?' + STRING],
        "sed": [
            "sed",
            "-E",
            's/"reasoning(_content)?": ?'
            + STRING.replace("?:", "")
            + "/"
            + BOTH.format(r"\2")
            + "/g",
        ],
    }


def for_rename() -> dict[str, list[str]]:
    return {
        "jq": ["jq", "-c", JQ_RENAME],
        "rg": ["rg", "--passthru", "-F", "-r", '"reasoning_content":', '"reasoning":'],
        "sed": ["sed", 's/"reasoning":/"reasoning_content":/g'],
    }
