# shellcheck shell=bash
# What transcripts may call besides sumac. Recorded answers depend on these, so add a new word rather than change one.
# Each prints only the fields that it names, since a later release may add others.

shopt -s extglob

# The type, sizes and notes of the raw NRRD on stdin, then a line of samples for each channel.
nrrd() {
  local line type sizes='' names='' notes=()
  while IFS= read -r line && [[ $line ]]; do
    case $line in
      'type: '*) type=${line#*: } ;;
      sumac.size:=*) sizes=${line#*=} ;;
      sumac.channels:=*) names=${line#*=} ;;
      sumac.@(dtype|table|table_padded|table_origin|data_window|display_window|resolution|orientation):=*) notes+=("${line#*.}") ;;
      @(sizes|spacings|space|space directions|space origin):*) notes+=("$line") ;;
    esac
  done
  [[ $sizes ]] || return 0
  printf '%s\n' "type: $type" "${notes[@]}" | sort | paste -sd '|' | sed 's/|/ | /g'
  case $type in
    float) type=f4 ;;
    double) type=f8 ;;
    uint*) type=u$((${type#uint} / 8)) ;;
    int*) type=d$((${type#int} / 8)) ;;
  esac
  numbers "$type" | awk -v names="$names" -v width="${sizes%%,*}" '{
    channels = split(names, name, ",")
    for (c = 1; c <= channels; ++c) {
      printf "%s:", name[c]
      for (i = 0; i * channels < NF; ++i) printf "%s %s", i && i % width == 0 ? ";" : "", $(i * channels + c)
      print ""
    }
  }'
}

# show FILE [OPTION...] prints an image file in the same way.
show() { sumac convert "$@" --device cpu | nrrd; }

# The header of the NPY on stdin, then its data as numbers of the od type $1.
npy() {
  local header
  head -c 10 | tail -c +2 | head -c 5 && echo
  IFS= read -r header
  tr -d " \"'" <<<"$header"
  numbers "$1"
}

# Binary stdin as numbers of the od type $1, on one line. The sign of NaN or zero means nothing.
numbers() { od -An -v -t "$1" | tr -s ' \n' '\n' | sed -E '/^$/d; s/^-(nan|0)$/\1/' | paste -sd ' '; }

# keys KEY... prints these members of each JSON object on stdin.
keys() {
  local line key
  while IFS= read -r line; do
    for key; do grep -oE "\"$key\":(\[(\[[^]]*\]|[^][])*\]|\"[^\"]*\"|[^,}]*)" <<<"$line"; done | paste -sd ' '
  done
}

# The files below a folder, hidden ones too.
tree() { find "$1" -type f | sort | paste -sd ' '; }

# program frozen|current runs the release's program.cpp, as compiled against its own header or against today's.
# shellcheck disable=SC2154
program() { "release-${release##*/}-$1" "$SUMAC_DEVICE"; }
