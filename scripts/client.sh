# shellcheck shell=bash
# For register-host.sh: messages, options and calls to the server.

url=${ALLOT_URL:-http://127.0.0.1:5050}
url=${url%/}
failure=1 # the exit status of fail
# What the last call gave. The code is 000 if there was no reply.
code=
reply=
curl_pid=

# Text from the server or a user cannot steer the terminal.
say() { printf '%s: %s\n' "${0##*/}" "${1//[[:cntrl:]]/ }" >&2 || true; }

fail() {
  say "$1"
  exit "$failure"
}

# need_value OPTION [VALUE ...]
need_value() { [[ $# -ge 2 && -n $2 && $2 != -- ]] || fail "$1 needs a value; see --help"; }

# need_seconds OPTION VALUE
need_seconds() { [[ $2 =~ ^[1-9][0-9]{0,6}$ ]] || fail "$1 takes a whole number of seconds above 0, not \"$2\""; }

# need_pair OPTION VALUE
need_pair() { [[ $2 == [!=]*=* ]] || fail "$1 takes KEY=VALUE, not \"$2\""; }

check_setup() {
  local - program
  set +x
  for program in curl jq; do
    command -v "$program" >/dev/null || fail "$program is not installed"
  done
  [[ $url == http://?* || $url == https://?* ]] || fail "ALLOT_URL must start with http:// or https://"
  [[ ${ALLOT_TOKEN:-} != *[[:cntrl:]]* ]] || fail "ALLOT_TOKEN has a line break or another control character"
}

# as_id TEXT: prints it with : for / and _ for any other character that an id cannot have.
# If that could make two texts the same, a checksum keeps them apart.
as_id() {
  local LC_ALL=C id i byte sum=0
  id=${1//[^A-Za-z0-9._@\/-]/_}
  for ((i = 0; i < ${#1}; i++)); do
    printf -v byte %d "'${1:i:1}"
    sum=$(((sum * 257 + (byte & 255)) % 4294967291))
  done
  [ "$id" = "$1" ] || id+=-$sum
  printf '%s' "${id//\//:}"
}

# as_object [KEY=VALUE ...]
as_object() {
  { [ $# = 0 ] || printf '%s\0' "$@"; } |
    jq -Rsc 'split("\u0000") | map(select(. != "") | split("=") | {key: .[0], value: (.[1:] | join("="))}) | from_entries'
}

# pause SECONDS: unlike a plain sleep, it lets a trap run at once.
pause() { read -r _ < <(exec sleep "$1" 2>/dev/null) || true; }

# The secret reaches curl through a pipe, since every user can read a command line.
authorization() {
  set +x
  [ -z "${ALLOT_TOKEN:-}" ] || printf 'Authorization: Bearer %s\n' "$ALLOT_TOKEN"
}

# call METHOD PATH [BODY]: sets code and reply. Fails if the call is worth trying again.
call() {
  local output
  # -q skips ~/.curlrc, where "verbose" would print the secret and "location-trusted" would hand it on.
  exec {output}< <(no_proxy="localhost,127.0.0.1,${no_proxy:-${NO_PROXY:-}}" exec curl -q -sS --globoff \
    --connect-timeout 5 --max-time 20 -X "$1" -H @- ${3:+--data-raw "$3"} -w '%{http_code}' --url "$url$2" < <(authorization) 2>&1)
  curl_pid=$!
  # REPLY keeps white space without an empty IFS, which a trap that runs meanwhile would inherit.
  REPLY=
  read -r -d '' -u "$output" || true
  exec {output}<&-
  curl_pid=
  code=${REPLY: -3} reply=${REPLY%???}
  [[ $code == [234]?? && $code != 429 && $reply != *'curl: ('*$'\n' ]]
}

# abandon_call: ends the call that a signal cut short, whose open wait would go on renewing a lease.
abandon_call() { [ -z "$curl_pid" ] || kill "$curl_pid" 2>/dev/null || true; }

# insist METHOD PATH [BODY]: calls until the server answers.
insist() {
  call "$@" && return
  say "no answer from $url, and trying again: $(cause)"
  # A long wait would put off the news that it is back.
  until call "$1" "${2/wait=*/wait=1s}" "${@:3}"; do pause 1; done
  say "the server is back"
}

# cause: prints why the last call did not succeed.
cause() {
  local text=${reply%$'\n'}
  jq -er '.detail // empty' <<<"${text:-null}" 2>/dev/null || printf '%.200s' "${text:-status $code}"
  [ "$code" != 401 ] || printf '(The secret goes in ALLOT_TOKEN.)'
}

# expect WHAT: ends the script unless the last call succeeded.
expect() { [[ $code == 2?? ]] || fail "cannot $1 at $url: $(cause)"; }
